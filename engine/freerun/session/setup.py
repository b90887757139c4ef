"""The user's choices about data, and what they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass

from freerun.core import Diagnostic, Value
from freerun.data.dataset import Dataset, SampleTime
from freerun.data.recording import Recording
from freerun.scoring.split import Range, Split, split
from freerun.scoring.trial import Start


class Source(Value):
    """One experiment: a table of a recording in the session."""

    kind = "source"

    recording: int
    table: int = 0


class Setup(Value):
    """A data set, as the choices that make it from raw recordings."""

    kind = "setup"

    name: str
    sources: tuple[Source, ...]
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    sample_time: SampleTime | None = None  # seconds; None takes the file's
    estimation: Range | None = None  # None is automatic
    validation: Range | None = None
    start: Start = "auto"  # of the validation run
    warm_up: int | None = None


@dataclass(frozen=True)
class Prepared:
    split: Split
    notes: tuple[Diagnostic, ...]

    @property
    def data(self) -> Dataset:
        return self.split.data


def prepare(setup: Setup, recordings: Mapping[int, Recording]) -> Prepared:
    tables = [recordings[source.recording].tables[source.table] for source in setup.sources]
    selected = [table.select(setup.inputs, setup.outputs, setup.sample_time) for table in tables]
    data = Dataset.combine([data for data, _ in selected])
    used = dict.fromkeys(source.recording for source in setup.sources)
    notes = sum((recordings[key].notes for key in used), ()) + sum((n for _, n in selected), ())
    return Prepared(split(data, setup.estimation, setup.validation), notes)
