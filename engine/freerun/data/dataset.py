from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from freerun.core import Array, Floats, FreerunError, Value, frozen
from freerun.core.value import as_array

SampleTime = Annotated[float, Field(gt=0, allow_inf_nan=False)]
TimeUnit = Literal["s", "samples"]
MAX_CHANNELS = 200


class Channel(Value):
    kind = "channel"

    name: str
    unit: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


ChannelKey = str | int
"""A channel's name in any letter case, or its column number from 1."""
Names = Sequence[str | Channel] | None


def channel_index(channels: Sequence[Channel], key: ChannelKey, columns: Sequence[int] = ()) -> int:
    """`columns` are the first channels' column numbers in their file."""
    names = [channel.name for channel in channels]
    if key in names:
        return names.index(str(key))
    wanted = str(key).strip().casefold()
    matches = [
        i
        for i, channel in enumerate(channels)
        if isinstance(key, str) and wanted in (names[i].casefold(), channel.label.casefold())
    ] or [i for i, column in enumerate(columns) if str(column) == wanted]
    if len(matches) == 1:
        return matches[0]
    known = (f"{n} '{name}'".strip() for n, name in zip_longest(columns, names, fillvalue=""))
    problem = "More than one channel is called" if matches else "There is no channel"
    raise FreerunError(f"{problem} '{key}'. The channels are: {', '.join(known)}.")


class Dataset(Value):
    """Inputs `u` and outputs `y`, each (samples, channels), on an even time grid.

    NaN marks a missing value. Without a `sample_time`, time is counted in samples;
    `sample_time=None` means static rows in no order. `inputs` and `outputs` name the channels.
    Several experiments (see `combine`) lie one after another in `u` and `y`; take them apart with
    `experiments`. A slice applies to each experiment. `extras` are further signals by name, such as
    weights or instruments, which a method's options can refer to.
    """

    kind = "dataset"

    u: Array
    y: Array
    sample_time: SampleTime | None
    time_unit: TimeUnit
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    lengths: tuple[int, ...]
    first_rows: tuple[int, ...]  # where each experiment starts in the record it was cut from
    extras: dict[str, Array]

    def __init__(
        self,
        *,
        u: ArrayLike | None = None,
        y: ArrayLike,
        sample_time: float | Literal["samples"] | None = "samples",
        inputs: Names = None,
        outputs: Names = None,
        extras: Mapping[str, ArrayLike] | None = None,
        **stored: Any,
    ) -> None:
        y = as_signal(y, "y")
        u = as_signal(np.empty((len(y), 0)) if u is None else u, "u")
        if len(u) != len(y):
            raise FreerunError(
                f"u has {len(u)} samples and y has {len(y)}. Give both as (samples, channels), "
                "with the same number of samples."
            )
        if not y.size:
            raise FreerunError("The data hold no output samples. Check the range and the outputs.")
        counted = isinstance(sample_time, str) and sample_time == "samples"
        defaults = {
            "time_unit": "samples" if counted else "s",
            "lengths": (len(y),),
            "first_rows": (0,),
        }
        Value.__init__(
            self,
            u=u,
            y=y,
            sample_time=1.0 if counted else sample_time,
            inputs=_channels(inputs, u.shape[1], "u"),
            outputs=_channels(outputs, y.shape[1], "y"),
            extras=dict(extras or {}),
            **(defaults | stored),
        )
        for name, signal in self.extras.items():
            if signal.shape != (len(y),):
                raise FreerunError(
                    f"The extra channel '{name}' has shape {signal.shape}. Give it one value for "
                    f"each of the {len(y)} samples."
                )
        names = [*(channel.name for channel in self.inputs + self.outputs), *self.extras]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise FreerunError(f"'{twice}' is used twice. A channel is one input or one output.")

    @classmethod
    def combine(cls, datasets: "Dataset | Sequence[Dataset]") -> "Dataset":
        """Several experiments on one plant as one data set. They are never joined in time."""
        parts = list(datasets) if isinstance(datasets, Sequence) else [datasets]
        if not parts or not all(isinstance(part, Dataset) for part in parts):
            raise FreerunError("Expected a Dataset, or a list of them with one an experiment.")
        first = parts[0]
        if len(parts) == 1:
            return first
        for number, part in enumerate(parts[1:], 2):
            if (part.inputs, part.outputs) != (first.inputs, first.outputs):
                raise FreerunError(
                    f"Experiment {number} has other channels or units than the first. "
                    "Give all experiments the same channels in the same order."
                )
            if not same_sample_time(part.sample_time, first.sample_time):
                raise FreerunError(
                    f"Experiment {number} has sample time {part.sample_time}, and the first has "
                    f"{first.sample_time}. Resample them to one rate."
                )
        return first.replace(
            u=frozen(np.concatenate([part.u for part in parts])),
            y=frozen(np.concatenate([part.y for part in parts])),
            lengths=sum((part.lengths for part in parts), ()),
            first_rows=sum((part.first_rows for part in parts), ()),
            extras={
                name: frozen(np.concatenate([part.extras[name] for part in parts]))
                for name in first.extras
                if all(name in part.extras for part in parts)
            },
        )

    @property
    def rows(self) -> list[slice]:
        """The rows of `u` and `y` that each experiment takes."""
        return [slice(a, b) for a, b in pairwise(accumulate(self.lengths, initial=0))]

    @property
    def experiments(self) -> list[Self]:
        if len(self.lengths) == 1:
            return [self]
        return [self._part(*each) for each in zip(self.rows, self.first_rows, strict=True)]

    def _part(self, rows: slice, first_row: int) -> Self:
        return self.replace(
            u=self.u[rows],
            y=self.y[rows],
            extras={name: signal[rows] for name, signal in self.extras.items()},
            lengths=(rows.stop - rows.start,),
            first_rows=(first_row,),
        )

    @property
    def time(self) -> Floats:
        """The time of each row, from the start of its experiment's record."""
        spans = zip(self.first_rows, self.lengths, strict=True)
        rows: Floats = np.concatenate([np.arange(a, a + n, dtype=float) for a, n in spans])
        return rows * (self.sample_time or 1.0)

    def __len__(self) -> int:
        return len(self.y)

    def cuts(self, rows: slice) -> list[tuple[int, int, int]]:
        """The (experiment, start, stop) of each part that a slice takes."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise FreerunError("Cut a data set with a plain range, such as data[:500].")
        ends = enumerate(rows.indices(length) for length in self.lengths)
        cuts = [(i, start, stop) for i, (start, stop, _) in ends if start < stop]
        if not cuts:
            raise FreerunError(
                f"The range {rows.start or 0}:{'' if rows.stop is None else rows.stop} holds no "
                f"samples: the data have {max(self.lengths)}."
            )
        return cuts

    def __getitem__(self, rows: slice) -> "Dataset":
        runs, cuts = self.experiments, self.cuts(rows)
        return Dataset.combine(
            [
                runs[i]._part(slice(start, stop), self.first_rows[i] + start)
                for i, start, stop in cuts
            ]
        )

    def __repr__(self) -> str:
        inputs, outputs = ([c.label for c in side] for side in (self.inputs, self.outputs))
        lengths = " + ".join(map(str, self.lengths))
        return f"<Dataset {inputs} -> {outputs}, {lengths} samples, sample time {self.sample_time}>"

    __str__ = __repr__


def same_sample_time(one: float | None, other: float | None) -> bool:
    """Equal but for the drift of a logger's clock."""
    return one == other if one is None or other is None else abs(one - other) <= 0.01 * one


def as_signal(numbers: ArrayLike, name: str) -> Floats:
    signal = as_array(numbers)
    if signal.ndim == 1:
        signal = signal[:, None]
    if signal.ndim != 2 or signal.shape[1] > MAX_CHANNELS:
        raise FreerunError(
            f"{name} has shape {signal.shape}. Give it as (samples,) or (samples, channels), "
            f"with at most {MAX_CHANNELS} channels."
        )
    return signal


def _channels(names: Names, count: int, letter: str) -> tuple[Channel, ...]:
    if names is None:
        names = [letter] if count == 1 else [f"{letter}{i + 1}" for i in range(count)]
    elif isinstance(names, str):
        names = [names]
    if len(names) != count:
        raise FreerunError(f"{letter} has {count} channels but {len(names)} names.")
    return tuple(Channel(name=name) if isinstance(name, str) else name for name in names)
