"""The open session, its history, and what the user has picked in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from freerun.analysis.charts.colours import model_colour as model_colour
from freerun.session.document import Session
from freerun.session.setup import Setup
from freerun.session.workflow import Result
from freerun_workbench.work.models import Models

MOST_DRAWN = 12


@dataclass(frozen=True)
class Selection:
    data: int | None = None
    result: int | None = None
    unticked: frozenset[int] = frozenset()


class Document(QObject):
    changed = Signal()  # the session or the selection
    replaced = Signal()  # by another session, before `changed`

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.session = Session()
        self._saved: Session | None = self.session
        self.selection = Selection()
        self._models = Models(self.session, None)
        self.path: Path | None = None
        self.revisions: dict[Path, str] = {}  # of the files that it was read from or saved to
        self.history = QUndoStack(self)

    @property
    def modified(self) -> bool:
        return self.session is not self._saved

    @property
    def revision(self) -> str:
        return self.revisions.get(self.path.resolve(), "") if self.path else ""

    @property
    def setup(self) -> Setup | None:
        return self.session.datasets.get(self.selection.data or 0)

    @property
    def models(self) -> Models:
        if self._models.session is not self.session or self._models.data != self.selection.data:
            self._models = Models(self.session, self.selection.data)
        return self._models

    @property
    def results(self) -> dict[int, Result]:
        """Of the current data set."""
        return self.models.results

    @property
    def stale(self) -> list[int]:
        return self.models.stale

    @property
    def ticked(self) -> list[int]:
        """Those that still belong to the data as they are, best first."""
        return [key for key in self.models.ranking.order if key not in self.selection.unticked]

    @property
    def drawn(self) -> dict[int, Result]:
        """Of the ticked results, the best that a chart can hold, and the selected one."""
        ticked, selected = self.ticked, self.selection.result
        keys = ticked[:MOST_DRAWN] + [key for key in ticked[MOST_DRAWN:] if key == selected]
        return {key: self.results[key] for key in sorted(keys)}

    @property
    def can_refit_on_all_data(self) -> bool:
        """Whether the selected model has been validated on data that were held out."""
        key = self.selection.result
        if key is None or self.session.is_stale(key):
            return False
        return not self.session.results[key].scores.on_estimation_data

    def label(self, key: int) -> str:
        return self.models.labels[key]

    def edit(self, text: str, session: Session, **selection: Any) -> None:
        """Make an undoable change. Undoing it also brings back what was selected."""
        before, after = (self.session, self.selection), replace(self.selection, **selection)
        self.history.push(_Edit(text, self._return_to, before, (session, after)))

    def add_data(self, text: str, session: Session) -> None:
        """An edit that goes on to the session's newest data set."""
        self.edit(text, session, data=list(session.datasets)[-1])

    def choose(self, text: str, **choices: Any) -> None:
        """Change the current data set's `Setup`."""
        session = self.session.with_choices(self.selection.data, **choices)
        if session.datasets != self.session.datasets:
            self.edit(text, session)

    def select(self, **selection: Any) -> None:
        self._show(self.session, replace(self.selection, **selection))

    def toggle_tick(self, key: int) -> None:
        self.select(unticked=self.selection.unticked ^ {key})

    def reset(
        self, session: Session, path: Path | None, revision: str = "", *, is_saved: bool = True
    ) -> None:
        self.session, self._saved = session, session if is_saved else None
        self.revisions = {path.resolve(): revision} if path else {}
        self.path, self.selection = path, Selection()
        self.history.clear()
        self.replaced.emit()
        self.select()

    def mark_saved(self, session: Session, path: Path) -> None:
        self._saved, self.path = session, path
        self.changed.emit()

    def state(self) -> dict[str, Any]:
        return vars(self.selection) | {"unticked": tuple(sorted(self.selection.unticked))}

    def restore(self, state: dict[str, Any]) -> None:
        unticked = frozenset(map(int, state.get("unticked", ())))
        self.select(data=state.get("data"), result=state.get("result"), unticked=unticked)

    def _return_to(self, session: Session, selection: Selection) -> None:
        """Ticks are no edits, so undo leaves them as they are now."""
        self._show(session, replace(selection, unticked=self.selection.unticked))

    def _show(self, session: Session, wanted: Selection) -> None:
        data = _or_newest(wanted.data, list(session.datasets))
        keys = [key for key, result in session.results.items() if result.data == data]
        unticked = wanted.unticked.intersection(session.results)
        self.session = session
        self.selection = Selection(data, _or_newest(wanted.result, keys), unticked)
        self.changed.emit()


def _or_newest(key: int | None, keys: list[int]) -> int | None:
    return key if key in keys else max(keys, default=None)


_State = tuple[Session, Selection]


class _Edit(QUndoCommand):
    def __init__(
        self, text: str, show: Callable[[Session, Selection], None], before: _State, after: _State
    ) -> None:
        super().__init__(text)
        self._show, self._before, self._after = show, before, after

    def redo(self) -> None:
        self._show(*self._after)

    def undo(self) -> None:
        self._show(*self._before)
