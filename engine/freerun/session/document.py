from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from freerun.analysis.validation import Validation
from freerun.core import FreerunError, Progress, Value
from freerun.data.dataset import ChannelKey, Dataset
from freerun.data.health import Finding, Remedy
from freerun.data.preparation import Step
from freerun.data.recording import Recording, listed
from freerun.methods.base import Fit, Method
from freerun.registry import METHODS  # noqa: F401 (a stored method's kind must be known)
from freerun.search.options import OrderOptions
from freerun.search.orders import Orders
from freerun.session import storage
from freerun.session.editing import with_steps
from freerun.session.health import health
from freerun.session.ranking import Ranking, rank
from freerun.session.searching import Search, same_signals, search
from freerun.session.setup import Prepared, Setup, Source, prepare
from freerun.session.workflow import Result, identify, with_refits
from freerun.studies.refits import RUNS
from freerun.studies.results import Results
from freerun.studies.study import Study

Item = TypeVar("Item")


class Session(Value):
    """All the work on some recordings. It never changes: each `with_` method returns a new one.

    Recordings, data sets and results have keys from 1. Where a key is optional, the default is
    the newest.
    """

    kind = "session"

    recordings: dict[int, Recording] = {}  # noqa: RUF012 (pydantic copies defaults)
    datasets: dict[int, Setup] = {}  # noqa: RUF012
    results: dict[int, Result] = {}  # noqa: RUF012
    searches: dict[int, Search] = {}  # noqa: RUF012 (the latest for each data set, by its key)
    studies: dict[int, Results] = {}  # noqa: RUF012
    view: dict[str, Any] = {}  # noqa: RUF012 (the window's state: scalars, tuples, dicts, values)

    @classmethod
    def open(cls, path: str | PathLike[str], progress: Progress | None = None) -> Self:
        return storage.load(Path(path), cls, progress or Progress())

    def save(
        self,
        path: str | PathLike[str],
        progress: Progress | None = None,
        *,
        revision: str | None = None,
    ) -> str:
        """Write the file whole or not at all. Only a session is ever replaced.

        Returns the file's revision. Given one, it refuses a file that has been changed since.
        """
        return storage.save(self, Path(path), progress or Progress(), revision)

    @property
    def fits(self) -> list[Fit]:
        return [result.fit for result in self.results.values()]

    def result(self, key: int | None = None) -> Result:
        return self.results[_key(self.results, key, "result")]

    def prepared(self, key: int | None = None) -> Prepared:
        """A data set's signals and ranges."""
        return prepare(self.datasets[_key(self.datasets, key, "data set")], self.recordings)

    def validation(self, key: int | None = None) -> Validation:
        """A result's curves. They are simulated again; nothing is refitted."""
        result = self.result(key)
        return result.validation(prepare(result.setup, self.recordings))

    def is_stale(self, key: int) -> bool:
        """Whether the data set has changed since this result was fitted."""
        result = self.result(key)
        return self.datasets[result.data].replace(name=result.setup.name) != result.setup

    def ranking(self, key: int | None = None) -> Ranking:
        """Of the results on one data set that are not stale."""
        key = _key(self.datasets, key, "data set")
        return rank(
            {k: r for k, r in self.results.items() if r.data == key and not self.is_stale(k)}
        )

    def with_data(
        self,
        data: Recording | Dataset | Sequence[Recording],
        inputs: Sequence[ChannelKey] = (),
        outputs: Sequence[ChannelKey] = (),
        *,
        table: str | int | None = None,
        join: bool = False,
        **choices: Any,
    ) -> Self:
        """Add a data set. `choices` are a `Setup`'s, such as `steps` or `estimation`.

        Several recordings are its experiments or, with `join`, the channels of one experiment.
        """
        inputs, outputs = listed(inputs), listed(outputs)
        keys = [*inputs, *outputs]
        if isinstance(data, Dataset):
            recording = Recording.from_dataset(data, "data")
            tables = [(recording, index) for index in range(len(recording.tables))]
        else:
            given = [data] if isinstance(data, Recording) else data
            groups = [[(each, i) for i in each.tables_for(table, keys)] for each in given]
            join = join or (len(groups) == 1 and len(groups[0]) > 1)
            tables = [entry for group in groups for entry in (group if join else group[:1])]
        recordings, sources = self.recordings, []
        for recording, index in tables:
            recordings, key = _including(recordings, recording)
            sources.append(Source(recording=key, table=index))
        if join:
            sources = [sources[0].replace(beside=tuple(sources[1:]))]
        choices.setdefault("name", tables[0][0].name)
        setup = Setup(sources=tuple(sources), **choices).with_roles(inputs, outputs, recordings)
        return self.replace(recordings=recordings).with_setup(setup)

    def with_setup(self, setup: Setup) -> Self:
        """Add a data set on recordings that the session has."""
        datasets, key = _including(self.datasets, setup)
        # Moved to the end, so that it is the newest even if the session had it already.
        return self.replace(datasets=_without(datasets, key) | {key: setup})

    def with_steps(self, steps: Sequence[Step], key: int | None = None) -> Self:
        """Set a data set's preparation. Roles follow renames, and ranges keep their times."""
        key = _key(self.datasets, key, "data set")
        setup = with_steps(self.datasets[key], tuple(steps), self.recordings)
        return self.replace(datasets=self.datasets | {key: setup})

    def health(self, key: int | None = None, progress: Progress | None = None) -> list[Finding]:
        """What is wrong with a data set as it is prepared now."""
        setup = self.datasets[_key(self.datasets, key, "data set")]
        return health(setup, self.recordings, self.prepared(key), progress)

    def with_remedy(self, remedy: Remedy, key: int | None = None) -> Self:
        """Apply what a remedy does to the data. One that names a method is for the next fit."""
        setup = self.datasets[_key(self.datasets, key, "data set")]
        if remedy.step is not None:
            steps = (remedy.step, *setup.steps) if remedy.first else (*setup.steps, remedy.step)
            return self.with_steps(steps, key)
        kept = {
            side: tuple(name for name in getattr(setup, side) if name != remedy.leave_out)
            for side in ("inputs", "outputs")
        }
        return self.with_choices(key, **kept)

    def with_choices(self, key: int | None = None, **choices: Any) -> Self:
        """Change a data set's `Setup`, which leaves its results stale."""
        key = _key(self.datasets, key, "data set")
        return self.replace(datasets=self.datasets | {key: self.datasets[key].replace(**choices)})

    def identify(
        self, method: Method, key: int | None = None, progress: Progress | None = None
    ) -> Result:
        """Fit and score a method on a data set, without adding the result."""
        key = _key(self.datasets, key, "data set")
        return identify(key, self.datasets[key], self.recordings, method, progress or Progress())

    def with_fit(
        self, method: Method, key: int | None = None, progress: Progress | None = None
    ) -> Self:
        return self.with_result(self.identify(method, key, progress))

    def with_result(self, result: Result, key: int | None = None) -> Self:
        """Add a result, or put it in the place of the one with this key."""
        if result.data not in self.datasets:
            raise FreerunError("This result's data set is no longer in the session.")
        return self.replace(results=self.results | {key or _next_key(self.results): result})

    def with_refits(
        self,
        key: int | None = None,
        *,
        runs: int = RUNS,
        seed: int = 0,
        progress: Progress | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Add to a result the scatter of its refits to re-simulated data."""
        key, progress = _key(self.results, key, "result"), progress or Progress()
        result = with_refits(
            self.results[key], self.recordings, progress, runs=runs, seed=seed, executor=executor
        )
        return self.with_result(result, key)

    def search(
        self, options: OrderOptions, key: int | None = None, progress: Progress | None = None
    ) -> Search:
        """Search the orders on a data set's estimation range, without adding the outcome."""
        key = _key(self.datasets, key, "data set")
        return search(key, self.datasets[key], self.recordings, options, progress or Progress())

    def with_search(self, search: Search) -> Self:
        """It takes the place of its data set's earlier one."""
        _key(self.datasets, search.data, "data set")
        return self.replace(searches=self.searches | {search.data: search})

    def with_orders(
        self, key: int | None = None, progress: Progress | None = None, **options: Any
    ) -> Self:
        return self.with_search(self.search(OrderOptions(**options), key, progress))

    def orders(self, key: int | None = None) -> Orders | None:
        """What a data set's order search found, unless the data have changed since."""
        key = _key(self.datasets, key, "data set")
        found = self.searches.get(key)
        return found.orders if found and same_signals(found.setup, self.datasets[key]) else None

    def study(self, key: int | None = None) -> Results:
        return self.studies[_key(self.studies, key, "study")]

    def study_key(self, study: Study) -> int | None:
        """Where the session has runs of this study."""
        return next((k for k, kept in self.studies.items() if kept.study.is_like(study)), None)

    def with_study(self, results: Results) -> Self:
        """Add a study's results. They take the place of fewer runs of the same study."""
        key = self.study_key(results.study)
        if key and len(self.studies[key].table) > len(results.table):
            return self
        return self.replace(studies=self.studies | {key or _next_key(self.studies): results})

    def without_study(self, key: int) -> Self:
        return self.replace(studies=_without(self.studies, key))

    def without_result(self, key: int) -> Self:
        return self.replace(results=_without(self.results, key))

    def without_data(self, key: int) -> Self:
        """Drop a data set with its results, and the recordings that nothing else uses."""
        datasets = _without(self.datasets, key)
        results = {k: result for k, result in self.results.items() if result.data != key}
        setups = [*datasets.values(), *(result.setup for result in results.values())]
        used = {key for setup in setups for key in setup.recordings}
        recordings = {k: recording for k, recording in self.recordings.items() if k in used}
        searches = _without(self.searches, key)
        return self.replace(
            recordings=recordings, datasets=datasets, results=results, searches=searches
        )

    def __repr__(self) -> str:
        return f"<Session: {len(self.datasets)} data set(s), {len(self.results)} result(s)>"

    __str__ = __repr__


def _key(items: Mapping[int, object], key: int | None, what: str) -> int:
    if key is None and items:
        return list(items)[-1]
    if key is None or key not in items:
        raise FreerunError(f"The session has no {what}{f' {key}' if key else ' yet'}.")
    return key


def _next_key(items: Mapping[int, object]) -> int:
    return max(items, default=0) + 1


def _including(items: dict[int, Item], item: Item) -> tuple[dict[int, Item], int]:
    key = next((key for key, other in items.items() if other == item), _next_key(items))
    return items | {key: item}, key


def _without(items: dict[int, Item], key: int) -> dict[int, Item]:
    return {other: item for other, item in items.items() if other != key}
