"""The offer to recover the work of a window that did not close properly."""

import time
from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from freerun.session.document import Session
from freerun.session.snapshots import Origin
from freerun_workbench.prompts import Prompts
from freerun_workbench.safety.autosave import Autosaver, Store
from freerun_workbench.widgets.notice import Notice
from freerun_workbench.work.jobs import JobRunner


class RecoveryOffer(Notice):
    """One session at a time. One that is neither recovered nor deleted is offered again."""

    def __init__(
        self,
        runner: JobRunner,
        autosaver: Autosaver,
        prompts: Prompts,
        show: Callable[[Session, Origin], object],
    ) -> None:
        buttons = [QPushButton(title) for title in ("Recover", "Delete…", "Later")]
        super().__init__(*buttons)
        self.recover_button, self.delete_button, self.later_button = buttons
        self._runner, self._autosaver, self._prompts, self._show = runner, autosaver, prompts, show
        self._waiting = Store.abandoned(autosaver.root)
        self._store: Store | None = None
        self.recover_button.setProperty("primary", True)
        self.recover_button.clicked.connect(self._recover)
        self.delete_button.clicked.connect(self._ask_to_delete)
        self.later_button.clicked.connect(self.offer_next)

    def offer_next(self) -> None:
        self.withdraw()
        self._store = store = next(self._waiting, None)
        if store:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(store.written_at))
            opening = f"Freerun stopped with unsaved work, as of {when}"
            self._runner.submit(
                "autosaving",
                "",
                lambda _: store.summary(),
                lambda summary: self.say(f"{opening}: {summary}.", "note"),
                self._explain,
            )

    def withdraw(self) -> None:
        """Leave what is on offer to another window."""
        self.clear()
        if self._store:
            self._store.lock.unlock()
        self._store = None

    def _recover(self) -> None:
        if (store := self._store) is None:
            return

        def show(session: Session, origin: Origin) -> None:
            if store is self._store:
                self._store = None
                self._autosaver.take_over(store, lambda: self._show(session, origin))
                self.offer_next()

        def read(found: tuple[Session, Origin]) -> None:
            if store is self._store:
                self._prompts.before_losing_work(lambda: show(*found))

        self._runner.submit("autosaving", "Recovering", store.read, read, self._explain)

    def _ask_to_delete(self) -> None:
        self._prompts.confirm("Delete this unsaved work for good?", "Delete", self._delete)

    def _delete(self) -> None:
        if self._store:
            self._store.close()
        self.offer_next()

    def _explain(self, cause: str) -> None:
        if self._store:
            self.say(f"The unsaved work in {self._store.folder} cannot be read. {cause}")
