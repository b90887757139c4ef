"""No crash, clash, quit or fault costs work."""

import logging
import shutil
import stat
import sys

from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox
from shiboken6 import Shiboken

import freerun as fr
from freerun.studies import runner
from freerun_workbench.safety import guard
from freerun_workbench.safety.fault_dialog import FaultDialog
from random_walk import Walker


def autosave(user):
    user.settle()
    user.window.autosaver.save_now()
    user.settle()
    return user.window.autosaver.store.folder


def leave_as_if_crashed(user):
    """A copy of its folder, which no process has locked."""
    folder = autosave(user)
    return shutil.copytree(folder, folder.with_name("work-crashed"))


def question(user):
    (box,) = (box for box in user.window.findChildren(QMessageBox) if box.isVisible())
    return f"{box.text()} {box.informativeText()}"


def test_autosave_follows_an_edit_and_ends_with_the_need_for_it(ready, tmp_path):
    store = ready.window.autosaver.store
    ready.qtbot.waitUntil(lambda: store.written_at is not None)
    if sys.platform != "win32":
        assert stat.S_IMODE(store.folder.stat().st_mode) == 0o700
    ready.bench.files.save(tmp_path / "work.h5", {})
    ready.settle()
    assert store.written_at is None
    assert ready.window.close()
    assert not list(store.folder.parent.iterdir())


def test_work_is_offered_to_one_window_only_and_comes_back_whole(launch, ready, tmp_path):
    ready.bench.files.save(tmp_path / "work.h5", {})
    ready.settle()
    ready.fit("arx")
    ready.settle()
    ready.view("Poles")
    left = leave_as_if_crashed(ready)
    second, third = launch(), launch()
    second.settle()
    third.settle()
    assert "work.h5, 1 model" in second.window.recovery.text
    assert not third.window.recovery.isVisible()
    second.window.recovery.recover_button.click()
    second.settle()
    assert second.document.session.replace(view={}) == ready.document.session
    assert second.window.view_state() == ready.window.view_state()
    assert second.window.isWindowModified()
    assert not second.window.recovery.isVisible()
    assert (left / "index.h5").exists()  # in case of another crash
    second.act("Save")
    second.settle()
    assert len(fr.Session.open(tmp_path / "work.h5").results) == 1
    assert second.window.close()
    assert not left.exists()


def test_an_offer_stands_until_it_is_deleted_even_if_it_is_damaged(launch, ready):
    left = leave_as_if_crashed(ready)
    next(path for path in left.iterdir() if path.name != "index.h5").write_text("torn")
    later = launch()
    later.settle()
    later.window.recovery.recover_button.click()
    later.settle()
    assert "cannot be read" in later.window.recovery.text
    assert later.window.close()
    again = launch()
    again.window.recovery.delete_button.click()
    again.answer("Delete")
    assert not left.exists()


def test_autosave_that_cannot_write_says_so(ready, tmp_path):
    (tmp_path / "recovery").write_text("a file in the way")
    autosave(ready)
    assert ready.window.notice.text.startswith("Autosave is not working")


def test_a_file_that_changed_elsewhere_is_not_replaced_unasked(ready, tmp_path):
    path = tmp_path / "work.h5"
    for _ in range(2):  # its own saves, even in a queue, are no clash
        ready.bench.files.save(path, {})
    ready.settle()
    assert not ready.window.findChild(QMessageBox)
    theirs = fr.Session.open(path).with_fit(fr.ARX())
    theirs.save(path)
    ready.document.choose("rename", name="mine")
    assert not ready.window.close()
    ready.answer("Save")
    ready.settle()
    assert "has changed work.h5" in question(ready)
    ready.answer("Cancel")
    assert fr.Session.open(path) == theirs
    ready.act("Save")
    ready.settle()
    ready.answer("Replace it")
    ready.settle()
    assert fr.Session.open(path).datasets[1].name == "mine"

    theirs.save(path)
    ready.document.choose("rename", name="mine again")
    assert not ready.window.close()
    ready.answer("Save")
    ready.settle()
    ready.answer("Save as…")
    dialog = ready.window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "mine.h5"))
    dialog.reject()
    ready.qtbot.waitUntil(ready.window.isHidden)
    assert fr.Session.open(path) == theirs
    assert fr.Session.open(tmp_path / "mine.h5").datasets[1].name == "mine again"


def test_a_quit_in_mid_fit_asks_first(ready, tmp_path):
    ready.bench.files.save(tmp_path / "work.h5", {})
    ready.settle()
    gate = ready.hold("fitting")
    ready.fit("arx")
    assert not ready.window.close()
    assert "Still running" in question(ready)
    gate.set()
    ready.settle()
    ready.answer("Stop it")
    assert "not saved" in question(ready)  # the fit landed meanwhile
    ready.answer("Save")
    ready.qtbot.waitUntil(ready.window.isHidden)
    assert len(fr.Session.open(tmp_path / "work.h5").results) == 1


def test_the_runs_of_a_study_are_autosaved_while_it_runs(user, monkeypatch):
    monkeypatch.setattr(runner, "_WORTH_WORKERS", float("inf"))
    studier, autosaver = user.bench.studier, user.window.autosaver
    studier.start(fr.Study(estimators=[fr.ARX()], runs=100_000))
    user.qtbot.waitUntil(lambda: len(studier.live.table) > 0, timeout=60_000)
    autosaver.save_now()
    user.qtbot.waitUntil(lambda: autosaver.store.written_at is not None, timeout=60_000)
    assert autosaver.store.summary() == "Untitled, 1 study"


def test_work_can_be_saved_from_the_dialog_of_a_fault(ready, tmp_path, monkeypatch):
    path = tmp_path / "work.h5"
    ready.bench.files.save(path, {})
    ready.settle()
    ready.document.choose("rename", name="kept")
    dialog = FaultDialog(ready.window, ready.window.prompts.save, tmp_path / "run.log")
    monkeypatch.setattr(logging.getLogger(), "handlers", [dialog.handler])
    monkeypatch.setattr(ready.window.tabs, "state", lambda: {}["a view is broken"])
    ready.bench.runner.submit("files", "", lambda _: 1 / 0, print, lambda _: None)
    ready.qtbot.waitUntil(dialog.isVisible)
    dialog.copy_button.click()
    assert all(w in QApplication.clipboard().text() for w in ("ZeroDivision", "run.log", "Qt 6"))
    dialog.save_button.click()
    ready.settle()
    assert fr.Session.open(path).datasets[1].name == "kept"


def test_the_guard_knows_each_method_of_ours_that_hides_one_of_qts(user):
    unguarded = {
        name
        for owner in guard._descendants(Shiboken.Object)
        if owner.__module__.startswith("freerun_workbench") and ".help." not in owner.__module__
        for name, method in vars(owner).items()
        if type(method).__name__ == "function" and not hasattr(method, "is_guarded")
        if any(hasattr(base, name) for base in owner.__mro__ if "PySide6" in base.__module__)
    }
    not_virtual = {"__init__", "refresh"}
    assert unguarded <= not_virtual


def test_a_short_random_walk_raises_nothing(user, tmp_path):
    user.open_example()
    user.bench.studier.workers = 1
    (tmp_path / "walk").mkdir()
    walker = Walker(user.window, tmp_path / "walk", seed=1, patience=0.2)
    del walker.moves[walker.tour]
    walker.walk(80)
    assert len(walker.trail) > 60
    assert not walker.faults, walker.faults[0]
