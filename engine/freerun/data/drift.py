"""The straight-line drift in an output that its inputs cannot explain."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats
from freerun.data.opening import is_step_test
from freerun.numerics.filters import filtered

_ROWS = 1000
_LAGS = 8
_CERTAIN = 6.0  # standard errors


@dataclass(frozen=True)
class Drift:
    slope: float = 0.0  # per sample; zero where it cannot be told from a slow response
    change: float = 0.0  # over the rows that have data
    is_clear: bool = False  # large, and not to be had from the inputs


@dataclass(frozen=True)
class _Line:
    change: float
    certainty: float  # in standard errors, allowing for colour
    loss: float
    columns: int
    independent_rows: float


def find_drift(u: Floats, y: Floats) -> Drift:
    """Regress y on a ramp beside a bank of lags that can mimic any stable response to u.

    Slow lags can also mimic a ramp, so the bank reaches only as far as the data call for.
    """
    rows = np.flatnonzero(np.isfinite(y) & np.isfinite(u).all(axis=1))
    if len(rows) < 20:
        return Drift()
    span = slice(rows[0], rows[-1] + 1)
    stride = (span.stop - span.start) // _ROWS + 1
    output = _block_means(y[span], stride)
    known = np.isfinite(output)
    if known.sum() < 20 or np.ptp(output[known]) == 0:
        return Drift()
    inputs = [_held(_block_means(column, stride)) for column in u[span].T]
    inputs = [(column - column[0]) / column.std() for column in inputs if np.ptp(column) > 0]
    count = len(output)
    widest = _line(output, inputs, count)
    for slowest in (count / 100, count / 30, count / 12):
        line = _line(output, inputs, slowest)
        chance = 2.5 * (widest.columns - line.columns) / widest.independent_rows
        allowed = 0.2 + chance
        if slowest > count / 20 and line.certainty > 2 * _CERTAIN and not is_step_test(u[span]):
            allowed += 1  # a wandering disturbance also lets the widest bank fit better
        if np.log(line.loss / widest.loss) < allowed:
            level = np.std((output - line.change * np.linspace(0, 1, count))[known])
            is_clear = bool(line.certainty > _CERTAIN and abs(line.change) > 0.5 * level)
            return Drift(line.change / int((count - 1) * stride), line.change, is_clear)
    return Drift()


def _line(output: Floats, inputs: list[Floats], slowest: float) -> _Line:
    known, rows = np.isfinite(output), len(output)
    columns = [np.ones(rows)]
    if inputs:
        room = max(int(known.sum()) // (8 * len(inputs)), 2)
        spread = int(np.log(max(slowest, 1)) / np.log(2.2)) + 1
        poles = np.exp(-1 / np.geomspace(max(slowest, 1), 1, min(spread, room)))
        columns += [pole ** np.arange(rows) for pole in poles]  # initial transients
        for u in inputs:
            columns += [np.append(np.zeros(lag), u)[:rows] for lag in range(min(_LAGS, room))]
            columns += [filtered(np.array([1 - p]), np.array([1, -p]), u) for p in poles]
    bank = np.column_stack(columns)[known]
    both = np.column_stack([output - np.nanmean(output), np.linspace(0, 1, rows)])[known]
    target, ramp = (both - bank @ np.linalg.lstsq(bank, both, rcond=1e-9)[0]).T
    change = float(ramp @ target / (ramp @ ramp + 1e-12))
    left = target - change * ramp
    loss = float(left @ left + 1e-6 * (both[:, 0] @ both[:, 0]))
    colour = min(max(float(left[1:] @ left[:-1]) / loss, 0), 0.98)
    independent = len(left) * (1 - colour) / (1 + colour)
    certainty = abs(change) * float(ramp @ ramp * independent / loss) ** 0.5
    return _Line(change, certainty, loss, len(columns), independent)


def _block_means(column: Floats, stride: int) -> Floats:
    blocks = column[: len(column) // stride * stride].reshape(-1, stride)
    known = np.isfinite(blocks)
    counts = known.sum(axis=1)
    means: Floats = blocks.sum(axis=1, where=known) / np.where(counts > 0, counts, np.nan)
    return means


def _held(column: Floats) -> Floats:
    return column[np.maximum.accumulate(np.where(np.isfinite(column), np.arange(len(column)), 0))]
