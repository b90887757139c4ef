"""The health check's remedies and the chain of steps."""

import numpy as np
import pytest

import freerun as fr


def add_step(user, kind, **options):
    chain = user.view("Prepare").chain
    chain.begin(kind)
    for name, value in options.items():
        chain.form.editors[name].set_value(str(value))
    return chain


def apply(user, chain):
    chain.apply_button.click()
    user.settle()


def open_findings(user):
    return {finding.diagnostic.name for finding in user.bench.preparer.findings}


def test_each_remedy_clears_its_finding_and_can_be_undone(user):
    clean = fr.example("heater")
    y = clean.y[:, 0] + 0.08 * clean.time
    y[[200, 431]] += 9
    u = np.column_stack([clean.u, np.full(len(y), 24.0)])
    user.document.reset(fr.Session().with_data(fr.Dataset(u=u, y=y, sample_time=0.5)), None)
    findings = user.view("Signals").findings
    assert open_findings(user) == {"spikes", "constant", "drift"}
    assert findings.more.text() == "1 more"
    findings.more.click()
    assert [notice.isVisible() for notice, _ in findings.rows] == [True] * 3
    for left in (2, 1, 0):
        findings.rows[0][1].click()
        user.settle()
        assert len(open_findings(user)) == left
    assert findings.isHidden()
    mended = user.document.session.prepared().data
    assert np.nanstd(mended.y - clean.y) < 0.5
    for _ in range(3):
        user.act("Undo")
    user.settle()
    assert (user.document.setup.steps, len(open_findings(user))) == ((), 3)


def test_a_remedy_that_names_a_method_fits_it(user):
    u = np.sin(np.arange(600) * 0.3)
    y = fr.PolynomialModel.siso(b=[0, 1], f=[1, -0.8]).simulate(u)
    y = y + 0.01 * np.random.default_rng(0).normal(size=y.shape)
    user.document.reset(fr.Session().with_data(fr.Dataset(u=u, y=y)), None)
    rows = user.view("Prepare").findings.rows
    next(button for _, button in rows if "first-order" in button.text()).click()
    user.settle()
    assert user.document.session.result().fit.parameters["f1"] == pytest.approx(-0.8, abs=0.01)


def test_a_step_is_previewed_before_it_is_applied(ready):
    chain = add_step(ready, fr.Scale, factor=2)
    view = ready.window.tabs.current
    ready.qtbot.waitUntil(lambda: "not yet applied" in view.caption.text())
    before, after = view.drawing.chart.rows[0][0].marks
    assert after.y == pytest.approx(2 * before.y)
    assert ready.document.setup.steps == ()
    apply(ready, chain)
    assert ready.document.setup.steps == (fr.Scale(channel="column 2", factor=2),)


def test_the_chain_is_edited_undone_and_stored(ready, tmp_path):
    ready.fit("arx")
    ready.settle()
    apply(ready, add_step(ready, fr.Keep, start=100))
    chain = add_step(ready, fr.Decimate)
    apply(ready, chain)
    assert ready.document.stale
    chain.form.editors["factor"].set_value("4")
    apply(ready, chain)
    chain.tools["Move up"].click()
    ready.settle()
    steps = (fr.Decimate(factor=4), fr.Keep(start=100))
    assert ready.document.setup.steps == steps
    chain.tools["Remove"].click()
    ready.settle()
    assert ready.document.setup.steps == steps[1:]
    ready.act("Undo")
    assert chain.list.item(1, 0).text() == "1. Decimate: factor 4"
    ready.bench.files.save(tmp_path / "work.h5", ready.window.view_state())
    ready.settle()
    stored = fr.Session.open(tmp_path / "work.h5")
    assert stored.datasets[1].steps == steps
    assert len(stored.recordings[1].tables[0].values) == 1200


def test_a_step_that_cannot_run_is_refused_beside_its_form(ready):
    chain = add_step(ready, fr.Derive, name="watts", expression="volts * 2")
    apply(ready, chain)
    assert "volts" in chain.notice.text
    assert ready.document.setup.steps == ()
    chain.form.editors["expression"].set_value("max(column_1, 0) * 2")
    apply(ready, chain)
    assert ready.window.data.channels.item(2, 0).text() == "watts"


@pytest.mark.parametrize("title", ["Signals", "Prepare"])
def test_many_experiments_are_shown_a_page_at_a_time(user, title):
    runs = [fr.Dataset(y=np.arange(30.0) % 5 + number) for number in range(5)]
    user.document.reset(fr.Session().with_data(fr.Dataset.combine(runs)), None)
    assert len(user.view(title).canvas.frames) == 3
    (row,) = user.view(title, page="3").drawing.chart.rows
    assert [plot.marks[-1].y[0] for plot in row] == [3, 4]
