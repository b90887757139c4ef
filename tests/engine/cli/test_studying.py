import numpy as np
import pytest

import freerun as fr
from freerun.studies.study import Study

SPEC = """
runs = 4
[truth]
a = [1, -0.8]
b = [0, 1]
[design]
noise = { level = 0.5 }
[shared]
nb = 1
[estimators]
OLS = { method = "arx", na = 1 }
OE = { method = "oe", nf = 1 }
[sweep]
samples = [50, 100]
"""


@pytest.fixture
def spec(tmp_path):
    (tmp_path / "mine.toml").write_text(SPEC)
    return tmp_path / "mine.toml"


def test_a_study_file_gives_the_figures_that_python_does(freerun, spec):
    report = freerun("study", spec, "--baseline", "OE", "--json").json
    results = fr.run_study(fr.read_study(spec))
    ols, oe = (results.values("error norm", name, case=1).mean() for name in ("OLS", "OE"))
    row = report["tables"]["ratios"]["rows"][1]
    assert (row["samples"], row["estimator"]) == ("100", "OLS")
    assert row["REEF"]["value"] == pytest.approx(ols / oe)
    assert "Ratios to OLS" in freerun("study", spec).out


def test_a_ready_made_study_is_listed_and_can_be_copied(freerun, tmp_path):
    assert "noisy-inputs" in freerun("study").out
    (tmp_path / "copy.toml").write_text(freerun("study", "rg-bias", "--spec").out, "utf-8")
    assert fr.read_study(tmp_path / "copy.toml") == fr.read_study("rg-bias")


def test_an_interrupted_study_keeps_its_runs_and_goes_on(freerun, spec, tmp_path, monkeypatch):
    work, run_once, made = tmp_path / "work.h5", Study.run_once, []

    def interrupted(study, number, progress):
        made.append(number)
        if made == [0, 1, 2, 3, 4]:
            raise KeyboardInterrupt
        return run_once(study, number, progress)

    monkeypatch.setattr(Study, "run_once", interrupted)
    stopped = freerun("study", spec, "--session", work, "--json")
    assert (stopped.status, stopped.json["runs"]) == (130, 2)
    assert "Study 1: mine, 2 of 4 runs" in freerun("show", work).out
    assert freerun("study", spec, "--session", work).status == 0
    longer = freerun("study", "--session", work, "--stored", 1, "--runs", 5, "--json")
    assert made == [0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9]
    assert longer.json == freerun("study", spec, "--runs", 5, "--json").json


def test_a_file_takes_a_fitted_truth_and_a_recorded_input(freerun, rig, tmp_path):
    freerun("fit", rig, "-i", "valve", "-o", 3, "--method", "oe", "--session", tmp_path / "rig.h5")
    (tmp_path / "own.toml").write_text(
        'truth = { session = "rig.h5" }\nestimators.OE.method = "oe"\n'
        'design.input = { file = "rig.csv", channels = ["valve"] }'
    )
    study = fr.read_study(tmp_path / "own.toml")
    assert study.truth.model == fr.Session.open(tmp_path / "rig.h5").fits[0].model
    data = study.design.draw(study.truth, study.random(0)).data
    np.testing.assert_array_equal(data.u, fr.read(rig).dataset(["valve"], [3]).u)


@pytest.mark.parametrize(
    ("old", "new", "arguments", "message"),
    [
        ("runs = 4", "runs = ", (), "mine.toml: Invalid value"),
        ("runs", "rnus", (), "no option 'rnus'"),
        ("nb = 1", "nz = 1", (), "shared option 'nz'"),
        ('method = "oe", ', "", (), "Give the estimator OE a method"),
        ("[50, 100]", "50", (), "sweep"),
        ("", "", ("--baseline", "IV"), "no estimator 'IV'"),
        ("", "", ("--workers", 0), "Choose 1 to"),
        ("", "", ("--runs", 0), "runs = 0"),
        ("", "", ("--stored", 1), "--stored needs"),
    ],
)
def test_mistakes(freerun, spec, old, new, arguments, message):
    spec.write_text(SPEC.replace(old, new))
    answer = freerun("study", spec, *arguments)
    assert answer.status == 2
    assert message in answer.err


def test_a_signal_is_saved_and_replaces_nothing_unasked(freerun, tmp_path):
    path = tmp_path / "drive.csv"
    command = ("signal", "prbs", path, "--samples", 50, "--set", "centre=40", "--set", "hold=5")
    assert [freerun(*command, *more).status for more in ((), (), ("--overwrite",))] == [0, 2, 0]
    values = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1].reshape(10, 5)
    assert set(values.ravel()) == {39, 41}
    assert not np.ptp(values, axis=1).any()
