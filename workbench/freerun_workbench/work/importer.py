"""The import that is being put together, and the reading that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from freerun.core import FreerunError
from freerun.readers import ReadOptions
from freerun_workbench.work.draft import (
    Combination,
    File,
    Outcome,
    Part,
    Plan,
    attempt,
    usual_combination,
)
from freerun_workbench.work.files import Files
from freerun_workbench.work.jobs import Job, JobRunner


class Importer(QObject):
    """Each file's first rows are read at once and all of it next, so that Import rarely waits."""

    changed = Signal()
    refused = Signal(str)
    asked = Signal(object)  # the file that holds up the import

    def __init__(self, files: Files, runner: JobRunner) -> None:
        super().__init__(files)
        self._files, self._runner = files, runner
        self.files: list[File] = []
        self._combination: Combination | None = None
        self._jobs: dict[File, list[Job | None]] = {}
        self._finishing: Job | None = None
        files.held_back.connect(self.add)

    @property
    def parts(self) -> list[Part]:
        return [part for file in self.files for part in file.parts]

    @property
    def ticked(self) -> list[Part]:
        return [part for part in self.parts if part.ticked]

    @property
    def combination(self) -> Combination:
        return self._combination or usual_combination(self.ticked)

    def is_reading(self, file: File) -> bool:
        return any(job in self._runner.jobs for job in self._jobs.get(file, ()))

    def add(self, files: Sequence[File]) -> None:
        known = [file.origin for file in self.files]
        new = {file.origin: file for file in files if file.origin not in known}.values()
        self.files += new
        self._read([file for file in new if not file.settled])

    def set_options(self, file: File, options: ReadOptions, *, for_alike: bool) -> None:
        """`for_alike` also sets them for the files that take the same options."""
        kind = file.outcome and file.outcome.applicable
        alike = (f for f in self.files if for_alike and f.outcome and f.outcome.applicable == kind)
        files = [each for each in dict.fromkeys([file, *alike]) if each.options != options]
        for each in files:
            each.options = options
        self._read(files)

    def toggle(self, part: Part) -> None:
        part.file.ticks[part.index] = not part.ticked
        self._edited()

    def combine(self, combination: Combination) -> None:
        self._combination = combination
        self._edited()

    def relabel(self, part: Part, channel: int, **changes: Any) -> None:
        """Unless the tables are joined, their channels of the same name change too."""
        name, label = part.names[channel], replace(part.labels[channel], **changes)
        others = [other.name for i, other in enumerate(part.labels) if i != channel]
        if not label.name or label.name in others:
            raise FreerunError("Each channel needs a name of its own.")
        for each in [part] if self.combination == "channels" else self.parts:
            if name in each.names:
                own = each.labels[each.names.index(name)]
                each.file.labels[each.index, name] = replace(own, **changes)
        self._edited()

    def finish(self) -> None:
        """Add the ticked tables to the session, as soon as they are read."""
        files = list(dict.fromkeys(part.file for part in self.ticked))
        self._read([file for file in files if not (file.settled or self.is_reading(file))])
        # Jobs of a lane land in order, so this one lands after the reading.
        self._runner.cancel(self._finishing)
        self._finishing = self._runner.submit(
            "files", "Importing", lambda _: None, self._check, self.refused.emit
        )

    def close(self) -> None:
        self._runner.cancel(*(job for jobs in self._jobs.values() for job in jobs))
        self.files, self._jobs, self._combination = [], {}, None
        self._edited()

    def _read(self, files: list[File]) -> None:
        for file in files:
            self._runner.cancel(*self._jobs.get(file, ()))
            file.settled, self._jobs[file] = False, []
        for whole in (False, True):
            for file in files:
                job = self._runner.submit(
                    "files" if whole else "drawing",
                    f"Reading {file.origin.name}" * whole,
                    partial(attempt, file.origin, file.options, whole),
                    partial(self._arrived, file),
                    self.refused.emit,
                )
                self._jobs[file].append(job)
        self._edited()

    def _arrived(self, file: File, outcome: Outcome) -> None:
        # What stops the first rows from being read, the rest of the file may settle.
        if not file.settled and (outcome.whole or outcome.preview):
            file.outcome, file.settled = outcome, outcome.whole
            self.changed.emit()

    def _check(self, _: None) -> None:
        parts = self.ticked
        if unread := [part.file for part in parts if not (part.table and part.file.settled)]:
            self.asked.emit(unread[0])
            return
        groups = [[part] for part in parts] if self.combination == "apart" else [parts]
        try:
            if not parts:
                raise FreerunError("Tick at least one table to import.")
            plans = [Plan.of(group, self.combination == "channels") for group in groups]
        except FreerunError as error:
            self.refused.emit(str(error))
        else:
            paths = [part.file.origin for part in parts if isinstance(part.file.origin, Path)]
            self._finishing = self._files.add(plans, paths, self.close, self.refused.emit)

    def _edited(self) -> None:
        """Whoever changes something after pressing Import wants to see the result first."""
        self._runner.cancel(self._finishing)
        self.changed.emit()
