import numpy as np
import pytest
from numpy.testing import assert_array_equal

from freerun import Cancelled, FreerunError, Progress
from freerun.readers import ReadOptions, applicable_options, limits, preview, read, read_text

TABLE = "t,y\n0,1\n1,2\n2,4\n"


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    """Several pieces of text, with a torn line far down."""
    lines = [f"{n};{n % 7},{'5' * 70}\r\n" for n in range(100_000)]
    lines[90_000] = "9\r\n"
    path = tmp_path_factory.mktemp("long") / "long.csv"
    path.write_text("Rig 4\r\nn;y\r\n" + "".join(lines), newline="")
    return path


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("u,y\n", "No row of numbers"),
        ("u,y\nlow,high\nlow,low\n", "No row of numbers"),
        (bytes(range(256)) * 20, "not readable text"),
        (bytes(5000), "not readable text"),
        (TABLE.encode("utf-16-le"), "utf-16-le"),
        (b"PK\x03\x04" + bytes(40), "spreadsheet"),
        ('{"u": [1, 2]}', "JSON"),
        ("1," * 3000 + "1\n", "one sample a row"),
        ("1" * 3_000_000, "A line is longer"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_file_without_a_table_is_explained(saved, content, words):
    with pytest.raises(FreerunError, match=f"rig.csv.*{words}"):
        read(saved(content))


def test_a_path_that_is_no_file_is_explained(tmp_path):
    with pytest.raises(FreerunError, match="folder"):
        read(tmp_path)
    with pytest.raises(FreerunError, match="no such file"):
        read(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"encoding": "klingon"}, "not a text encoding"),
        ({"encoding": "hex"}, "not a text encoding"),
        ({"seperator": "tab"}, "no option 'seperator'"),
        ({"time_column": 9}, "Set time_column to one of 1, 2"),
        ({"first_data_row": 50}, "only 4 lines"),
        ({"header_row": 3, "first_data_row": 2}, "above first_data_row"),
    ],
)
def test_a_wrong_option_is_explained(saved, options, words):
    with pytest.raises(FreerunError, match=words):
        read(saved(TABLE), **options)


def test_a_named_encoding_is_used(saved):
    table = read(saved("温度,y\n1,2\n", "shift_jis"), encoding="shift_jis").tables[0]
    assert table.channels[0].name == "温度"


def test_a_long_file_is_read_in_order_with_progress(long_file):
    done = []
    recording = read(long_file, Progress(lambda fraction, _: done.append(fraction)))
    expected = np.arange(100_000.0)
    expected[90_000] = np.nan
    assert_array_equal(recording.tables[0].values[:, 0], expected)
    assert any("line 90003" in note.message for note in recording.notes)
    assert (done == sorted(done), len(done) > 3, done[-1]) == (True, True, 1)
    assert list(long_file.parent.iterdir()) == [long_file]


def test_cancel_stops_the_reading(long_file):
    progress = Progress(lambda fraction, _: fraction > 0.5 and progress.cancel())
    with pytest.raises(Cancelled):
        read(long_file, progress)


def test_a_file_past_the_limit_is_refused_before_it_is_read(long_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 100_000)
    done = []
    with pytest.raises(FreerunError, match="the limit is"):
        read(long_file, Progress(lambda fraction, _: done.append(fraction)))
    assert done == [0]


def test_a_preview_gives_the_first_rows_and_the_guesses(long_file):
    recording, options, _ = preview(long_file)
    assert len(recording.tables[0].values) < 1000
    assert options == ReadOptions(
        encoding="utf_8",
        separator="semicolon",
        decimal="comma",
        header_row=2,
        first_data_row=3,
        time_column=0,
    )


def test_a_paste_is_read_as_a_file_is(saved):
    text = "Zeit (s)\tT (°C)\r\n0\t1,5\r\n1\t2,5\r\n2\t2\r\n"
    recording = read_text(text, "clipboard")
    assert (recording.name, recording.tables) == ("clipboard", read(saved(text)).tables)
    with pytest.raises(FreerunError, match="encoding does not apply"):
        read_text(text, encoding="utf-8")


def test_options_for_other_formats_are_refused(saved):
    for options in ({"sheet": "1"}, {"sample_type": "int8", "channel_count": 1}):
        with pytest.raises(FreerunError, match="does not apply"):
            read(saved(TABLE), **options)


def test_a_file_of_unknown_bytes_offers_the_raw_options(saved):
    assert {"encoding", "sample_type"} <= set(applicable_options(saved(bytes(99))))
