"""One experiment's channels on their way from a table to a data set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, frozen
from freerun.data import timing
from freerun.data.dataset import Channel, Dataset, TimeUnit, channel_index


@dataclass(frozen=True)
class Signals:
    channels: tuple[Channel, ...]
    columns: tuple[Floats, ...]
    step: float  # the sample time, once there are no stamps
    time_unit: TimeUnit
    origin: float = 0.0  # the file's own time at the first row
    stamps: Floats | None = None  # the file's own time of each row, until the grid is even
    inputs: frozenset[str] = frozenset()  # held, not interpolated, between samples
    outputs: frozenset[str] = frozenset()
    notes: tuple[Diagnostic, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def time(self) -> Floats:
        """From the first row."""
        if self.stamps is not None:
            return self.stamps - self.origin
        return np.arange(len(self), dtype=float) * self.step

    def index(self, key: str) -> int:
        return channel_index(self.channels, key)

    def name(self, key: str) -> str:
        return self.channels[self.index(key)].name

    def __getitem__(self, key: str) -> Floats:
        return self.columns[self.index(key)]

    def matrix(self, keys: Sequence[str]) -> Floats:
        matrix = np.empty((len(self), len(keys)), order="F")
        for column, key in zip(matrix.T, keys, strict=True):
            column[:] = self[key]
        return frozen(matrix)

    def with_column(self, key: str, column: Floats, channel: Channel | None = None) -> Self:
        i = self.index(key)
        channels = (*self.channels[:i], channel or self.channels[i], *self.channels[i + 1 :])
        columns = (*self.columns[:i], column, *self.columns[i + 1 :])
        return replace(self, channels=channels, columns=columns)

    def mapped(self, change: Callable[[Floats, bool], Floats]) -> Self:
        """With `change(column, is_input)` in the place of each column."""
        pairs = zip(self.channels, self.columns, strict=True)
        return replace(self, columns=tuple(change(x, c.name in self.inputs) for c, x in pairs))

    def noting(self, name: str, message: str) -> Self:
        note = Diagnostic(name=name, message=message, severity="note")
        return replace(self, notes=(*self.notes, note))

    def read_stamps(self) -> timing.Stamps:
        return timing.read_stamps(self.time + self.origin)

    def even(self) -> Self:
        """On an even grid: slight jitter is accepted, more is resampled, and gaps become NaN."""
        if self.stamps is None:
            return self
        stamps = self.read_stamps()
        every = f"every {stamps.step:.4g} s"
        if stamps.jitter > timing.SLIGHT_JITTER:
            return self.on_grid(stamps, stamps.step).noting(
                "resampled",
                f"Time stamps stray up to {stamps.jitter:.3g} samples from an even grid, so the "
                f"data were resampled {every}: inputs held, outputs interpolated.",
            )

        def slotted(column: Floats, _: bool) -> Floats:
            if not stamps.gaps.any():
                return column[stamps.rows]
            spread = np.full(stamps.slots[-1] + 1, np.nan)
            spread[stamps.slots] = column[stamps.rows]
            return spread

        result = self.mapped(slotted)._evenly(stamps, stamps.step)
        if stamps.jitter <= timing.EVEN_STEPS:
            return result
        return result.noting(
            "jitter",
            f"Time stamps stray up to {stamps.jitter:.0%} of a sample from an even grid. They are "
            f"taken as even, {every}.",
        )

    def on_grid(self, stamps: timing.Stamps, step: float) -> Self:
        rows = float(stamps.time[-1] - stamps.time[0]) / step + 1 + 1e-6
        if rows > min(timing.MAX_GROWTH * len(self) + 1, timing.MAX_ROWS / len(self.columns)):
            raise FreerunError(f"A sample time of {step:g} makes {rows:.3g} rows. Raise it.")
        grid = stamps.time[0] + step * np.arange(int(rows))
        resampled = self.mapped(lambda x, held: timing.resampled(stamps, x, grid, held))
        return resampled._evenly(stamps, step)

    def _evenly(self, stamps: timing.Stamps, step: float) -> Self:
        origin, notes = float(stamps.time[0]), self.notes + stamps.notes
        return replace(self, stamps=None, step=timing.tidy(step), origin=origin, notes=notes)

    def dataset(
        self, inputs: Sequence[str], outputs: Sequence[str], extras: Sequence[str] = ()
    ) -> Dataset:
        """Call `even` first."""
        if not outputs:
            raise FreerunError("Mark at least one channel as an output.")
        return Dataset(
            u=self.matrix(inputs),
            y=self.matrix(outputs),
            sample_time=self.step,
            time_unit=self.time_unit,
            inputs=[self.channels[self.index(name)] for name in inputs],
            outputs=[self.channels[self.index(name)] for name in outputs],
            extras={name: self[name] for name in extras if name not in (*inputs, *outputs)},
        )
