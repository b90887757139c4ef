"""The few questions that need a dialog: which file, which name, and whether to save."""

from collections.abc import Callable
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
        self._document, self._files = bench.document, bench.files

    def choose_files(self, title: str) -> list[Path]:
        folder, kinds = str(self._folder()), f"All files (*);;{_SESSIONS}"
        names, _ = QFileDialog.getOpenFileNames(self._parent, title, folder, kinds)
        return [Path(name) for name in names]

    def save(self, then: Then | None = None) -> None:
        commit_typing()
        if self._document.path is None:
            self.save_as(then)
        else:
            self._files.save(self._document.path, self._view(), then)

    def save_as(self, then: Then | None = None) -> None:
        commit_typing()
        self.ask_where(
            "Save session",
            self.suggestion(),
            _SESSIONS,
            lambda path: self._files.save(path, self._view(), then),
        )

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
        if not self._document.modified:
            then()
            return
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        question = "This session has changes that are not saved. Save them?"
        box = QMessageBox(QMessageBox.Icon.Question, "Freerun", question, buttons, self._parent)
        box.setDefaultButton(_Button.Save)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def answered(answer: int) -> None:
            if answer == _Button.Save:
                # A fit may land while the file is written, so it is checked again.
                self.save(lambda: self.before_losing_work(then))
            elif answer == _Button.Discard:
                then()

        box.finished.connect(answered)
        box.open()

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
