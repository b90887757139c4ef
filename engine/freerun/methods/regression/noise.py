"""The level of the noise in each row: given, or estimated along with the parameters."""

from typing import Annotated

import numpy as np
from pydantic import Field

from freerun.core import Array, Floats, FreerunError, Value, frozen
from freerun.methods.regression.table import Table, residuals

_ROUNDS = 3

GivenLevel = Annotated[
    str | None,
    Field(
        max_length=1000,
        description="The noise's standard deviation, as a channel or an expression in t",
    ),
]


class NoiseLevel(Value):
    """The standard deviation of the equation's noise, as estimated for each sample."""

    kind = "noise-level"

    deviations: Array  # (samples, outputs), in the outputs' units; NaN in rows that were not used

    @classmethod
    def of(cls, tables: list[Table], variances: list[Floats]) -> "NoiseLevel":
        pairs = zip(tables, variances, strict=True)
        return cls(deviations=by_sample(tables, [v**0.5 * t.frame.spread[0] for t, v in pairs]))


def by_sample(tables: list[Table], values: list[Floats]) -> Floats:
    """From each table's rows to (samples, outputs)."""
    spread = np.full(tables[0].data.y.shape, np.nan, order="F")
    for column, table, own in zip(spread.T, tables, values, strict=True):
        column[table.rows] = own
    return frozen(spread)


def variance_of(table: Table, given: str | None) -> Floats:
    """In the table's scale; infinite in rows for which no level is given."""
    if given is not None:
        level = table.values("noise_level", given)
        if (level <= 0).any():
            raise FreerunError(f"noise_level: '{given}' must be positive in every row.")
        return np.where(np.isnan(level), np.inf, level / table.frame.spread[0]) ** 2
    # A first estimate is spoilt by the loud rows, and its error hides how quiet the others are.
    variance = table.noise_variance(residuals(table.matrix, table.plain))
    for _ in range(_ROUNDS if np.ptp(variance) else 0):
        theta = table.solve(weighted(table.matrix, 1 / variance))
        variance = table.noise_variance(residuals(table.matrix, theta))
    return variance


def weighted(matrix: Floats, weights: Floats) -> Floats:
    return np.asarray(matrix * np.sqrt(weights / weights.mean())[:, None])
