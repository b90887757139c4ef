import subprocess
import sys

import numpy as np
import pytest

import freerun as fr
from freerun.registry import METHODS
from freerun.session.study_files import ready_made_studies
from freerun.studies.charts import study_charts
from freerun.studies.measures import FREE_RUN, NORM

SMALL = fr.Study(
    estimators={"OLS": fr.ARX(), "Grouped": fr.RGWLS(groups=10)},
    sweep={"samples": [60, 120]},
    runs=6,
)


def rows(results, table, **where):
    records = fr.study_tables(results)[table].records()
    return [row for row in records if all(row[key] == value for key, value in where.items())]


def test_least_squares_has_its_textbook_bias_spread_and_coverage():
    study = fr.Study(
        truth={"a": 1, "b": 2},
        design={"samples": 100, "noise": {"level": 3}},
        estimators=[fr.ARX(na=0, nb=1, nk=0, offset=False, initial_state="estimate")],
        runs=400,
    )
    (row,) = rows(fr.run_study(study), "parameters", parameter="b0")
    assert row["true"].value == 2
    for name, expected in {"bias": 0, "spread": 0.3, "RMS error": 0.3, "coverage (%)": 95}.items():
        assert abs(row[name].value - expected) < 3 * row[name].error


def test_one_plant_is_the_truth_in_the_form_of_each_method():
    study = fr.Study(
        truth={"kind": "continuous", "numerator": 2, "denominator": (4, 1)},
        design={"samples": 200, "noise": {"level": 1e-6}},
        estimators={
            "arx": fr.ARX(na=1, nb=1),
            "oe": fr.OE(nb=1, nf=1),
            "fir": fr.ARX(na=0, nb=60),
            "tf": fr.TransferFunction(poles=1, zeros=0),
        },
        runs=1,
    )
    results = fr.run_study(study)
    for name in study.estimators:
        assert results.values(NORM, name) < 1e-4
        assert results.values(FREE_RUN, name) < 1e-2
    true = {(r["estimator"], r["parameter"]): r["true"].value for r in rows(results, "parameters")}
    assert true["arx", "a1"] == true["oe", "f1"] == pytest.approx(-np.exp(-0.25))
    assert (true["tf", "a0"], true["tf", "gain"]) == pytest.approx((0.25, 2))


def test_a_term_that_is_left_out_counts_in_the_norm_and_noise_terms_do_not():
    design = {"noise": {"level": 1e-3}, "samples": 4000}
    estimators = {"short": fr.ARX(na=0, nb=1), "armax": fr.ARMAX(na=0, nb=2, nc=1)}
    study = fr.Study(truth={"a": 1, "b": (0, 1, 0.5)}, design=design, estimators=estimators, runs=1)
    results = fr.run_study(study)
    assert results.values(NORM, "short") == pytest.approx(0.5, abs=0.01)
    assert results.values(NORM, "armax") < 1e-4 < abs(results.values("error of c1", "armax"))


def test_a_sweep_reaches_every_part():
    sweep = {
        "input.amplitude": [3],
        "input": ["chirp"],
        "noise.level": np.array([0.5]),
        "truth.b": [[0, 2]],
        "Grouped.groups": [5, 20],
        "estimators.nb": [1],
    }
    first, second = SMALL.replace(sweep=sweep).cases
    assert (first.design.input.name(), first.design.input.amplitude) == ("chirp", 3)
    assert (first.design.noise.level, first.truth.b) == (0.5, (0, 2))
    assert second.estimators == {"OLS": fr.ARX(nb=1), "Grouped": fr.RGWLS(groups=20, nb=1)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sweep": {"noise.levl": [1]}}, "has no 'levl'"),
        ({"sweep": {"samples": [1]}}, "samples = 1"),
        ({"sweep": {"feedback.gain": [1]}}, "no such feedback"),
        ({"sweep": {"samples": list(range(10, 999))}}, "989 cases"),
        ({"estimators": {}}, "at least one"),
        ({"truth": {"a": (2, 1)}}, "start with 1"),
        ({"design": {"input": "sawtooth"}}, "no signal 'sawtooth'"),
        ({"design": {"feedback": {"gain": 9}}}, "loop is unstable"),
        ({"design": {"noise": {"d": (1, -1)}}}, "unit circle"),
        ({"design": {"noise": {"envelope": "1/t"}}}, "no value at t = 0"),
        ({"truth": {"a": (1, -99)}}, "overflows"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.run_study(SMALL.replace(**change))


def test_failed_runs_are_counted_and_shown():
    class Fussy(fr.ARX):
        def _fit(self, data, progress):
            if data.y[-1, 0] > 0:
                raise np.linalg.LinAlgError("singular")
            return super()._fit(data, progress)

    estimators = {"OLS": fr.ARX(), "Fussy": Fussy(), "Never": fr.RGWLS(groups=1)}
    results = fr.run_study(SMALL.replace(estimators=estimators, sweep={"samples": [60]}, runs=12))
    failed = list(results.failures("Fussy"))
    assert 0 < len(failed) < 12
    assert np.flatnonzero(np.isnan(results.values(NORM, "Fussy"))).tolist() == failed
    assert [row["failed"] for row in rows(results, "accuracy")] == [0, len(failed), 12]
    assert rows(results, "failures")[0]["message"] == "LinAlgError: singular"
    assert rows(results, "ratios", estimator="Fussy")[0]["REEF"].value == 1
    charts = {title: chart.make(results, 0, None) for title, chart in study_charts(results).items()}
    assert f"{12 + len(failed)} of 36 fits failed" in charts["Ratios"].caption


def test_a_cancelled_study_is_stored_and_goes_on_to_the_same_numbers(tmp_path):
    progress = fr.Progress(lambda fraction, _: fraction > 0.4 and progress.cancel())
    begun = fr.run_study(SMALL, progress)
    assert (len(begun.table), begun.is_finished) == (5, False)
    fr.Session().with_study(begun).save(tmp_path / "work.h5")
    session = fr.Session.open(tmp_path / "work.h5")
    longer = fr.run_study(session.study().extended(8))
    assert longer == fr.run_study(SMALL.replace(runs=8))
    assert session.with_study(longer).with_study(begun).studies == {1: longer}
    assert not np.array_equal(fr.run_study(SMALL.replace(seed=1)).table[0], begun.table[0])


ON_A_CLUSTER = """
import distributed, freerun as fr
from freerun.studies import runner

runner._WORTH_WORKERS = runner._BATCH_SECONDS = 0
study = fr.Study(estimators=[fr.ARX(), fr.RGWLS(groups=10)], sweep={"samples": [60, 120]}, runs=6)
local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": "."}
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
    with runner.cluster(cluster.scheduler_address) as executor:
        print(fr.run_study(study, executor=executor) == fr.run_study(study))
    print(cluster.scheduler.n_tasks)
"""


def test_a_dask_cluster_gives_the_same_numbers(tmp_path):
    """In a process of its own, since Dask leaves a thread behind."""
    pytest.importorskip("distributed")
    command = [sys.executable, "-c", ON_A_CLUSTER]
    same, tasks = subprocess.check_output(command, text=True, cwd=tmp_path, timeout=120).split()
    assert same == "True"
    assert int(tasks) > 5


def test_a_worker_of_the_window_imports_no_qt():
    code = (
        "import sys, freerun_workbench.launcher, freerun.registry, freerun.studies.runner;"
        "print([name for name in sys.modules if name.startswith(('PySide6', 'pyqtgraph'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("name", ready_made_studies())
def test_ready_made_studies_run(name):
    study = fr.read_study(name)
    assert all(type(method) in METHODS.values() for method in study.estimators.values())
    sweep = {path: values[:1] for path, values in study.sweep.items()}
    results = fr.run_study(study.replace(runs=1, sweep=sweep))
    assert not results.messages
    assert fr.study_tables(results)
    for chart in study_charts(results).values():
        assert chart.make(results, 0, None).rows


def test_the_short_step_study_gives_the_errors_of_the_paper():
    study = fr.read_study("rg-short-step").replace(runs=200, sweep={})
    for row, printed in zip(rows(fr.run_study(study), "accuracy"), (0.38, 0.19), strict=True):
        assert abs(row["mean error norm"].value - printed) < 3 * row["mean error norm"].error


def test_the_structure_study_tells_first_place_from_the_first_five():
    study = fr.read_study("bayes-weak-term").replace(runs=40)
    first, five = (row["mean"].value for row in rows(fr.run_study(study), "figures")[:2])
    assert 15 < first < 55
    assert five > 90


@pytest.mark.parametrize("method", [fr.ARX(na=1, nb=1), fr.StateSpace(order=2)])
def test_a_fitted_model_with_several_channels_is_a_truth(method, tmp_path):
    session = fr.Session().with_data(fr.example("mixer")[:600]).with_fit(method)
    study = fr.study_of(session).replace(runs=3)
    results = fr.run_study(study)
    (name,) = study.estimators
    assert results.values(FREE_RUN, name).max() < 15
    for parameter, value in list(session.fits[0].parameters.items())[:4]:
        assert rows(results, "parameters", parameter=parameter)[0]["true"].value == pytest.approx(
            value
        )
    session.with_study(results).save(tmp_path / "work.h5")
    assert fr.Session.open(tmp_path / "work.h5").study() == results
