from PySide6.QtCore import Qt

import freerun as fr


def test_estimates_draw_with_the_models_over_them(ready):
    assert ready.view("Explore").drawing
    ready.fit("oe", nk=3)
    ready.settle()
    for topic in ("frequency", "impulse", "step", "spectra"):
        view = ready.view("Explore", topic=topic)
        view.grab()
        assert "OE 2/2/3" in [mark.label for mark in view.legend.marks]
    assert "nk = 3" in next(ready.view("Explore", topic="delays").drawing.chart.plots).title
    assert "do not repeat" in ready.view("Explore", topic="distortion").hint.text()


def test_a_search_is_saved_and_its_points_fit(ready, tmp_path):
    view = ready.view("Explore", topic="orders")
    ready.type(view.controls["na"], "9-2")
    view.start.click()
    assert "is empty" in view.notice.text
    ready.type(view.controls["na"], "2-3")
    view.start.click()
    ready.settle()
    orders = ready.document.session.orders()
    assert set(orders.structures[:, 0]) == {2, 3}
    for key in (Qt.Key.Key_Period, Qt.Key.Key_Return):
        ready.qtbot.keyClick(view.canvas, key)
    ready.settle()
    assert ready.document.session.result().method == orders.method(orders.frontier[0])

    ready.document.session.save(tmp_path / "rig.h5")
    assert fr.Session.open(tmp_path / "rig.h5").orders() == orders
    ready.document.choose("range", estimation=(0, 500))
    assert "Press Search" in view.hint.text()
    ready.document.history.undo()
    ready.settle()
    assert view.drawing


def test_work_on_data_that_changed_is_dropped_and_cancelled_work_says_so(ready):
    gate, view = ready.hold("exploring"), ready.window.tabs.show_view("Explore")
    assert view.hint.text() == "Estimating…"
    ready.bench.runner.cancel(ready.bench.runner.jobs[-1])
    assert "Cancelled" in view.hint.text()
    ready.choose(view.controls["topic"], "orders")
    ready.document.choose("range", estimation=(0, 500))
    gate.set()
    ready.settle()
    assert not ready.document.session.searches
    assert "changed during" in view.notice.text
    assert ready.view("Explore", topic="frequency").drawing
