"""A study from the command line: where it starts, where it runs and where its runs are kept."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from freerun.cli import output
from freerun.cli.keeping import Keeper
from freerun.core import Progress
from freerun.session.document import Session
from freerun.session.study_files import read_study
from freerun.studies import runner
from freerun.studies.results import Results, Tally


@dataclass(frozen=True)
class Job:
    tally: Tally
    path: Path | None

    @classmethod
    def of(
        cls,
        source: str | None,
        path: Path | None,
        stored: int | None,
        runs: int | None,
        seed: int | None,
    ) -> Self:
        """A session that has the same study, but for the number of runs, supplies its runs."""
        work = Session.open(path) if path and (path.exists() or stored) else Session()
        if source is None:
            results = work.study(stored)
            wanted = results.study
        else:
            wanted = read_study(source)
            wanted = wanted if seed is None else wanted.replace(seed=seed)
            key = work.study_key(wanted)
            results = work.study(key) if key else Results.empty(wanted)
        wanted = wanted if runs is None else wanted.replace(runs=runs)
        return cls(Tally(results.extended(wanted.runs)), path)

    def run(self, workers: int | None, scheduler: str | None) -> None:
        pool = runner.cluster(scheduler) if scheduler else runner.workers(workers)
        before = self.tally.results()
        if self.path and not self.path.exists():
            Session().save(self.path)  # a path that cannot be written must not cost the runs
        try:
            with (
                contextlib.suppress(KeyboardInterrupt),
                pool as executor,
                output.progress_bar() as bar,
            ):
                self.tally.run(bar, None if workers == 1 else executor)
        finally:
            if self.path and (results := self.tally.results()) is not before:
                # Read again, since other commands may have added to it meanwhile.
                Keeper(self.path).save(Session.open(self.path).with_study(results), Progress())
