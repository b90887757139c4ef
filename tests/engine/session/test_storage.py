import errno

import h5py
import numpy as np
import pytest

import freerun as fr
from freerun.session import hdf5_tree
from plants import record

AWKWARD = "../a/b <b>°C</b> 温度 \udcff"


@pytest.fixture(scope="module")
def session():
    work = fr.Session().with_data(record(300, outputs=[AWKWARD[:-2]]), name=AWKWARD[:-2])
    work = work.with_fit(fr.ARX()).with_fit(fr.BJ(nb=[2])).with_refits(runs=5, seed=7)
    return work.replace(view={AWKWARD: (1, 2.5, None, ""), "long": "x" * 70_000, "none": ()})


@pytest.fixture
def path(session, tmp_path):
    session.save(tmp_path / "work.h5")
    return tmp_path / "work.h5"


def test_reopening_gives_everything_back_without_a_fit(session, path, monkeypatch):
    monkeypatch.delattr("freerun.methods.base.Method.fit")
    reopened = fr.Session.open(path)
    assert reopened == session
    np.testing.assert_array_equal(reopened.validation().simulated, session.validation().simulated)


def test_plain_h5py_reads_the_documented_layout(session, path):
    with h5py.File(path) as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == (b"freerun-session", 1)
        fit = file["session/results/values/0/fit"]
        assert dict(zip(fit.attrs["names"].astype(str), fit["values"], strict=True)) == (
            session.fits[0].parameters
        )
        raw = file["session/recordings/values/0/tables/0/values"]
        np.testing.assert_array_equal(raw[:, 1:], session.prepared().data.y)
        paths = []
        file.visit(paths.append)
    assert all(name.isascii() and "<" not in name for name in paths)


def test_a_long_recording(tmp_path):
    long = fr.Session().with_data(record(400_001))
    long.save(tmp_path / "long.h5")
    assert fr.Session.open(tmp_path / "long.h5") == long
    assert (tmp_path / "long.h5").stat().st_size < 1.05 * 16 * 400_001


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "full"), fr.Cancelled()])
def test_a_failed_save_leaves_the_old_file(session, path, monkeypatch, failure):
    def fail(*_):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr(hdf5_tree, "_write_array", fail)
    with pytest.raises((fr.FreerunError, fr.Cancelled), match=r"No space left|^$"):
        session.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def foreign(path):
    with h5py.File(path, "w") as file:
        file["x"] = [1]


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("1,2\n"), "not a Freerun session"),
        (foreign, "not a Freerun session"),
        (newer, "newer Freerun"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
    ],
)
def test_other_files_get_a_message_and_stay_untouched(session, path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    for action in (fr.Session.open, session.save):
        with pytest.raises(fr.FreerunError, match=message):
            action(path)
    assert path.read_bytes() == before


def test_a_flipped_byte_never_changes_a_number_silently(session, path):
    intact, noticed = path.read_bytes(), 0
    for place in np.random.default_rng(0).integers(len(intact), size=100):
        spoiled = bytearray(intact)
        spoiled[place] ^= 0x10
        path.write_bytes(spoiled)
        try:
            assert fr.Session.open(path) == session
        except fr.FreerunError:
            noticed += 1
    assert noticed > 20


def test_links_out_of_the_file_are_not_followed(path):
    foreign(path.with_name("other.h5"))
    with h5py.File(path, "r+") as file:
        file["session/extra"] = h5py.ExternalLink("other.h5", "x")
    with pytest.raises(fr.FreerunError, match="links to other places"):
        fr.Session.open(path)


def test_a_missing_folder_is_named(session, tmp_path):
    with pytest.raises(fr.FreerunError, match=r"Could not save.*No such file"):
        session.save(tmp_path / "absent" / "work.h5")
