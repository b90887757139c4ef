"""An import in the making: files, how each is read, and what their channels are to be."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from freerun.core import FreerunError, Progress
from freerun.data.dataset import Channel
from freerun.data.recording import Recording, Table, joined_channels
from freerun.readers import Pasted, Preview, ReadOptions, applicable_options, first_lines, preview
from freerun.readers.catalogue import RAW, TEXT
from freerun.session.document import Session
from freerun.session.setup import raw_experiments, run_setup
from freerun_workbench.work.datasets import unused_name

Origin = Path | Pasted
Role = Literal["", "in", "out"]
Combination = Literal["experiments", "channels", "apart"]


@dataclass(frozen=True)
class Outcome:
    """Of one attempt to read a file."""

    lines: list[str]  # the top of a text file
    applicable: tuple[str, ...]
    preview: Preview | None = None
    problem: FreerunError | None = None
    whole: bool = False


def attempt(origin: Origin, options: ReadOptions, whole: bool, progress: Progress) -> Outcome:
    lines = first_lines(origin, options)
    try:
        found = preview(origin, options, progress, whole=whole)
    except FreerunError as error:
        return Outcome(lines, _worth_trying(origin, bool(lines)), None, error, whole)
    return Outcome(lines, found.applicable, found, None, whole)


def _worth_trying(origin: Origin, is_text: bool) -> tuple[str, ...]:
    try:
        names = applicable_options(origin)
    except FreerunError:
        return ()
    if "sample_type" not in names:
        return names
    return (*TEXT.options, "sample_type") if is_text else ("encoding", *RAW.options)


def roles_of(inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Role]:
    roles: dict[str, Role] = dict.fromkeys(inputs, "in")
    roles.update(dict.fromkeys(outputs, "out"))
    return roles


@dataclass(frozen=True)
class Label:
    name: str
    unit: str
    role: Role


@dataclass(eq=False)
class File:
    origin: Origin
    options: ReadOptions = field(default_factory=ReadOptions)
    outcome: Outcome | None = None  # it stays on show while the file is read again
    settled: bool = False  # the outcome is of the whole file, with the present options
    ticks: dict[int, bool] = field(default_factory=dict)  # by table, where the user has chosen
    labels: dict[tuple[int, str], Label] = field(default_factory=dict)  # likewise, by file's name
    roles: dict[str, Role] = field(default_factory=dict)  # to start with, by name

    @property
    def recording(self) -> Recording | None:
        return self.outcome.preview.recording if self.outcome and self.outcome.preview else None

    @property
    def parts(self) -> list["Part"]:
        """A file that is not read yet stands for itself, as one part with no table."""
        return [Part(self, i) for i in range(len(self.recording.tables) if self.recording else 1)]


@dataclass(frozen=True)
class Part:
    """One table of one file."""

    file: File
    index: int

    @property
    def table(self) -> Table | None:
        return self.file.recording.tables[self.index] if self.file.recording else None

    @property
    def title(self) -> str:
        if self.table is None or len(self.file.parts) == 1:
            return self.file.origin.name
        return f"{self.file.origin.name}: {self.table.name or f'table {self.index + 1}'}"

    @property
    def ticked(self) -> bool:
        """At first a file's first table, and those in which the file itself marks outputs."""
        usual = self.index == 0 or bool(self.table and self.table.outputs)
        return self.file.ticks.get(self.index, usual)

    @property
    def names(self) -> list[str]:
        """As the file has them."""
        return [channel.name for channel in self.table.channels] if self.table else []

    @property
    def labels(self) -> list[Label]:
        if (table := self.table) is None:
            return []
        roles = self.file.roles or roles_of(table.inputs, table.outputs)
        return [
            self.file.labels.get((self.index, c.name), Label(c.name, c.unit, roles.get(c.name, "")))
            for c in table.channels
        ]

    def recording(self) -> Recording:
        """With this table alone, under its new labels."""
        assert self.file.recording is not None
        alone = self.file.recording.only(self.index + 1).replace(name=self.title)
        return alone.relabelled(0, [Channel(name=x.name, unit=x.unit) for x in self.labels])


@dataclass(frozen=True)
class Plan:
    """One data set to add."""

    recordings: list[Recording]
    inputs: list[str]
    outputs: list[str]
    join: bool = False

    @classmethod
    def of(cls, parts: list[Part], join: bool) -> "Plan":
        recordings = [part.recording() for part in parts]
        count = len(parts) if join else 1  # experiments have the channels of the first
        channels = joined_channels([each.tables[0] for each in recordings[:count]])
        labels = [label for part in parts[:count] for label in part.labels]
        pairs = list(zip(channels, labels, strict=True))
        inputs, outputs = ([c.name for c, x in pairs if x.role == role] for role in ("in", "out"))
        return cls(recordings, inputs, outputs, join)

    def added_to(self, session: Session) -> Session:
        first, more = self.recordings[0].name, len(self.recordings) - 1
        name = unused_name(session, f"{first} and {more} more" if more else first)
        return session.with_data(
            self.recordings, self.inputs, self.outputs, join=self.join, name=name
        )

    def check(self, progress: Progress) -> None:
        """Raises if the tables do not go together."""
        if len(self.recordings) > 1:
            session = self.added_to(Session())
            (setup,) = session.datasets.values()
            run_setup(setup, raw_experiments(setup, session.recordings), (), progress)


def usual_combination(parts: list[Part]) -> Combination:
    """Tables with the same channels are experiments. Others complete each other."""
    read = [set(part.names) for part in parts if part.table]
    return "experiments" if all(names == read[0] for names in read) else "channels"
