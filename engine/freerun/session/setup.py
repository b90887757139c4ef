"""The user's choices about data, and what they lead to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from freerun.core import Diagnostic, FreerunError, Progress, Value
from freerun.data.dataset import Channel, ChannelKey, Dataset, SampleTime, channel_index
from freerun.data.joining import join
from freerun.data.preparation import Derive, Drop, Keep, MarkClipped, Rename, Scale, Step, run_steps
from freerun.data.preparation.base import channels_at_each, roles_before_each
from freerun.data.recording import (
    Recording,
    Table,
    joined_channels,
    joined_columns,
    side_by_side,
    static_tables,
)
from freerun.data.signals import Signals
from freerun.methods.base import Method
from freerun.scoring.holdout import RowSplit, split_rows
from freerun.scoring.split import Range, Split, split
from freerun.scoring.trial import Start

Recordings = Mapping[int, Recording]
_ROW_BY_ROW = (Keep, Drop, MarkClipped, Scale, Rename, Derive)


class Source(Value):
    """One experiment: a table of a recording in the session, and any that were saved beside it."""

    kind = "source"

    recording: int
    table: int = 0
    beside: tuple["Source", ...] = ()

    def tables(self, recordings: Recordings) -> list[Table]:
        return [recordings[part.recording].tables[part.table] for part in (self, *self.beside)]


class Setup(Value):
    """A data set, as the choices that make it from raw recordings."""

    kind = "setup"

    name: str
    sources: tuple[Source, ...]
    steps: tuple[Step, ...] = ()
    inputs: tuple[str, ...] = ()  # names after the steps
    outputs: tuple[str, ...] = ()
    sample_time: SampleTime | None = None  # seconds, before the steps; None takes the file's
    estimation: Range | None = None  # rows after the steps; None is automatic
    validation: Range | None = None
    start: Start = "auto"  # of the validation run
    warm_up: int | None = None
    static: bool = False  # the rows are in no order, and any time stamps are ignored
    split_seed: Annotated[int, Field(ge=0)] = 0  # of the static rows that are held out

    @property
    def recordings(self) -> list[int]:
        return list(dict.fromkeys(part.recording for part in self._parts))

    @property
    def _parts(self) -> list[Source]:
        return [part for source in self.sources for part in (source, *source.beside)]

    def raw_channels(self, recordings: Recordings) -> tuple[Channel, ...]:
        return joined_channels(self.sources[0].tables(recordings))

    def reader_notes(self, recordings: Recordings) -> tuple[Diagnostic, ...]:
        """On the tables in use."""
        used = {
            key: [p.table for p in self._parts if p.recording == key] for key in self.recordings
        }
        return sum((recordings[key].notes_about(tables) for key, tables in used.items()), ())

    def channels(self, recordings: Recordings) -> tuple[Channel, ...]:
        """Those that can be given a role: the raw ones as renamed, then the derived ones."""
        return channels_at_each(self.steps, self.raw_channels(recordings))[-1]

    def with_roles(
        self, inputs: Sequence[ChannelKey], outputs: Sequence[ChannelKey], recordings: Recordings
    ) -> Self:
        """With none given, the roles that the file states. Joined files' columns count on."""
        tables, channels = self.sources[0].tables(recordings), self.channels(recordings)
        columns = joined_columns(tables)
        if not inputs and not outputs:
            first = tables[0]
            inputs, outputs = (
                [channels[first.index(name)].name for name in side]
                for side in (first.inputs, first.outputs)
            )
        ins, outs = (
            tuple(channels[channel_index(channels, key, columns)].name for key in side)
            for side in (inputs, outputs)
        )
        return self.replace(inputs=ins, outputs=outs, static=self.static or tables[0].static)


@dataclass(frozen=True)
class Prepared:
    split: Split
    notes: tuple[Diagnostic, ...]
    steps: tuple[Step, ...]  # with the constants that they learnt on the estimation data

    @property
    def data(self) -> Dataset:
        return self.split.data

    @property
    def estimation(self) -> Dataset:
        return self.split.estimation_data

    @property
    def validation(self) -> Dataset:
        return self.split.trial(()).target


def prepare(
    setup: Setup,
    recordings: Recordings,
    progress: Progress | None = None,
    method: Method | None = None,
) -> Prepared:
    """Run the steps and split the result, with any further channels that `method` names.

    The estimation data come from a run of their own, in which every other raw row is blanked
    first. So no step, whatever it does, can carry validation data into them or into its constants.
    """
    progress = progress or Progress()
    raw = raw_experiments(setup, recordings)
    runs, steps = run_setup(setup, raw, setup.steps, progress.part(0, 0.4))
    extras = sorted(method.extra_channels(runs[0].channels)) if method else []
    data, ranges = _dataset(setup, runs, extras), (setup.estimation, setup.validation)
    parts = split_rows(data, *ranges, setup.split_seed) if setup.static else split(data, *ranges)
    if setup.steps or any(n.name in ("resampled", "joined") for run in runs for n in run.notes):
        blanked = [
            [_only(part, run, parts, i) for part in tables]
            for i, (tables, run) in enumerate(zip(raw, runs, strict=True))
        ]
        sealed, steps = run_setup(setup, blanked, setup.steps, progress.part(0.4, 0.7))
        if steps != setup.steps:
            runs = run_setup(setup, raw, steps, progress.part(0.7, 1))[0]
            parts = replace(parts, data=_dataset(setup, runs, extras))
        parts = replace(parts, sealed=_dataset(setup, sealed, extras))
    notes = setup.reader_notes(recordings)
    notes += sum((run.notes for run in runs), ())
    return Prepared(parts, notes, steps)


def run_setup(
    setup: Setup, raw: list[list[Signals]], steps: Sequence[Step], progress: Progress
) -> tuple[list[Signals], tuple[Step, ...]]:
    for step in steps if setup.static else ():
        if not isinstance(step, _ROW_BY_ROW):
            raise FreerunError(
                f"'{step.title}' needs rows in time order, and these are static. Remove the step, "
                "or take the rows as a time series."
            )
    return run_steps([join(parts) for parts in raw], steps, setup.inputs, setup.outputs, progress)


def raw_experiments(setup: Setup, recordings: Recordings) -> list[list[Signals]]:
    """For each experiment, its tables with distinct channel names, on one clock."""
    channels = setup.raw_channels(recordings)
    inputs, outputs = (
        roles_before_each(setup.steps, channels, names)[0]
        for names in (setup.inputs, setup.outputs)
    )
    experiments = []
    for number, source in enumerate(setup.sources, 1):
        tables = source.tables(recordings)
        tables = static_tables(tables, setup.sample_time) if setup.static else tables
        if missing := (inputs | outputs) - {c.name for c in joined_channels(tables)}:
            raise FreerunError(
                f"Experiment {number} ({recordings[source.recording].name}) has no channel "
                f"'{min(missing)}'. Give its channels the names that the others have."
            )
        experiments.append(side_by_side(tables, setup.sample_time, inputs, outputs))
    return experiments


def _dataset(setup: Setup, runs: list[Signals], extras: list[str]) -> Dataset:
    data = Dataset.combine([run.dataset(setup.inputs, setup.outputs, extras) for run in runs])
    return data.replace(sample_time=None) if setup.static else data


def _only(raw: Signals, prepared: Signals, parts: Split, experiment: int) -> Signals:
    """The raw signals, blanked outside the times that the prepared estimation rows cover."""
    time = raw.time + (raw.origin - prepared.origin)
    slack = 0.3 * min(prepared.step, float(np.nanmax(time) - np.nanmin(time)) / len(time))
    kept = np.zeros(len(time), bool)
    if isinstance(parts, RowSplit):
        kept = np.isin(time.round(), np.flatnonzero(parts.fitted[parts.data.rows[experiment]]))
    for span in (span for span in parts.estimation if span.experiment == experiment):
        start = span.start * prepared.step - slack if span.start else -np.inf
        stop = span.stop * prepared.step - slack if span.stop < len(prepared) else np.inf
        kept |= (time >= start) & (time < stop)
    return raw if kept.all() else raw.mapped(lambda column, _: np.where(kept, column, np.nan))
