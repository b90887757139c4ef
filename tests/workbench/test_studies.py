import numpy as np
import pytest

import freerun as fr
from freerun.session.study_files import ready_made_studies
from freerun.studies import runner


@pytest.fixture
def view(user):
    user.act("Studies")
    return user.window.studies


def run(user, runs):
    user.window.studies.runs.setValue(runs)
    user.window.studies.start.click()
    user.settle()


def test_a_ready_made_study_runs_with_no_data_and_every_page_draws(user, view):
    view.sources.ready_made["coloured-noise"].trigger()
    user.settle()
    run(user, 2)
    assert view.isVisible()
    assert view.drawing
    assert (view.standing.text(), view.start.isEnabled()) == ("2 of 2 runs", False)
    assert user.document.session.study() == fr.run_study(
        fr.read_study("coloured-noise").replace(runs=2)
    )
    pages = view.controls["page"]
    for title in [pages.itemText(i) for i in range(1, pages.count())]:
        user.view("Studies", page=title).grab()
        if title == "Table of failures":
            assert view.hint.text() == "No fit has failed."
        else:
            assert view.table.isVisible() if title.startswith("Table") else view.drawing
    user.act("Remove study")
    assert view.standing.text() == "0 of 2 runs"
    user.act("Undo")
    assert view.standing.text() == "2 of 2 runs"


def test_the_form_gives_back_every_ready_made_study(view):
    for name in ready_made_studies():
        view.take(study := fr.read_study(name))
        assert view.form.value(study.runs) == study


def test_a_study_is_set_up_in_the_forms(user, view, tmp_path):
    form = view.form
    user.type(form.truth.form.editors["a"], "2, 1")
    view.start.click()
    assert "True system: The true A must start with 1" in view.notice.text
    assert not user.bench.runner.jobs
    user.type(form.truth.form.editors["a"], "1, -0.5")
    user.choose(form.design.inner["input"].kinds, "multisine")
    user.choose(form.design.inner["feedback"].kinds, "pi")
    user.type(form.estimators.form.editors["na"], "1")
    form.estimators.add("iv")
    user.type(form.estimators.form.editors["instruments"], "reference")
    form.estimators.list.setCurrentRow(1)
    form.estimators.remove.click()
    user.choose(form.sweep.rows[0].path, "noise.c")
    user.type(form.sweep.rows[0].values, "(1, 0.5), 1")
    assert view.study.is_like(
        fr.Study(
            truth={"a": (1, -0.5)},
            design={"input": "multisine", "feedback": "pi"},
            estimators=[fr.ARX(na=1), fr.IV(na=1, instruments="reference")],
            sweep={"noise.c": [(1, 0.5), 1]},
        )
    )
    view.sources.save_signal(view.study, tmp_path / "drive.csv")
    user.settle()
    reference = view.study.design.draw(view.study.truth, view.study.random(0)).data.extras[
        "reference"
    ]
    saved = np.loadtxt(tmp_path / "drive.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(saved[:, 1], reference, atol=1e-11)
    user.choose(form.truth.kinds, "fitted")
    assert "Fit a model first" in view.summary.text()


def test_a_study_fills_in_live_stops_and_goes_on_after_reopening(launch, monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "_WORTH_WORKERS", np.inf)
    user = launch()
    user.act("Studies")
    view = user.window.studies
    view.runs.setValue(100_000)
    view.start.click()
    user.qtbot.waitUntil(lambda: view.drawing is not None, timeout=60_000)
    assert view.start.text() == "Stop"
    user.window.close()  # which asks about the runs
    user.answer("Cancel")
    assert view.start.text() == "Stop"
    view.start.click()
    kept = user.document.session.study()
    assert 0 < kept.runs < 100_000
    assert view.start.text() == "Go on"
    user.bench.files.save(tmp_path / "work.h5", user.window.view_state(), None)
    user.settle()

    later = launch()
    later.open(tmp_path / "work.h5")
    assert later.window.studies.isVisible()
    run(later, kept.runs + 3)
    (results,) = later.document.session.studies.values()
    assert results.runs == kept.runs + 3
    np.testing.assert_array_equal(results.table[: kept.runs], kept.table)


def test_the_selected_model_becomes_the_truth_in_one_click(ready):
    ready.fit("oe", nk=3)
    ready.settle()
    view, dock = ready.view("Studies"), ready.window.docks["Results"]
    view.from_model.click()
    ready.settle()
    run(ready, 3)
    results = ready.document.session.study()
    assert results.study.truth.model == ready.document.session.fits[0].model
    assert results.values("free-run error (%)", "OE 2/2/3").max() < 10
    assert not dock.isVisible()
    ready.view("Free run")
    assert dock.isVisible()
