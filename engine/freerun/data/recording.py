"""What a file held, before any choice is made about it."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from freerun.core import Array, Diagnostic, FreerunError, Value, frozen
from freerun.data.dataset import Channel, ChannelKey, Dataset, SampleTime, channel_index
from freerun.data.joining import distinct_channels, join
from freerun.data.signals import Signals
from freerun.data.timing import read_stamps

_log = logging.getLogger(__name__)


class Table(Value):
    """Channels on one time base. A time column stays among the channels, as it was written."""

    kind = "table"

    name: str = ""
    channels: tuple[Channel, ...]  # names are unique within the table
    columns: tuple[int, ...]  # each channel's column number in the file, from 1
    values: Array  # (rows, channels); NaN where a cell is missing
    time: Array | None = None  # seconds for each row, where the file has time stamps
    epoch: float | None = None  # where they are dates: seconds from 1970 to `time` zero
    time_channel: int | None = None  # the channel that `time` came from
    sample_time: SampleTime | None = None  # seconds; None where unknown or uneven
    inputs: tuple[str, ...] = ()  # channel names, where the file itself gives them roles
    outputs: tuple[str, ...] = ()
    static: bool = False  # the rows are in no order
    number: int | None = None  # its place in a file of several tables, once it is taken out
    channels_in_file: tuple[Channel, ...] = ()  # where the user has changed a name or a unit

    def without_time(self) -> "Table":
        return self.replace(time=None, epoch=None, sample_time=None)

    def index(self, key: ChannelKey) -> int:
        return channel_index(self.channels, key, self.columns)

    def signals(self, sample_time: float | None = None) -> Signals:
        """`sample_time` overrides the file's own; its stamps then only place the rows."""
        step = sample_time or self.sample_time
        signals = Signals(
            channels=self.channels,
            columns=tuple(self.values.T),
            step=step or 1.0,
            time_unit="s" if step or self.time is not None else "samples",
        )
        if self.time is None:
            return signals
        stamps = self.time
        if sample_time:
            stamps = stamps * (sample_time / read_stamps(stamps).step)
        return replace(signals, stamps=stamps, origin=float(stamps[np.isfinite(stamps).argmax()]))


class Recording(Value):
    """One file's contents: a table for each time base, and what the reader has to say."""

    kind = "recording"

    name: str
    source: str = ""  # the path it was read from; empty for data made in memory
    options: dict[str, str | int | float] = {}  # noqa: RUF012 (those that the user gave the reader)
    tables: tuple[Table, ...]
    notes: tuple[Diagnostic, ...] = ()

    @classmethod
    def from_dataset(cls, data: Dataset, name: str) -> "Recording":
        """A table for each experiment."""
        channels = (*data.inputs, *data.outputs, *(Channel(name=name) for name in data.extras))
        tables = tuple(
            Table(
                name=f"experiment {number}",
                channels=channels,
                columns=tuple(range(1, len(channels) + 1)),
                values=frozen(np.array([*run.u.T, *run.y.T, *run.extras.values()]).T),
                sample_time=data.sample_time if data.time_unit == "s" else None,
                inputs=tuple(channel.name for channel in data.inputs),
                outputs=tuple(channel.name for channel in data.outputs),
                static=data.sample_time is None,
            )
            for number, run in enumerate(data.experiments, 1)
        )
        return cls(name=name, tables=tables)

    def table_index(self, table: str | int | None, channels: Sequence[ChannelKey] = ()) -> int:
        """The table with this name or number from 1, or else the first that has the channels."""
        if table is not None:
            for i, candidate in enumerate(self.tables):
                name = candidate.name.casefold() if isinstance(table, str) else None
                if str(table).casefold() in (name, str(i + 1)):
                    return i
            known = ", ".join(f"{i} '{t.name}'" for i, t in enumerate(self.tables, 1))
            raise FreerunError(f"{self.name} has no table '{table}'. Its tables are: {known}.")
        wanted = {str(key).casefold() for key in channels}
        found = [len(wanted & {c.name.casefold() for c in t.channels}) for t in self.tables]
        return found.index(max(found))

    def tables_for(self, table: str | int | None, channels: Sequence[ChannelKey]) -> list[int]:
        """That table, and then those that hold the named channels which it lacks."""
        indices = [self.table_index(table, channels)]
        for key in channels if table is None else ():
            holders = [
                i
                for i, candidate in enumerate(self.tables)
                if str(key).casefold() in (c.name.casefold() for c in candidate.channels)
            ]
            if holders and not set(holders) & set(indices):
                indices.append(holders[0])
        return indices

    def dataset(
        self,
        inputs: Sequence[ChannelKey] = (),
        outputs: Sequence[ChannelKey] = (),
        sample_time: float | None = None,
        table: str | int | None = None,
        extras: Sequence[ChannelKey] = (),
        static: bool = False,
    ) -> Dataset:
        """Choose channels by name or column number. `sample_time` overrides the file's.

        Channels of different tables are joined. The reader's warnings, and whatever was done to
        make the time even, are logged as warnings. `static` rows are in no order.
        """
        inputs, outputs = listed(inputs), listed(outputs)
        indices = self.tables_for(table, [*inputs, *outputs, *listed(extras)])
        tables = [self.tables[i] for i in indices]
        if static := static or tables[0].static:
            tables = static_tables(tables, sample_time)
        if not inputs and not outputs:
            inputs, outputs = tables[0].inputs, tables[0].outputs
        channels, columns = joined_channels(tables), joined_columns(tables)
        ins, outs, further = (
            [channels[channel_index(channels, key, columns)].name for key in side]
            for side in (inputs, outputs, listed(extras))
        )
        if sample_time is not None and not 0 < sample_time < np.inf:
            raise FreerunError(
                f"sample_time = {sample_time} is not allowed: it should be positive."
            )
        signals = join(side_by_side(tables, sample_time, frozenset(ins), frozenset(outs))).even()
        data = signals.dataset(ins, outs, further)
        warnings = [note for note in self.notes_about(indices) if note.severity == "warning"]
        for note in (*warnings, *signals.notes):
            _log.warning("%s: %s", self.name, note)
        return data.replace(sample_time=None) if static else data

    def notes_about(self, tables: Collection[int]) -> tuple[Diagnostic, ...]:
        """Without those that open with the name of another table."""
        own = [self.tables[i].name for i in tables]
        others = tuple(
            f"{table.name}: "
            for table in self.tables
            if not any(f"{name} ".startswith(f"{table.name} ") for name in own)
        )
        return tuple(note for note in self.notes if not note.message.startswith(others))

    def only(self, table: str | int) -> "Recording":
        """With one table alone, by its name or its number from 1."""
        index = self.table_index(table)
        alone = self.tables[index].replace(number=index + 1)
        notes = self.notes_about([index])
        return self.replace(tables=(alone,), notes=notes) if len(self.tables) > 1 else self

    def relabelled(self, table: int, channels: Sequence[Channel]) -> "Recording":
        """With other names or units for one table's channels."""
        old, names = self.tables[table], [channel.name for channel in channels]
        if len(set(names)) != len(old.channels) or not all(names):
            raise FreerunError("Each channel needs a name of its own.")
        roles = {
            side: tuple(names[old.index(name)] for name in getattr(old, side))
            for side in ("inputs", "outputs")
        }
        in_file = old.channels_in_file or old.channels
        in_file = () if in_file == tuple(channels) else in_file
        new = old.replace(channels=tuple(channels), channels_in_file=in_file, **roles)
        return self.replace(tables=(*self.tables[:table], new, *self.tables[table + 1 :]))


def joined_channels(tables: Sequence[Table]) -> tuple[Channel, ...]:
    return sum(distinct_channels([table.channels for table in tables]), ())


def joined_columns(tables: Sequence[Table]) -> list[int]:
    """Column numbers count on from table to table."""
    columns: list[int] = []
    for table in tables:
        columns += [max(columns, default=0) + column for column in table.columns]
    return columns


def static_tables(tables: Sequence[Table], sample_time: float | None) -> list[Table]:
    if sample_time is not None:
        raise FreerunError("Static rows have no sample time. Drop one of the two.")
    return [table.without_time() for table in tables]


def side_by_side(
    tables: Sequence[Table],
    sample_time: float | None,
    inputs: frozenset[str],
    outputs: frozenset[str],
) -> list[Signals]:
    """The tables of one experiment, with distinct channel names and on one clock."""
    names = distinct_channels([table.channels for table in tables])
    epochs = [table.epoch for table in tables if table.epoch is not None]
    parts = []
    for table, own in zip(tables, names, strict=True):
        timed = table.time is not None or table.sample_time
        # Among joined tables, a typed sample time is for those that have none.
        part = table.signals(None if timed and len(tables) > 1 else sample_time)
        if part.stamps is not None and len(epochs) == len(tables) > 1:
            late = (table.epoch or 0.0) - min(epochs)
            part = replace(part, stamps=part.stamps + late, origin=part.origin + late)
        parts.append(replace(part, channels=own, inputs=inputs - outputs, outputs=outputs))
    return parts


def listed(keys: Sequence[ChannelKey] | ChannelKey | None) -> Sequence[ChannelKey]:
    return () if keys is None else [keys] if isinstance(keys, str | int) else keys
