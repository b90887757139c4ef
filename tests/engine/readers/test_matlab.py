import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from freerun import FreerunError
from freerun.readers import limits, read

with warnings.catch_warnings(action="ignore"):
    from matio import save_to_mat
    from matio.utils import MatlabOpaque

T = np.arange(30) / 4
U, Y = np.random.default_rng(0).normal(size=(2, 30))


def cells(*items):
    array = np.empty((1, len(items)), dtype=object)
    for n, item in enumerate(items):
        array[0, n] = np.array([item]) if isinstance(item, str) else np.atleast_2d(item)
    return array


def structs(*items):
    array = np.empty((1, len(items)), dtype=[(key, object) for key in items[0]])
    for n, item in enumerate(items):
        array[0, n] = tuple(item.values())
    return array


def labels(table):
    return [channel.label for channel in table.channels]


@pytest.fixture
def tables(tmp_path):
    def save_and_read(**variables):
        savemat(tmp_path / "rig.mat", variables, do_compression=True)
        return read(tmp_path / "rig.mat").tables

    return save_and_read


@pytest.fixture(params=["v7", "v7.3"])
def saved_objects(request, tmp_path):
    def save(**variables):
        with warnings.catch_warnings(action="ignore"):
            save_to_mat(tmp_path / "rig.mat", variables, version=request.param)
        return tmp_path / "rig.mat"

    return save


def test_version_4(tmp_path):
    savemat(tmp_path / "scope.mat", {"A": U, "Tinterval": 0.002}, format="4")
    (table,) = read(tmp_path / "scope.mat").tables
    assert_array_equal(table.values[:, 0], U)
    assert table.sample_time == 0.002


def test_each_struct_of_an_array_is_a_run(tables):
    runs = structs({"u": U, "y": Y, "fs": 10}, {"u": Y, "y": U, "fs": 20})
    found = [(t.name, t.sample_time, t.values[0, 0]) for t in tables(run=runs)]
    assert found == [("run 1", 0.1, U[0]), ("run 2", 0.05, Y[0])]


def test_a_struct_for_each_sample(tables):
    (table,) = tables(log=structs(*({"t": t, "y": y} for t, y in zip(T, Y, strict=True))))
    assert_array_equal(table.values, np.column_stack([T, Y]))


def test_iddata_with_two_experiments(tables):
    data = {
        "OutputData": cells(Y[:, None], Y[:20, None]),
        "OutputName": cells("level"),
        "InputData": cells(np.column_stack([U, -U]), np.ones((20, 2))),
        "InputUnit": cells("V", "A"),
        "Ts": cells(2.0, 3.0),
        "TimeUnit": "minutes",
    }
    first, second = tables(z=data)
    assert (labels(first), first.inputs, first.outputs) == (
        ["u1 (V)", "u2 (A)", "level"],
        ("u1", "u2"),
        ("level",),
    )
    assert (first.sample_time, second.sample_time, len(second.values)) == (120, 180, 20)


def test_simulink_structure_with_matrix_samples(tables):
    logged = structs(
        {"values": U[:, None], "label": "<force>"},
        {"values": np.stack([U, Y])[:, None, :], "label": "state"},
    )
    (table,) = tables(scope={"time": T[:, None], "signals": logged})
    assert labels(table) == ["time (s)", "force", "state 1", "state 2"]
    assert_array_equal(table.values[:, 3], Y)


def test_dspace_rasters_and_repeated_names(tables):
    def signal(path, data, raster):
        return {"Name": "Out1", "Path": f"Model Root/{path}", "Data": data, "XIndex": raster}

    rasters = structs({"Data": T}, {"Data": T[::2]})
    logged = structs(signal("Gain", U, 1), signal("Slow", Y[::2], 2), signal("Plant", Y, 1))
    fast, slow = tables(rec={"X": rasters, "Y": logged})
    assert labels(fast) == ["time (s)", "Gain/Out1", "Plant/Out1"]
    assert (fast.sample_time, slow.sample_time) == (0.25, 0.5)


def test_tables_and_timetables(saved_objects):
    timed = pd.DataFrame({"y": Y}, index=pd.to_timedelta(T, "s").rename("Time"))
    plain = pd.DataFrame({"load": U[:12], "who": ["Ann"] * 12})
    found = {table.name: table for table in read(saved_objects(a=timed, b=plain)).tables}
    assert (found["a"].sample_time, labels(found["b"])) == (0.25, ["load"])
    assert_array_equal(found["a"].values[:, 1], Y)


def test_logged_signals_with_uniform_time(saved_objects):
    def number(x):
        return np.array([[x]], dtype=float)

    def logged(name, values):
        timing = {"Units": np.array(["milliseconds"]), "Start_": number(0)}
        timing |= {"Increment_": number(5), "Length": number(30)}
        series = {
            "Data_": values[:, None],
            "TimeInfo": MatlabOpaque(timing, "tsdata.timemetadata"),
            "DataInfo": MatlabOpaque({"Units": np.array(["V"])}, "tsdata.datametadata"),
        }
        fields = {"Name": np.array([name]), "Values": MatlabOpaque(series, "timeseries")}
        return MatlabOpaque(fields, "Simulink.SimulationData.Signal")

    elements = np.array([[logged("drive", U), logged("speed", Y)]], dtype=object)
    logs = MatlabOpaque({"Storage_": elements}, "Simulink.SimulationData.Dataset")
    (table,) = read(saved_objects(logsout=logs)).tables
    assert (labels(table)[1:], table.sample_time) == (["drive (V)", "speed (V)"], 0.005)
    assert_allclose(table.values[:, 2], Y)


def test_the_size_inside_a_compressed_struct_counts(saved_objects, monkeypatch):
    path = saved_objects(s={"x": np.zeros((5000, 1), np.uint8)})
    monkeypatch.setattr(limits, "MAX_VALUES", 4000)
    with pytest.raises(FreerunError, match="the limit is"):
        read(path)


@pytest.mark.parametrize("way", ["link", "storage"])
def test_version_7_3_does_not_lead_out_of_the_file(tmp_path, way):
    save_to_mat(path := tmp_path / "rig.mat", {"u": U[:, None]}, version="v7.3")
    with h5py.File(path, "r+") as file:
        if way == "link":
            file["y"] = h5py.ExternalLink(tmp_path / "other.h5", "y")
        else:
            file.create_dataset("y", (30,), float, external=str(tmp_path / "other.bin"))
    with pytest.raises(FreerunError, match="links to other files"):
        read(path)
