import numpy as np
import pytest

CHANNELS = ("-i", "valve", "-o", 3)


@pytest.fixture
def work(freerun, rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for method in ("oe", "arx"):
        freerun("fit", rig, *CHANNELS, "--method", method, "--session", "work.h5")
    return "work.h5"


def test_export_and_apply(freerun, work, rig, tmp_path):
    done = freerun("export", work, "m.json", "m.c", "m.mat", "m.png", "--fit", 1, "--json")
    assert done.json["files"] == ["m.json", "m.c", "m.h", "m.mat", "m.m", "m.png"]
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    run = freerun("apply", "m.json", rig, "--to", "run.csv", "--session", work, "--json").json
    assert (run["label"], run["rows"]) == ("OE 2/2/1", 900)
    assert np.loadtxt("run.csv", delimiter=",", skiprows=1).shape == (900, 4)
    stored = freerun("show", work, "--json").json["fits"][-1]
    assert stored["validation"]["rmse"] == pytest.approx(run["validation"]["rmse"])
    assert "OE 2/2/1 (saved)" in freerun("show", work).out
    assert "ARX 2/2/1 on rig.csv" in freerun("apply", work, rig, "--fit", 2).out


def test_mistakes(freerun, work):
    for arguments, message in {
        ("m.xyz",): "The formats are",
        ("rig.csv",): "exists already",
        ("my model.mat",): "my_model.mat",
        ("m.c", "--fit", 9): "no result 9",
        ("m.svg", "--item", "nyquist"): "Bode",
        ("nowhere/m.py",): "Could not write",
    }.items():
        done = freerun("export", work, *arguments)
        assert (done.status, message in done.err) == (2, True), done.err
