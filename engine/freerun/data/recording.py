"""What a file held, before any choice is made about it."""

from collections.abc import Sequence

import numpy as np

from freerun.core import Array, Diagnostic, FreerunError, Value, frozen
from freerun.data.dataset import Channel, Dataset, SampleTime
from freerun.data.timing import on_even_grid

ChannelKey = str | int
"""A channel's name in any letter case, or its column number from 1."""


class Table(Value):
    """Channels on one time base. A time column stays among the channels, as it was written."""

    kind = "table"

    name: str = ""
    channels: tuple[Channel, ...]  # names are unique within the table
    columns: tuple[int, ...]  # each channel's column number in the file, from 1
    values: Array  # (rows, channels); NaN where a cell is missing
    time: Array | None = None  # seconds for each row, where the file has time stamps
    time_channel: int | None = None  # the channel that `time` came from
    sample_time: SampleTime | None = None  # seconds; None where unknown or uneven
    inputs: tuple[str, ...] = ()  # channel names, where the file itself gives them roles
    outputs: tuple[str, ...] = ()

    def index(self, key: ChannelKey) -> int:
        names = [channel.name for channel in self.channels]
        if key in names:
            return names.index(str(key))
        wanted = str(key).strip().casefold()
        matches = [
            i
            for i, channel in enumerate(self.channels)
            if isinstance(key, str) and wanted in (names[i].casefold(), channel.label.casefold())
        ] or [i for i, column in enumerate(self.columns) if str(column) == wanted]
        if len(matches) == 1:
            return matches[0]
        known = ", ".join(f"{n} '{name}'" for n, name in zip(self.columns, names, strict=True))
        problem = "More than one channel is called" if matches else "There is no channel"
        raise FreerunError(f"{problem} '{key}'. The channels are: {known}.")

    def select(
        self,
        inputs: Sequence[ChannelKey] | ChannelKey,
        outputs: Sequence[ChannelKey] | ChannelKey,
        sample_time: float | None = None,
    ) -> tuple[Dataset, tuple[Diagnostic, ...]]:
        """These channels as a data set, and what had to be done about uneven time stamps."""
        ins, outs = (
            [self.index(key) for key in ([keys] if isinstance(keys, str | int) else keys)]
            for keys in (inputs, outputs)
        )
        if not outs:
            raise FreerunError("Mark at least one channel as an output.")
        u, y = (frozen(np.asfortranarray(self.values[:, side])) for side in (ins, outs))
        step = self.sample_time
        notes: tuple[Diagnostic, ...] = ()
        if self.time is not None:
            u, y, step, notes = on_even_grid(self.time, u, y)
        data = Dataset(
            u=u,
            y=y,
            sample_time=sample_time if sample_time is not None else step or "samples",
            inputs=[self.channels[i] for i in ins],
            outputs=[self.channels[i] for i in outs],
        )
        return data, notes


class Recording(Value):
    """One file's contents: a table for each time base, and what the reader has to say."""

    kind = "recording"

    name: str
    source: str = ""  # the path it was read from; empty for data made in memory
    tables: tuple[Table, ...]
    notes: tuple[Diagnostic, ...] = ()

    @classmethod
    def from_dataset(cls, data: Dataset, name: str) -> "Recording":
        """A table for each experiment."""
        channels = data.inputs + data.outputs
        tables = tuple(
            Table(
                name=f"experiment {number}",
                channels=channels,
                columns=tuple(range(1, len(channels) + 1)),
                values=frozen(np.asfortranarray(np.hstack([run.u, run.y]))),
                sample_time=data.sample_time if data.time_unit == "s" else None,
                inputs=tuple(channel.name for channel in data.inputs),
                outputs=tuple(channel.name for channel in data.outputs),
            )
            for number, run in enumerate(data.experiments, 1)
        )
        return cls(name=name, tables=tables)

    def table_index(self, table: str | int | None, channels: Sequence[ChannelKey] = ()) -> int:
        """The table with this name or number from 1, or else the first that has the channels."""
        if table is not None:
            for i, candidate in enumerate(self.tables):
                if str(table).casefold() in (candidate.name.casefold(), str(i + 1)):
                    return i
            known = ", ".join(f"{i} '{t.name}'" for i, t in enumerate(self.tables, 1))
            raise FreerunError(f"{self.name} has no table '{table}'. Its tables are: {known}.")
        wanted = {str(key).casefold() for key in channels}
        found = [len(wanted & {c.name.casefold() for c in t.channels}) for t in self.tables]
        return found.index(max(found))

    def dataset(
        self,
        inputs: Sequence[ChannelKey] = (),
        outputs: Sequence[ChannelKey] = (),
        sample_time: float | None = None,
        table: str | int | None = None,
    ) -> Dataset:
        """Choose channels by name or column number. `sample_time` overrides the file's."""
        chosen = self.tables[self.table_index(table, [*inputs, *outputs])]
        return chosen.select(inputs, outputs, sample_time)[0]
