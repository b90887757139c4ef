"""From a recording to validated models, saved and found again as they were."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from freerun.methods.base import Method


def drag(user, role, start, stop):
    """Along a range's bar, from one time to another."""
    view = user.view("Signals")
    box = view.ranges.box(view.canvas.frames[0], role, (start, stop))
    ends = [point.toPoint() for point in (box.topLeft(), box.topRight())]
    user.qtbot.mousePress(view.ranges, Qt.MouseButton.LeftButton, pos=ends[0])
    user.qtbot.mouseMove(view.ranges, ends[1])
    user.qtbot.mouseRelease(view.ranges, Qt.MouseButton.LeftButton, pos=ends[1])
    user.settle()


def on_screen(view):
    (frame,) = view.canvas.frames
    curves = [curve.y.tobytes() for _, curves in frame.figure.shapes for curve in curves]
    return view.title, frame.pane.viewport.x, frame.pane.viewport.y, curves


@pytest.fixture(params=["simulated", "hair dryer"])
def recording(request):
    if request.param == "simulated":
        return request.getfixturevalue("rig"), 1200
    return request.getfixturevalue("shared") / "data" / "daisy" / "dryer.dat", 1000


def test_identify_save_quit_and_reopen(launch, recording, tmp_path, monkeypatch):
    path, rows = recording
    user = launch()
    window = user.window
    assert window.start.isVisible()
    user.open(path)
    assert len(window.tabs.current.canvas.frames) == 2
    user.click_cell(window.data.channels, 0, 1)
    user.click_cell(window.data.channels, 1, 2)
    user.type(window.data.entries["sample_time"], "80 ms")
    drag(user, "estimation", 0.08 * rows * 2 / 3, 40)
    drag(user, "validation", 40, 48)
    setup = user.document.setup
    assert (setup.inputs, setup.outputs, setup.sample_time) == (("column 1",), ("column 2",), 0.08)
    assert setup.estimation == pytest.approx((0, 500), abs=6)
    assert setup.validation == pytest.approx((600, rows), abs=6)

    user.fit("arx", nk=3)
    user.fit("oe")
    user.fit("bj")
    user.settle()
    assert sorted(row[0] for row in user.table()) == ["ARX 2/2/3", "BJ 2/2/2/2/3", "OE 2/2/3"]
    assert all(float(row[1].removesuffix(" %")) > 75 for row in user.table())
    errors = user.view("Errors")
    assert len(errors.legend.marks) == 3
    user.document.toggle_tick(3)
    errors.runs.setValue(10)
    errors.start.click()
    user.settle()
    assert [bool(r.refits) for r in user.document.results.values()] == [True, True, False]
    free_run = user.view("Free run", prediction="one")
    labels = {mark.label for mark in free_run.legend.marks}
    assert {"measured", "OE 2/2/3", "95 % band", "1-step prediction", "not scored"} <= labels
    user.qtbot.keyClick(free_run.canvas, Qt.Key.Key_Plus)
    window.results.sort_by("aic")
    user.click_cell(window.results.table, 2, 1)
    state, table, picture = window.view_state(), user.table(), on_screen(free_run)

    assert not window.close()
    user.answer("Save")
    dialog = window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "work.h5"))
    dialog.reject()
    user.qtbot.waitUntil(window.isHidden)

    monkeypatch.setattr(Method, "fit", lambda *_: pytest.fail("reopening must not refit"))
    again = launch()
    again.window.start.recent[0].click()
    again.settle()
    assert again.document.session.results == user.document.session.results
    assert again.window.view_state() == state
    assert again.table() == table
    assert on_screen(again.window.tabs.current) == picture
    assert not again.window.isWindowModified()
