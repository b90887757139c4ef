import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLabel

import freerun as fr
from freerun_workbench.forms.typed import parse_count, parse_range, parse_sample_time


def test_every_edit_can_be_undone_and_redone(ready):
    data, document = ready.window.data, ready.document
    sessions = [document.session]
    for edit in (
        lambda: ready.type(data.entries["sample_time"], "2"),
        lambda: ready.type(data.entries["estimation"], "0:600"),
        lambda: ready.choose(data.start, "rest"),
        lambda: ready.fit("arx"),
        lambda: ready.act("Remove model"),
        lambda: ready.act("Duplicate data set"),
        lambda: ready.click_cell(data.channels, 0, 2),
        lambda: ready.act("Remove data set"),
    ):
        edit()
        ready.settle()
        assert document.session != sessions[-1]
        sessions.append(document.session)
    for expected in sessions[-2::-1]:
        ready.act("Undo")
        assert document.session is expected
    assert data.entries["sample_time"].text() == ""
    for expected in sessions[1:]:
        ready.act("Redo")
        assert document.session is expected


def test_stale_models_are_marked_and_refitted_in_place(ready):
    ready.fit("oe", nk=3)
    ready.settle()
    ready.type(ready.window.data.entries["estimation"], "0:600")
    assert ready.table()[0][-1] == "stale"
    assert "Refit" in ready.view("Free run").hint.text()
    ready.window.results.refit_stale.click()
    ready.settle()
    assert list(ready.document.results) == [1]
    assert not ready.document.stale
    assert "rows 600:1200" in ready.window.results.footnote.text()


def test_a_refit_on_all_data_is_marked_and_spares_the_validated_model(ready):
    ready.fit("oe", nk=3)
    ready.settle()
    assert ready.table()[0][1].endswith("%")
    ready.window.results.refit_all.click()
    ready.settle()
    assert ready.table()[0][1].endswith("*")
    assert not ready.document.session.is_stale(1)


def test_mistakes_are_explained_beside_their_cause(ready, tmp_path):
    window = ready.window
    ready.type(window.data.entries["sample_time"], "fast")
    assert "not a sample time" in window.data.notice.text
    ready.fit("arx", na=1_000_000)
    assert "na" in window.model.notice.text
    ready.type(window.data.entries["estimation"], "0:12")
    ready.fit("arx", na=100)
    ready.settle()
    assert window.model.notice.text.startswith("ARX 100/2/1: ")
    ready.type(window.data.entries["estimation"], "5000:")
    ready.settle()
    assert "holds no samples" in window.data.notice.text
    session = ready.document.session
    (tmp_path / "empty.csv").touch()
    ready.open(tmp_path / "empty.csv")
    assert "empty.csv" in window.notice.text
    assert ready.document.session is session


def test_unsaved_work_is_not_lost_without_a_question(ready):
    assert not ready.window.close()
    ready.answer("Cancel")
    ready.act("New session")
    ready.answer("Cancel")
    assert ready.window.isVisible()
    assert ready.document.setup
    ready.act("New session")
    ready.answer("Discard")
    assert ready.window.start.isVisible()


def test_a_failed_save_leaves_the_work_unsaved(ready, rig):
    ready.bench.files.save(rig, {}, then=lambda: pytest.fail("it was not saved"))
    ready.settle()
    assert "not a Freerun session" in ready.window.notice.text
    assert ready.window.isWindowModified()


def test_a_dropped_file_opens_and_its_names_stay_plain_text(user, tmp_path):
    data, path = fr.example("heater"), tmp_path / "R&D.csv"
    rows = np.hstack([data.u, data.y])
    np.savetxt(path, rows, delimiter=",", header="<b>u,<i>y", comments="")
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    how = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, content, *how))
    user.settle()
    user.document.choose("roles", inputs=("<b>u",), outputs=("<i>y",))
    user.fit("arx")
    user.settle()
    assert "<i>y" in user.window.results.details.toPlainText()
    assert "&lt;b&gt;u" in user.window.data.channels.item(0, 0).toolTip()
    assert user.window.menus.recent.actions()[0].text().endswith("R&&D.csv")
    canvas = user.view("Signals").canvas
    canvas.point_at(canvas.frames[0], 5.0)
    labels = [label for label in user.window.findChildren(QLabel) if "<i>" in label.text()]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize(
    "view", [{}, {"views": {"tab": "Later"}, "form": 3, "selection": {"data": 9}}]
)
def test_a_session_opens_whatever_its_view_state(user, tmp_path, view):
    fr.Session(view=view).with_data(fr.example("heater")).save(tmp_path / "script.h5")
    user.open(tmp_path / "script.h5")
    assert user.window.tabs.current.drawing


@pytest.mark.parametrize(
    ("parse", "good", "bad"),
    [
        (parse_range, {"": None, "0:500": (0, 500), "500:": (500, None)}, ["5", "9:3", "a:b"]),
        (
            parse_sample_time,
            {"0,08": 0.08, "80 ms": 0.08, "12.5Hz": 0.08},
            ["0", "-1", "1e999", "2 V"],
        ),
        (parse_count, {"": None, "0": 0}, ["-1", "1.5"]),
    ],
)
def test_typed_choices(parse, good, bad):
    assert {text: parse(text) for text in good} == good
    for text in bad:
        with pytest.raises(fr.FreerunError):
            parse(text)
