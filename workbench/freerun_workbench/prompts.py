"""The few questions that need a dialog: which file, which name, and whether to save."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from freerun_workbench.forms.editors import commit_typing
from freerun_workbench.work.bench import Bench
from freerun_workbench.work.datasets import recordings_of

_SESSIONS = "Freerun sessions (*.h5)"
_Button = QMessageBox.StandardButton
Then = Callable[[], object]


class Prompts:
    def __init__(self, parent: QWidget, bench: Bench, view: Callable[[], dict[str, Any]]) -> None:
        self._parent, self._view = parent, view
        self._bench, self._document, self._files = bench, bench.document, bench.files
        self._then: Then | None = None  # what follows the latest save

    def choose_files(self, title: str) -> list[Path]:
        folder, kinds = str(self._folder()), f"All files (*);;{_SESSIONS}"
        names, _ = QFileDialog.getOpenFileNames(self._parent, title, folder, kinds)
        return [Path(name) for name in names]

    def save(self, then: Then | None = None) -> None:
        if self._document.path is None:
            self.save_as(then)
        else:
            self._save_to(self._document.path, then)

    def save_as(self, then: Then | None = None) -> None:
        commit_typing()
        save = partial(self._save_to, then=then)
        self.ask_where("Save session", self.suggestion(), _SESSIONS, save)

    def settle_clash(self, message: str, replace: Then) -> None:
        """The session's file holds work that a save would wipe out."""
        box = self._box(message, _Button.Cancel, QMessageBox.Icon.Warning)
        box.setInformativeText("Save under another name to keep both versions.")
        keep = box.addButton("Save as…", QMessageBox.ButtonRole.AcceptRole)
        keep.clicked.connect(lambda: self.save_as(self._then))
        wipe = box.addButton("Replace it", QMessageBox.ButtonRole.DestructiveRole)
        wipe.clicked.connect(lambda: replace())
        box.setDefaultButton(keep)
        box.open()

    def confirm(self, question: str, verb: str, then: Then) -> None:
        box = self._box(question, _Button.Cancel)
        box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
        box.setDefaultButton(_Button.Cancel)
        box.open()

    def ask_where(
        self, title: str, suggestion: Path, kinds: str, then: Callable[[Path], object]
    ) -> None:
        dialog = QFileDialog(self._parent, title, str(suggestion), kinds)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The dialog adds the suffix itself, so that it asks before replacing the real target.
        dialog.setDefaultSuffix(suggestion.suffix.lstrip("."))
        _open(dialog, then)

    def ask_which(self, title: str, kinds: str, then: Callable[[Path], object]) -> None:
        dialog = QFileDialog(self._parent, title, str(self._folder()), kinds)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        _open(dialog, then)

    def rename_data(self) -> None:
        if setup := self._document.setup:
            name, accepted = QInputDialog.getText(self._parent, "Rename", "Name", text=setup.name)
            if accepted and name.strip():
                self._document.choose("rename", name=name.strip())

    def before_losing_work(self, then: Then) -> None:
        """Go on at once if all is saved, and otherwise once the user has saved or let it go."""
        commit_typing()
        self._bench.studier.keep()
        jobs = (job for job in self._bench.runner.jobs if job.lane in ("fitting", "studying"))
        running = next((f"Still running: {job.title}." for job in jobs if job.title), "")
        if self._document.modified:
            self._offer_to_save(then, running and f"{running} It will be stopped.")
        elif running:
            self.confirm(f"{running} Stop it?", "Stop it", partial(self._stop_running, then))
        else:
            then()

    def _stop_running(self, then: Then) -> None:
        """Something may have landed while the question was open."""
        self._bench.studier.stop()
        self._once_saved(then)

    def _once_saved(self, then: Then) -> None:
        if self._document.modified:
            self._offer_to_save(then)
        else:
            then()

    def _offer_to_save(self, then: Then, remark: str = "") -> None:
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        box = self._box("This session has changes that are not saved. Save them?", buttons)
        box.setInformativeText(remark)
        box.setDefaultButton(_Button.Save)

        def answered(answer: int) -> None:
            if answer == _Button.Save:
                self._bench.studier.stop()
                # A fit may land while the file is written, so it is checked again.
                self.save(partial(self._once_saved, then))
            elif answer == _Button.Discard:
                then()

        box.finished.connect(answered)
        box.open()

    def _box(
        self, text: str, buttons: _Button, icon: QMessageBox.Icon = QMessageBox.Icon.Question
    ) -> QMessageBox:
        box = QMessageBox(icon, "Freerun", text, buttons, self._parent)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return box

    def _save_to(self, path: Path, then: Then | None) -> None:
        commit_typing()
        self._bench.studier.keep()
        self._then = then
        self._files.save(path, self._view(), then)

    def _folder(self) -> Path:
        recent = self._files.recent
        return recent[0].parent if recent else Path.cwd()

    def suggestion(self) -> Path:
        """For the session's file."""
        document = self._document
        source = recordings_of(document.session, document.setup)[0].source if document.setup else ""
        return document.path or self._folder() / f"{Path(source).stem or 'session'}.h5"


def _open(dialog: QFileDialog, then: Callable[[Path], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.open()
