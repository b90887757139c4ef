"""Samples that jump away from their neighbours and straight back."""

import numpy as np

from freerun.core import Floats, Mask
from freerun.numerics.compiled import compiled

THRESHOLD = 8.0
_ROWS = 50_000
_AROUND = 12  # samples on each side that show how lively the signal is there


def usual_change(columns: list[Floats]) -> float:
    """A robust size of the change from one sample to the next; at least the sensor's resolution."""
    changes = np.concatenate([_some_changes(column) for column in columns])
    moved = changes[changes > 0]
    if not len(moved):
        return 0.0
    # A channel that holds still but for its spikes has no resolution to show.
    resolution = moved.min() if len(moved) > 0.02 * len(changes) else 0.0
    # For noise this equals the median, but it also holds for a signal that idles half the time.
    return float(max(0.6 * np.quantile(changes, 0.75), resolution))


def _some_changes(column: Floats) -> Floats:
    known = np.isfinite(column)
    rows = np.flatnonzero(known[1:] & known[:-1])
    rows = rows[:: len(rows) // _ROWS + 1]
    return np.abs(column[rows + 1] - column[rows])


def find_spikes(column: Floats, change: float, threshold: float = THRESHOLD) -> Mask:
    return _spikes(np.require(column, float, ["C", "W"]), change, threshold)


@compiled
def _spikes(x: Floats, change: float, threshold: float) -> Mask:
    spikes = np.zeros(len(x), np.bool_)
    for start in range(1, len(x) - 1):
        up = x[start] - x[start - 1]
        if not abs(up) > threshold * change:
            continue
        for stop in range(start + 1, min(start + 3, len(x))):
            down = x[stop - 1] - x[stop]
            height = min(abs(up), abs(down))
            returns = up * down > 0 and abs(x[stop] - x[start - 1]) < 0.5 * height
            if returns and height > threshold * max(change, _change_around(x, start, stop)):
                spikes[start:stop] = True
                break
    return spikes


@compiled
def _change_around(x: Floats, start: int, stop: int) -> float:
    """The mean change on the livelier side, less its two largest, which may be another spike's."""
    liveliest = 0.0
    for first, last in ((max(start - _AROUND, 1), start), (stop + 1, min(stop + _AROUND, len(x)))):
        total = largest = second = 0.0
        count = 0
        for t in range(first, last):
            size = abs(x[t] - x[t - 1])
            if size == size:
                total, count = total + size, count + 1
                largest, second = max(largest, size), max(second, min(largest, size))
        if count > 2:
            liveliest = max(liveliest, (total - largest - second) / (count - 2))
    return liveliest
