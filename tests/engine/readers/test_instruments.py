"""TDMS, MDF, UFF and WAV, and damage to every binary format."""

import sys

import asammdf
import h5py
import numpy as np
import pytest
import pyuff
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook
from scipy.io import savemat, wavfile

from freerun import Cancelled, FreerunError, Progress
from freerun.readers import preview, read

T = np.arange(30) / 4
U, Y = np.random.default_rng(0).normal(size=(2, 30)).round(3)


def outline(path):
    return [([c.label for c in t.channels], t.sample_time) for t in read(path).tables]


def save_tdms(path, *others):
    wave = {"wf_increment": 0.25, "unit_string": "V"}
    channels = [ChannelObject("rig", "u", U, wave), ChannelObject("rig", "y", Y, wave), *others]
    with TdmsWriter(path) as writer:
        writer.write_segment(channels)


def save_mdf(path, *others):
    with asammdf.MDF(version="4.10") as file:
        file.append([asammdf.Signal(U, T, "V", "u"), asammdf.Signal(Y, T, "V", "y"), *others])
        with path.open("wb+") as stream:
            file.save(stream)


def save_uff(path, time=T, binary=0):
    for node, data in enumerate([U, Y], 1):
        even = int(np.ptp(np.diff(time)) == 0)
        function = pyuff.prepare_58(
            **{"binary": binary, "func_type": 1, "data": data, "x": time, "abscissa_spacing": even},
            **{"rsp_node": node, "rsp_dir": -3, "ref_node": 0, "ref_dir": 0},
            **{"rsp_ent_name": "beam", "ref_ent_name": "NONE", "ordinate_axis_units_lab": "V"},
            **{"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12},
            orddenom_spec_data_type=0,
        )
        pyuff.UFF(str(path)).write_sets(function, "add")


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file["u"], file["y"] = U, Y


def save_workbook(path):
    book = Workbook()
    for row in zip(U, Y, strict=True):
        book.active.append(row)
    book.save(path)


WRITERS = {
    "tdms": save_tdms,
    "mf4": save_mdf,
    "uff": save_uff,
    "h5": save_hdf5,
    "xlsx": save_workbook,
    "wav": lambda path: wavfile.write(path, 4, np.column_stack([U, Y])),
    "mat": lambda path: savemat(path, {"s": {"u": U, "y": Y}}),
    "npy": lambda path: np.save(path, np.column_stack([U, Y])),
    "npz": lambda path: np.savez_compressed(path, u=U, y=Y),
}


@pytest.fixture(params=WRITERS)
def any_file(request, tmp_path):
    WRITERS[request.param](path := tmp_path / f"rig.{request.param}")
    return path.rename(tmp_path / "rig.dat")


def test_a_format_is_told_by_content_and_nothing_is_written(any_file):
    content = any_file.read_bytes()
    (table,) = read(any_file).tables
    assert_allclose(table.values[:, -2:], np.column_stack([U, Y]))
    assert (list(any_file.parent.iterdir()), any_file.read_bytes()) == ([any_file], content)


def test_a_preview_names_the_options_and_others_are_refused(any_file):
    recording, options, applicable = preview(any_file)
    assert read(any_file, **options.fields()).tables == recording.tables
    for name, value in {"separator": "tab", "sample_type": "int8"}.items():
        assert name not in applicable
        with pytest.raises(FreerunError, match=f"{name} does not apply"):
            read(any_file, **{name: value})


def test_cancel(any_file):
    progress = Progress(lambda fraction, _: fraction > 0 and progress.cancel())
    with pytest.raises(Cancelled):
        read(any_file, progress)


def test_a_file_that_is_cut_short_is_refused(any_file):
    content = any_file.read_bytes()
    for share in (0.15, 0.4, 0.7, 0.97):
        any_file.write_bytes(content[: int(share * len(content))])
        with pytest.raises(FreerunError, match=r"cut short|damaged"):
            read(any_file)


def test_a_garbled_file_gives_a_table_or_a_message(any_file, capfd):
    content, rng = any_file.read_bytes(), np.random.default_rng(1)
    for _ in range(40):
        garbled = np.frombuffer(content, np.uint8).copy()
        garbled[rng.integers(len(content), size=3)] = rng.integers(256, size=3)
        any_file.write_bytes(garbled.tobytes())
        try:
            outcome = read(any_file).name
        except FreerunError as error:
            outcome = str(error)
        assert "rig.dat" in outcome
    assert capfd.readouterr() == ("", "")


def test_tdms_time_bases(tmp_path):
    stamps = np.datetime64("2024-01-01", "us") + np.arange(30) * np.timedelta64(2, "s")
    save_tdms(
        path := tmp_path / "rig.tdms",
        ChannelObject("rig", "late", Y, {"wf_increment": 0.25, "wf_start_offset": 9.0}),
        ChannelObject("rig", "fast", Y, {"wf_increment": 5.0, "wf_xunit_string": "ms"}),
        ChannelObject("log", "Timestamp", stamps),
        ChannelObject("log", "level", Y),
        ChannelObject("fft", "gain", Y, {"wf_increment": 2.0, "wf_xunit_string": "Hz"}),
    )
    (tmp_path / "rig.tdms_index").write_bytes(b"stale")
    assert outline(path) == [
        (["gain"], None),
        (["Timestamp (s)", "level"], 2),
        (["u (V)", "y (V)"], 0.25),
        (["late"], 0.25),
        (["fast"], 0.005),
    ]


def test_mdf_conversions_and_invalid_samples(tmp_path):
    counts = np.arange(30, dtype="u1") % 2
    save_mdf(
        path := tmp_path / "rig.mf4",
        asammdf.Signal(counts, T, name="scaled", conversion={"formula": "X * 2 + 1"}),
        asammdf.Signal(counts, T, name="valid", invalidation_bits=counts == 1),
        asammdf.Signal(counts, T, name="code", conversion={"formula": "print(X)"}),
    )
    recording = read(path)
    assert_array_equal(recording.tables[0].values[:2, 3:], [[1, 0], [3, np.nan]])
    assert "not plain arithmetic: 'code'" in recording.notes[-1].message


def test_mdf_without_its_extra(tmp_path, monkeypatch):
    save_mdf(path := tmp_path / "rig.mf4")
    monkeypatch.setitem(sys.modules, "asammdf", None)
    with pytest.raises(FreerunError, match="pip install asammdf"):
        read(path)


def test_mdf_links_that_go_round_are_refused(tmp_path):
    save_mdf(path := tmp_path / "rig.mf4")
    content = bytearray(path.read_bytes())
    group = content.index(b"##DG")
    content[group + 24 : group + 32] = group.to_bytes(8, "little")
    path.write_bytes(content)
    with pytest.raises(FreerunError, match="out of place"):
        read(path)


# The library's writer leaves a file open.
@pytest.mark.filterwarnings("ignore:unclosed file:ResourceWarning")
@pytest.mark.parametrize("binary", [0, 1])
def test_uff_channels_are_named_by_their_points(tmp_path, binary):
    save_uff(path := tmp_path / "rig.uff", binary=binary)
    assert outline(path) == [(["beam 1 -Z (V)", "beam 2 -Z (V)"], 0.25)]


def test_uff_with_uneven_time(tmp_path):
    save_uff(path := tmp_path / "rig.uff", time=T**2)
    (table,) = read(path).tables
    assert_allclose(table.values, np.column_stack([T**2, U, Y]))
    assert_allclose(table.time, T**2)


@pytest.mark.parametrize("samples", [np.uint8([0, 128, 192]), np.int16([-32768, 0, 16384])])
def test_wav_is_scaled_to_full_scale(tmp_path, samples):
    wavfile.write(path := tmp_path / "rig.wav", 8000, samples)
    (table,) = read(path).tables
    assert (table.values[:, 0].tolist(), table.sample_time) == ([-1, 0, 0.5], 1 / 8000)
