import numpy as np
import pytest
from PySide6.QtCore import Qt

import freerun as fr
from freerun.analysis.charts.curve import Curve
from freerun.registry import METHODS
from freerun_workbench.forms.editors import Choice
from freerun_workbench.plots.axes import tick_values
from freerun_workbench.theme import DARK, current_theme


def every_chart(user):
    """Each view with each of its main choices, painted."""
    for title, view in user.window.tabs.views.items():
        if view is user.window.studies:  # it opens on a form, and has tests of its own
            continue
        choice = view.controls.get("kind") or view.controls.get("prediction")
        for index in range(choice.count() if isinstance(choice, Choice) else 1):
            if choice:
                user.choose(choice, choice.itemData(index))
            user.view(title).grab()
            yield view


def test_empty_views_say_what_to_do_next(ready):
    assert "press Fit" in ready.view("Poles").hint.text()
    ready.fit("arx")
    ready.settle()
    assert "Run refits" in ready.view("Errors", kind="gain").hint.text()
    ready.qtbot.keyClick(ready.window.results.table, Qt.Key.Key_Space)
    assert "Tick a model" in ready.view("Free run").hint.text()


def test_every_chart_of_several_channels_draws_on_a_small_dark_screen(user):
    user.act("Dark")
    assert current_theme() is DARK
    user.open_example("mixer")
    user.bench.fitter.run_refits(3)
    user.settle()
    for view in every_chart(user):
        assert view.drawing or (view.title == "Details" and view.text.isVisible()), view.hint.text()
    assert len(user.view("Response", kind="step").canvas.frames) == 4
    assert len(user.view("Response", output="1").canvas.frames) == 2
    least = user.window.minimumSizeHint()
    assert least.width() < 1366
    assert least.height() < 700


@pytest.mark.parametrize("inputs", [("u",), ()])
def test_experiments_gaps_and_diverging_models_draw(user, inputs):
    heater = fr.example("heater")
    y = heater.y.copy()
    y[[100, 1101, 1103]] = np.nan
    data = fr.Dataset(u=heater.u, y=y)
    session = fr.Session().with_data(fr.Dataset.combine([data[:700], data[700:]]))
    session = session.with_choices(inputs=inputs).with_fit(fr.ARX())
    result = session.result()
    wild = result.fit.replace(model=result.fit.model.replace(a=np.array([[[1, -40.0, 0]]])))
    user.window.load(session.with_result(result.replace(fit=wild)), None)
    for view in every_chart(user):
        assert "fault of its own" not in view.hint.text()
    assert [len(row) for row in user.view("Free run").drawing.rows] == [2]


def test_zoom_is_linked_and_stays_inside_the_record(ready):
    canvas = ready.view("Signals").canvas
    upper, lower = (frame.pane for frame in canvas.frames)
    upper.scaleBy(x=0.1)
    upper.sigRangeChangedManually.emit([True, False])
    assert lower.viewport.x == pytest.approx((539.55, 659.45))
    for _ in range(60):
        ready.qtbot.keyClick(canvas, Qt.Key.Key_Left)
    assert lower.viewport.x == pytest.approx((0, 119.9))
    ready.qtbot.keyClick(canvas, Qt.Key.Key_Period)
    assert ready.view("Signals").caption.text().startswith("Time (samples): 61 ")
    ready.qtbot.keyClick(canvas, Qt.Key.Key_Home)
    assert lower.viewport.x == (0, 1199)


def test_each_methods_form_gives_that_method(user):
    model = user.window.model
    for name, method in METHODS.items():
        user.choose(model.methods, name)
        assert model.form.value() == method()
        assert model.equation.text() == method().equation
    wanted = fr.BJ(nb=(1, 2), offset=False, initial_state="rest")
    model.show_method(wanted)
    assert model.form.value() == wanted


def test_docks_and_theme_are_remembered(launch):
    first = launch()
    first.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, first.window.docks["Model"])
    first.act("Dark")
    first.window.close()
    second = launch().window
    assert second.dockWidgetArea(second.docks["Model"]) == Qt.DockWidgetArea.RightDockWidgetArea
    assert second.theme == "dark"


@pytest.mark.parametrize("view", [(0, 1e6), (300_000, 340_000), (333_000, 334_000)])
def test_thinning_keeps_every_peak_and_gap(view):
    y = np.random.default_rng(0).normal(size=1_000_003)
    y[333_333], y[333_400], y[333_500:333_900] = 9, -9, np.nan
    x, thinned = Curve(np.arange(len(y), dtype=float), y).within(*view, pixels=500)
    assert len(x) == len(thinned) < 3000
    assert (np.nanmin(thinned), np.nanmax(thinned)) == (-9, 9)
    assert x[np.nanargmax(thinned)] == pytest.approx(333_333, abs=(view[1] - view[0]) / 400)
    assert np.isnan(thinned).any() == (view[1] < 1e6)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("span", [(-1.34, -1.27), (0.001, 0.0011), (-3, 12), (0.2, 1.4)])
def test_an_axis_always_has_two_ticks(span, log):
    ticks = tick_values(*span, count=2, log=log)[1]
    assert 2 <= len(ticks) <= 6
    assert all(span[0] - 1e-9 <= tick <= span[1] + 1e-9 for tick in ticks)


def test_of_many_models_the_best_are_drawn_and_the_selected_one(user):
    session = fr.Session().with_data(fr.example("heater")[:300])
    for delay in range(1, 16):
        session = session.with_fit(fr.ARX(nk=delay))
    user.window.load(session, None)
    order = session.ranking().order
    user.document.select(result=order[-1])
    labels = {mark.label for mark in user.view("Free run").legend.marks}
    drawn = [key for key in order if session.results[key].fit.label in labels]
    assert drawn == [*order[:12], order[-1]]
    assert "best 12" in user.window.results.footnote.text()


def test_pages_count_the_parts_that_are_drawn(user):
    runs = fr.Dataset.combine([fr.example("heater")[i : i + 300] for i in (0, 300, 600, 900)])
    session = fr.Session().with_data(runs, estimation=(100, 200)).with_fit(fr.ARX())
    user.window.load(session, None)
    user.view("Free run")
    view = user.view("Free run", page="6")  # a part on each side of each estimation range
    assert (view.controls["page"].currentText(), len(view.canvas.frames)) == ("7 to 8", 2)
    assert len(user.view("Free run", data="estimation").canvas.frames) == 3
