"""HDF5, NumPy, raw binary and data frames, and through them the gathering that all share."""

from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.lib.format import write_array_header_1_0
from numpy.testing import assert_allclose, assert_array_equal

from freerun import FreerunError, Session
from freerun.readers import ReadOptions, preview, read

T = np.arange(30) / 4
U, Y = np.random.default_rng(0).normal(size=(2, 30))


def outline(recording):
    return [([c.label for c in t.channels], t.sample_time) for t in recording.tables]


def said(recording):
    return " ".join(note.message for note in recording.notes)


@pytest.mark.parametrize(
    ("arrays", "tables"),
    [
        ({"y": Y, "t": T, "u": U[None]}, [(["y", "t", "u"], 0.25)]),
        ({"time_ms": T, "y": Y}, [(["time_ms", "y"], 0.00025)]),
        ({"u": U, "Ts": 0.5, "A": np.eye(2), "who": "Ann"}, [(["u"], 0.5)]),
        ({"u": U, "settings/fs": 20}, [(["u"], 0.05)]),
        ({"u": U, "filter_fs": 20}, [(["u"], None)]),
        ({"u": U, "fs": 20, "Ts": 3}, [(["u"], None)]),
        ({"t": T, "u": U, "slow": Y[:15]}, [(["t", "u"], 0.25), (["slow"], None)]),
        ({"t": T, "in/u": U, "out/y": Y}, [(["t", "u", "y"], 0.25)]),
        ({"a/t": T, "a/u": U, "b/t": T, "b/y": Y}, [(["t", "u", "y"], 0.25)]),
        ({"a/t": T, "a/u": U, "b/t": T, "b/u": Y}, [(["t", "u"], 0.25)] * 2),
        ({"a/t": T, "a/u": U, "b/t": 2 * T, "b/y": Y}, [(["t", "u"], 0.25), (["t", "y"], 0.5)]),
        ({"t": T, "a/u": U, "a/y": Y, "b/u": U, "b/y": Y}, [(["t", "u", "y"], 0.25)] * 2),
        ({"force/data": U, "speed/data": Y}, [(["force/data", "speed/data"], None)]),
        ({"m": np.stack([T, U, Y])}, [(["time", "m 2", "m 3"], 0.25)]),
        ({"m": np.stack([U, Y]).T}, [(["m 1", "m 2"], None)]),
        ({"t": T, "x": np.stack([T, Y]).T}, [(["t", "x 1", "x 2"], 0.25)]),
        ({"log": np.rec.fromarrays([T, Y], names="time,y")}, [(["time", "y"], 0.25)]),
        ({"at": np.arange(30).astype("datetime64[m]"), "y": Y}, [(["at (s)", "y"], 60)]),
        ({"f": T, "H": U + 1j * Y, "fs": 9}, [(["f", "H real", "H imaginary"], None)]),
    ],
)
def test_named_arrays_are_gathered_by_time_base(tmp_path, arrays, tables):
    np.savez(tmp_path / "rig.npz", **arrays)
    assert outline(read(tmp_path / "rig.npz")) == tables


def test_rival_time_vectors_are_pointed_out(tmp_path):
    np.savez(path := tmp_path / "rig.npz", t1=T, y=Y, time2=2 * T)
    assert "set time_column" in said(read(path))
    assert read(path, time_column=3).tables[0].sample_time == 0.5


def test_a_bare_matrix_and_its_preview(tmp_path):
    values = np.column_stack([np.arange(3000) / 8, np.arange(3000) % 7]).astype(">f4")
    np.save(path := tmp_path / "rig.npy", values)
    assert_array_equal(read(path).tables[0].values, values)
    assert_array_equal(preview(path).recording.tables[0].values, values[:1000])


def test_pickles_are_not_loaded(tmp_path):
    objects = np.array([{"a": 1}, None])
    np.save(tmp_path / "rig.npy", objects)
    with pytest.raises(FreerunError, match="pickled"):
        read(tmp_path / "rig.npy")
    np.savez(tmp_path / "rig.npz", u=U, extra=objects)
    assert "'extra'" in said(read(tmp_path / "rig.npz"))


def test_a_claimed_size_is_refused(tmp_path):
    with (tmp_path / "rig.npy").open("wb") as stream:
        write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": (10**11,)})
    with ZipFile(tmp_path / "rig.npz", "w") as archive:
        archive.write(tmp_path / "rig.npy", "u.npy")
    with h5py.File(tmp_path / "rig.h5", "w") as file:
        file.create_dataset("u", (10**6, 10**5), float, chunks=(10, 10))
    for path in tmp_path.iterdir():
        with pytest.raises(FreerunError, match="the limit is"):
            read(path)


def test_hdf5_attributes(tmp_path):
    with h5py.File(path := tmp_path / "rig.h5", "w", userblock_size=512) as file:
        file.attrs["sample_rate"] = "2 kHz"
        file["run/both"] = np.stack([U, Y])
        file["run/both"].attrs.update(columns=["u", "y"], units=["V", "A"])
        file["run/packed"] = np.arange(30, dtype="i2") % 4
        file["run/packed"].attrs.update(scale_factor=0.5, _FillValue=3, units=np.bytes_("bar"))
        file["run/again"] = h5py.SoftLink("/run")
    recording = read(path)
    assert outline(recording) == [(["u (V)", "y (A)", "packed (bar)"], 0.0005)]
    assert_array_equal(recording.tables[0].values[:4, 2], [0, 0.5, 1, np.nan])


def test_hdf5_does_not_lead_out_of_the_file(tmp_path):
    Y.tofile(tmp_path / "other.bin")
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["y"] = Y
    with h5py.File(path := tmp_path / "rig.h5", "w") as file:
        file["u"], file["linked"] = U, h5py.ExternalLink(other, "y")
        file["by_way"] = h5py.SoftLink("/linked")
        file.create_dataset("stored", (30,), float, external=str(tmp_path / "other.bin"))
        layout = h5py.VirtualLayout((30,), float)
        layout[:] = h5py.VirtualSource(other, "y", (30,))
        file.create_virtual_dataset("virtual", layout)
    recording = read(path)
    assert outline(recording) == [(["u"], None)]
    assert "another file: 'linked', 'stored', 'virtual'" in said(recording)


def test_a_session_is_not_a_data_file(tmp_path):
    Session().save(tmp_path / "rig.h5")
    with pytest.raises(FreerunError, match="Freerun session"):
        read(tmp_path / "rig.h5")


@pytest.mark.parametrize(("order", "letter"), [("interleaved", "C"), ("sequential", "F")])
@pytest.mark.parametrize(("ending", "dtype"), [("little", "<i2"), ("big", ">i2")])
def test_raw_binary(saved, order, letter, ending, dtype):
    values = (1000 * np.column_stack([U, Y, -U])).astype(dtype)
    path = saved(b"head" + values.tobytes(letter))
    options = {"sample_type": "int16", "channel_count": 3, "header_bytes": 4}
    recording = read(path, channel_order=order, byte_order=ending, **options)
    assert_array_equal(recording.tables[0].values, values)
    assert preview(path, ReadOptions(**options)).options.channel_order == "interleaved"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "set sample_type"),
        ({"sample_type": "float64"}, "set both"),
        ({"sample_type": "float64", "channel_count": 7}, "not whole samples"),
        ({"sample_type": "float64", "channel_count": 2, "decimal": "comma"}, "does not apply"),
    ],
)
def test_raw_binary_is_never_guessed(saved, options, words):
    with pytest.raises(FreerunError, match=words):
        read(saved(T.tobytes()), **options)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"y": Y}, pd.date_range("2024-03-31", periods=30, freq="15min", tz="CET")),
        pd.DataFrame({"y": Y}, pd.to_timedelta(T, "h")),
        pd.DataFrame({"y": Y}, pd.period_range("2024-01-01", periods=30, freq="15min")),
        pd.DataFrame({"y": Y}, pd.Index(T, name="time [h]")),
        pd.DataFrame({"Time (h)": T, "y": Y}, index=range(5, 35)),
        pd.DataFrame({"when": pd.date_range("2024-01-13", periods=30, freq="15min"), "y": Y}),
        pd.DataFrame({"when": [f"{n // 4}:{n % 4 * 15:02}:00" for n in range(30)], "y": Y}),
    ],
)
def test_a_data_frame_gives_its_time(frame):
    (table,) = read(frame).tables
    assert (table.sample_time, table.values.shape) == (900, (30, 2))
    assert_allclose(table.values[:, 1], Y)


def test_a_date_index_tells_when_the_record_began():
    frame = pd.DataFrame({"y": Y}, pd.date_range("1970-01-02", periods=30, tz="UTC"))
    assert read(frame).tables[0].epoch == 86400


def test_a_data_frame_is_left_as_it_was():
    columns = {
        "a": pd.array([1, None, 3]),
        "b": [np.inf, 2, 1],
        "c": ["1.5", "2", "3"],
        "d": [*"xyz"],
    }
    recording = read(frame := pd.DataFrame(columns))
    assert_array_equal(recording.tables[0].values, [[1, np.nan, 1.5], [np.nan, 2, 2], [3, 1, 3]])
    assert (frame["b"][0], "'d'" in said(recording)) == (np.inf, True)
