"""Unsaved work is copied to a private folder, from which a later window can recover it."""

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from freerun.core import FreerunError
from freerun.session.snapshots import Origin, Snapshots
from freerun_workbench.work.bench import Bench

_AFTER_EDIT_MS = 2000
_DURING_STUDY_MS = 20_000  # all its runs are written each time


class Store(Snapshots):
    """One window's folder. The lock beside it, which ends with its process, keeps others away."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.lock = QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)  # age alone never frees it

    @classmethod
    def abandoned(cls, root: Path) -> Iterator["Store"]:
        """Newest first, each locked for the caller. Those with nothing to recover are removed."""
        stores = [cls(root / name) for name in {path.stem for path in root.glob("work-*")}]
        for store in sorted(stores, key=lambda store: store.written_at or 0, reverse=True):
            if store.lock.tryLock(0):
                if store.written_at:
                    yield store
                else:
                    store.close()

    def close(self) -> None:
        self.remove()
        self.lock.unlock()


class Autosaver(QObject):
    failed = Signal(str)  # once, until it has worked again

    def __init__(self, bench: Bench, root: Path, view: Callable[[], dict[str, Any]]) -> None:
        super().__init__(bench)
        self._bench, self._document, self._view = bench, bench.document, view
        self.root = root
        self.store = Store(root / f"work-{secrets.token_hex(8)}")
        self._is_failing = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.save_now)
        bench.document.changed.connect(self._follow_document)
        bench.document.replaced.connect(self._forget)
        bench.studier.changed.connect(self._follow_study)

    def save_now(self) -> None:
        self._timer.stop()
        document, live = self._document, self._bench.studier.live
        if not (document.modified or live):
            return
        if any(job.lane == "autosaving" for job in self._bench.runner.jobs):
            self._save_within(_AFTER_EDIT_MS)  # a slow disk must not build up a queue
            return
        session = document.session.with_study(live) if live else document.session
        origin = Origin(document.path, document.revision)
        try:
            self._claim()
        except FreerunError as error:
            self._report(str(error))
        else:
            work = partial(self.store.write, session.replace(view=self._view()), origin)
            self._bench.runner.submit("autosaving", "", work, self._written, self._report)

    def take_over(self, store: Store, show: Callable[[], object]) -> None:
        """Go on in the folder that was recovered, so that its work is never without a copy."""
        show()  # which empties this window's own folder, as any change of session does
        own, self.store = self.store, store
        self._tidy(own.remove, own.lock.unlock)

    def close(self) -> None:
        """Once the work is saved or given up, and the jobs have stopped."""
        self._timer.stop()
        self.store.close()

    def _claim(self) -> None:
        if not self.store.lock.isLocked():
            try:
                self.root.mkdir(0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise FreerunError(f"Could not create {self.root}: {error.strerror}.") from None
            if not self.store.lock.tryLock(0):
                raise FreerunError(f"Could not write in {self.root}.")

    def _follow_document(self) -> None:
        if self._document.modified:
            self._save_within(_AFTER_EDIT_MS)
        elif self.store.lock.isLocked() and not self._bench.studier.live:
            self._tidy(self.store.withdraw)

    def _follow_study(self) -> None:
        if self._bench.studier.live:
            self._save_within(_DURING_STUDY_MS)

    def _save_within(self, milliseconds: int) -> None:
        if not 0 <= self._timer.remainingTime() <= milliseconds:
            self._timer.start(milliseconds)

    def _forget(self) -> None:
        if self.store.lock.isLocked():
            self._tidy(self.store.remove)

    def _tidy(self, work: Callable[[], None], then: Callable[[], None] = lambda: None) -> None:
        """In its turn, behind any write that is under way."""
        self._bench.runner.submit(
            "autosaving", "", lambda _: work(), lambda _: then(), self._report
        )

    def _written(self, _: None) -> None:
        self._is_failing = False

    def _report(self, cause: str) -> None:
        if not self._is_failing:
            self._is_failing = True
            self.failed.emit(f"Autosave is not working, so save your work yourself. {cause}")
