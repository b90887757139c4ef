"""The regressors that all outputs share, and the way from their coefficients to a model."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from freerun.core import Array, Floats, Value
from freerun.data.dataset import Channel, Dataset, SampleTime, TimeUnit
from freerun.methods.dynamic.estimate import Entry
from freerun.methods.polynomial.assembly import at_operating_point
from freerun.models.polynomial import PolynomialModel
from freerun.numerics.regressors import Regressors, lagged, span


class Design(Value):
    """A row is the constant, if there is one, the lagged signals, and then the outputs.

    Channels are numbered over the inputs, then the outputs. Signals are centred and scaled.
    """

    kind = "regression-design"

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    sample_time: SampleTime
    time_unit: TimeUnit
    lags: tuple[tuple[int, int], ...]  # each regressor's channel and lag
    reach: int  # the first rows of a record, which only serve as its past
    has_constant: bool
    centre: Array
    spread: Array

    @property
    def regressors(self) -> int:
        return self.has_constant + len(self.lags)

    @property
    def size(self) -> int:
        return self.regressors + len(self.outputs)

    @property
    def output_spread(self) -> Floats:
        return self.spread[len(self.inputs) :]

    @property
    def output_centre(self) -> Floats:
        return self.centre[len(self.inputs) :]

    @property
    def terms(self) -> list[str]:
        """The regressors as the option `regressors` names them."""
        names = [c.name for c in self.inputs + self.outputs]
        quoted = [f"`{name}`" if set(name) & set(",()") else name for name in names]
        return [f"{quoted[channel]}(t{-lag or ''})" for channel, lag in self.lags]

    @property
    def entries(self) -> list[Entry]:
        """The coefficients, output by output."""
        entries, inputs, channels = [], len(self.inputs), self.inputs + self.outputs
        several = len(self.outputs) > 1 or inputs > 1
        for i, output in enumerate(self.outputs):
            for channel, lag in self.lags:
                letter, j = ("b", channel) if channel < inputs else ("a", channel - inputs)
                suffix = f"[{output.name},{channels[channel].name}]" * several
                entries.append(Entry(f"{letter}{lag}{suffix}", letter, (i, j, lag)))
        return entries

    @property
    def factors(self) -> Floats:
        """From scaled coefficients to the model's, as (regressors, outputs)."""
        inputs = len(self.inputs)
        own = [(1 if channel < inputs else -1) / self.spread[channel] for channel, _ in self.lags]
        return np.outer([1.0] * self.has_constant + own, self.output_spread)

    def blocks(
        self, data: Dataset, rests: list[Floats | None] | None = None, anchor: float = 0.0
    ) -> Iterator[Floats]:
        """A row for each sample, in pieces of (columns, rows), with NaN where a value is unknown.

        `rests` has each channel's level before each experiment that starts at rest. With an
        `anchor`, such an experiment's first row is the equation at rest, times that weight.
        """
        for i, rows in enumerate(data.rows):
            u, y, rest = data.u[rows], data.y[rows], rests[i] if rests else None
            if rest is None:
                past, first = np.hstack([u[: self.reach], y[: self.reach]]), min(self.reach, len(y))
                opening = np.full((self.size, first), np.nan)
            else:
                past, first = np.tile(rest, (self.reach, 1)), int(anchor > 0)
                steady = np.append((rest - self.centre) / self.spread, 1)[self._columns[:, :first]]
                opening = anchor * steady
                past = np.vstack([past, np.hstack([u[:first], y[:first]])])[first:]
            if first:
                yield opening
            if len(y) > first:
                yield from self.blocks_after(past, u[first:], y[first:])

    def blocks_after(self, past: Floats, u: Floats, y: Floats) -> Iterator[Floats]:
        """`past` is (reach, channels)."""
        inputs, channels = len(self.inputs), len(self.centre)
        signals = np.ones((channels + 1, self.reach + len(y)))
        signals[:-1, : self.reach] = past.T
        signals[:inputs, self.reach :], signals[inputs:-1, self.reach :] = u.T, y.T
        signals[:-1] -= self.centre[:, None]
        signals[:-1] /= self.spread[:, None]
        signals[np.isinf(signals)] = np.nan
        rows = span(self.reach, signals.shape[1])
        return (block.T for block in Regressors(signals, self._columns, rows).blocks())

    @cached_property
    def _columns(self) -> np.typing.NDArray[np.int64]:
        inputs, channels = len(self.inputs), len(self.centre)
        return lagged(
            (channels, [0] * self.has_constant),
            *((channel, [lag]) for channel, lag in self.lags),
            *((channel, [0]) for channel in range(inputs, channels)),
        )

    def model(
        self, theta: Floats, variances: Floats, input_offset: Floats | None, knows_gain: bool = True
    ) -> PolynomialModel:
        """`theta` is (regressors, outputs), scaled; `variances` are in the outputs' units."""
        outputs, inputs, entries = len(self.outputs), len(self.inputs), self.entries
        arrays = {}
        for letter, sources in (("a", outputs), ("b", inputs)):
            longest = max((entry.index[2] for entry in entries if entry.array == letter), default=0)
            arrays[letter] = np.zeros((outputs, sources, longest + 1))
        arrays["a"][..., 0] = np.eye(outputs)
        physical = theta * self.factors
        for entry, value in zip(entries, physical[self.has_constant :].T.flat, strict=True):
            arrays[entry.array][entry.index] = value
        model = PolynomialModel(
            inputs=self.inputs,
            outputs=self.outputs,
            sample_time=self.sample_time,
            time_unit=self.time_unit,
            input_offset=self.centre[:inputs],
            output_offset=self.output_centre,
            bias=physical[0] if self.has_constant else np.zeros(outputs),
            noise_variance=variances,
            knows_gain=knows_gain,
            a=arrays["a"],
            b=arrays["b"],
            f=np.ones((outputs, inputs, 1)),
            c=np.ones((outputs, 1)),
            d=np.ones((outputs, 1)),
        )
        return at_operating_point(model, self.output_spread, input_offset)
