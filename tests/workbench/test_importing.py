"""Files, pastes and raw bytes on their way through the import view."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtWidgets import QApplication

TIME = np.arange(40) * 0.5
U, Y = np.arange(40) // 5 % 2, np.arange(40) % 7 * 1.5


def write(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%g", ",", header=header, comments="")
    return path


def drop(user, *paths):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    user.window.take(content)
    user.settle()
    return user.window.import_view


def finish(user):
    user.window.import_view.import_button.click()
    user.qtbot.wait(1)
    user.settle()


def set_option(user, name, value):
    view = user.window.import_view
    view.form.editors[name].set_value(value)
    view.form.changed.emit()
    file = view.sources.current.file
    user.qtbot.waitUntil(lambda: str(getattr(file.options, name)) == value)
    user.settle()


def test_a_clean_file_goes_straight_in_and_says_what_it_skipped(user, tmp_path):
    path = write(tmp_path / "rig.csv", "time (s),u,y", TIME, U, Y)
    path.write_text(path.read_text().replace("\n5,", "\nMOTOR ON\n5,"))
    drop(user, path)
    assert not user.window.is_importing
    (notice, _), *_ = user.window.tabs.current.findings.rows
    assert "skipped: 1 (line 12" in notice.text


def test_guesses_are_shown_and_can_be_overridden(user, tmp_path):
    user.bench.files.open_together([write(tmp_path / "rig.csv", "time,u,y", TIME * 20, U, Y)])
    user.settle()
    view = user.window.import_view
    assert not user.window.docks["Data"].isVisible()
    assert view.form.editors["separator"].currentText() == "comma (auto)"
    assert "every 10 s" in view.summary.text()
    assert len(view.preview.canvas.frames) == 2
    set_option(user, "time_unit", "ms")
    assert "every 0.01 s" in view.summary.text()

    channels = view.preview.channels
    for row, column, text in ((1, 0, "valve"), (1, 1, "%"), (2, 0, "valve")):
        channels.item(row, column).setText(text)
        user.qtbot.wait(1)
    assert "name of its own" in view.notice.text
    user.click_cell(channels, 1, 2)
    user.click_cell(channels, 2, 3)
    finish(user)
    data = user.document.session.prepared().data
    assert [c.label for c in data.inputs + data.outputs] == ["valve (%)", "y"]
    assert (data.sample_time, list(data.y[:, 0])) == (0.01, list(Y))
    assert user.window.docks["Data"].isVisible()
    user.act("Undo")
    assert user.window.start.isVisible()


def test_what_is_ambiguous_is_asked(user, tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("u;y\n" + "".join(f"{i % 2};1.{i}00\n" for i in range(1, 9)))
    view = drop(user, path)
    assert "1.100" in view.preview.text.toPlainText()
    finish(user)
    assert user.document.setup is None
    assert "not read yet" in view.notice.text
    next(b for b in view.question.buttons if b.text() == "Decimal comma").click()
    finish(user)
    assert user.document.session.recordings[1].tables[0].values[0, 1] == 1100


def test_raw_binary_is_read_as_stated(user, tmp_path):
    path = tmp_path / "adc.bin"
    np.column_stack([U, -300 * Y]).astype("<i2").tofile(path)
    view = drop(user, path)
    view.form.editors["sample_type"].set_value("int16")
    view.form.editors["channel_count"].set_value("2")
    finish(user)
    assert list(user.document.session.recordings[1].tables[0].values[:, 1]) == list(-300 * Y)


def test_a_paste_is_previewed_and_escape_drops_it(user):
    QApplication.clipboard().setText("u\t<b>y</b>\n0\t1,5\n1\t2,5\n0\t4,25\n")
    user.act("Paste data")
    user.settle()
    assert user.window.import_view.sources.current.names == ["u", "<b>y</b>"]
    user.act("Cancel running work")
    assert user.window.start.isVisible()
    user.act("Paste data")
    finish(user)
    QApplication.clipboard().clear()
    assert list(user.document.session.recordings[1].tables[0].values[:, 1]) == [1.5, 2.5, 4.25]


@pytest.mark.parametrize(("combination", "lengths"), [(None, (40, 30)), ("apart", (30,))])
def test_files_with_the_same_channels_are_experiments(user, tmp_path, combination, lengths):
    paths = [write(tmp_path / f"{n}.csv", "t (s),u,y", TIME[:n], U[:n], Y[:n]) for n in (40, 30)]
    view = drop(user, *paths)
    if combination:
        user.choose(view.combination, combination)
    user.click_cell(view.preview.channels, 2, 3)
    finish(user)
    assert user.document.session.prepared().data.lengths == lengths


def test_files_with_other_channels_are_joined(user, tmp_path):
    inputs = write(tmp_path / "in.csv", "t (s),u", TIME, U)
    view = drop(user, inputs, write(tmp_path / "out.csv", "t (s),y", TIME[::2], Y[::2]))
    user.click_cell(view.preview.channels, 1, 2)
    view.sources.setCurrentCell(1, 0)
    user.click_cell(view.preview.channels, 1, 3)
    finish(user)
    data = user.document.session.prepared().data
    assert (data.sample_time, list(data.y[:, 0])) == (1, list(Y[::2]))
    assert data.u[:-1, 0] == pytest.approx(U.reshape(-1, 2).mean(axis=1)[:-1])


def test_files_that_do_not_go_together_stay_in_the_view(user, tmp_path):
    early = write(tmp_path / "in.csv", "t (s),u", TIME, U)
    view = drop(user, early, write(tmp_path / "out.csv", "t (s),y", TIME + 100, Y))
    finish(user)
    assert "share no stretch of time" in view.notice.text
    assert user.document.setup is None


def test_a_file_with_several_tables_offers_the_choice(user, tmp_path):
    np.savez(tmp_path / "log.npz", slow=Y[:20], fast=Y)
    view = drop(user, tmp_path / "log.npz")
    wanted = next(part for part in user.bench.importer.parts if not part.ticked)
    for row in range(2):
        view.sources.setCurrentCell(row, 0)
        user.qtbot.keyClick(view.sources, Qt.Key.Key_Space)
    finish(user)
    assert user.document.session.recordings[1].tables == (wanted.table.replace(number=2),)


def test_importing_again_keeps_the_roles_and_the_first_data_set(ready):
    ready.act("Import again")
    set_option(ready, "first_data_row", "201")
    finish(ready)
    assert [len(ready.document.session.prepared(key).data) for key in (1, 2)] == [1200, 1000]
