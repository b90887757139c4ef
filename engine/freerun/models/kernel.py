"""Outputs as functions of delayed inputs, with no structure assumed."""

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Floats, FreerunError, Mask
from freerun.data.dataset import SampleTime, as_signal
from freerun.models.base import Model
from freerun.models.forecast import Forecast
from freerun.models.kernel_map import KernelMap
from freerun.models.support import Support, filled


class KernelModel(Model):
    """y[i](t) = output_offset[i] + output_scale[i] maps[i](x), where
    x[j] = (u[j](t - delays[j]) - input_offset[j]) / input_scale[j].
    """

    kind = "kernel-model"

    sample_time: SampleTime | None  # type: ignore[assignment]
    input_scale: Array
    output_scale: Array
    delays: tuple[int, ...]
    correlation: Array  # of x, from which an empty cell is inferred
    maps: tuple[KernelMap, ...]
    supports: tuple[Support, ...]

    @property
    def memory(self) -> int:
        return max(self.delays)

    def simulate(
        self,
        u: ArrayLike,
        initial_outputs: ArrayLike | None = None,
        *,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """NaN where undefined. `forecast` also tells which rows are extrapolated."""
        return self._values(self.scaled(u, self.input_offset if rest_at is None else rest_at))

    def predict(
        self,
        u: ArrayLike,
        y: ArrayLike,
        horizon: int = 1,
        *,
        warm_up: int = 0,
        rest_at: ArrayLike | None = None,
    ) -> Floats:
        """Past outputs tell this model nothing, so this is its free run."""
        return self.simulate(u, rest_at=rest_at)

    def forecast(self, u: ArrayLike) -> Forecast:
        """For a table of inputs, as (rows, inputs), which may have empty cells.

        The first rows are undefined if a delay reaches back before the table.
        """
        x = self.scaled(u)
        x[: self.memory] = np.nan
        values = self._values(x)
        inferred = np.isnan(x).any(axis=1, keepdims=True) & ~np.isnan(values)
        return Forecast(values, self._outside(x), inferred)

    def outside(self, u: ArrayLike) -> Mask:
        return self._outside(self.scaled(u))

    def answerable(self, u: ArrayLike) -> Mask:
        rows = has_inputs(self.scaled(u))
        rows[: self.memory] = False
        return rows

    def scaled(self, u: ArrayLike, before: ArrayLike = np.nan) -> Floats:
        """The maps' x for each row. `before` is the inputs' level ahead of the table."""
        table = as_signal(u, "u")
        if table.shape[1] != len(self.inputs) or not len(table):
            raise FreerunError(
                f"u has shape {table.shape}, but the model takes (rows, {len(self.inputs)})."
            )
        return (delayed(table, self.delays, before) - self.input_offset) / self.input_scale

    def describe(self) -> str:
        arguments = ", ".join(
            channel.name + (f"(t − {delay})" if delay else "")
            for channel, delay in zip(self.inputs, self.delays, strict=True)
        )
        lines = []
        for output, found in zip(self.outputs, self.maps, strict=True):
            real = len(found.values) - found.generated
            points = f", on {real} points" * bool(real)
            points += f" and {found.generated} generated ones" * bool(found.generated)
            lines.append(f"{output.name} = f(x): {found.title}{points}")
        return "\n".join([*lines, f"x = ({arguments})"])

    def _values(self, x: Floats) -> Floats:
        rows = has_inputs(x)
        points, values = (
            filled(x[rows], self.correlation),
            np.full((len(x), len(self.maps)), np.nan),
        )
        for i, found in enumerate(self.maps):
            values[rows, i] = found.predict(points)
        outputs: Floats = self.output_offset + self.output_scale * values
        return outputs

    def _outside(self, x: Floats) -> Mask:
        rows = has_inputs(x)
        points, outside = (
            filled(x[rows], self.correlation),
            np.zeros((len(x), len(self.maps)), bool),
        )
        for i, support in enumerate(self.supports):
            first = self.supports.index(support)
            outside[rows, i] = support.excludes(points) if first == i else outside[rows, first]
        return outside


def has_inputs(x: Floats) -> Mask:
    """The rows in which at least half of the inputs are known, so that the rest can be inferred."""
    rows: Mask = 2 * np.isnan(x).sum(axis=1) <= x.shape[1]
    return rows


def delayed(u: Floats, delays: tuple[int, ...], before: ArrayLike = np.nan) -> Floats:
    """Each column moved down by its delay, with NaN for whatever is not finite."""
    result = np.full(u.shape, before, dtype=float)
    for j, delay in enumerate(delays):
        result[delay:, j] = u[: max(len(u) - delay, 0), j]
    result[np.isinf(result)] = np.nan
    return result
