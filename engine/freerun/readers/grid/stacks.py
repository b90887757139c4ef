"""Runs that lie one below another."""

from itertools import pairwise

import numpy as np

from freerun.core import Floats
from freerun.readers.grid.samples import Samples
from freerun.readers.grid.timebase import is_time

_FEWEST_ROWS = 3
_MOST_RUNS = 1000


def split_at_headings(samples: Samples) -> list[Samples]:
    """Where the names stay the same and there is a time column, the time decides instead."""
    starts = {0: list(samples.layout.channels)}
    last = 0
    for row, channels in samples.headings.items() if len(samples.headings) < _MOST_RUNS else ():
        above = samples.part(last, row, starts[last])
        same = all(channels[i].label == starts[last][i].label for i in samples.wanted)
        below = samples.part(row, samples.rows, channels)
        if _is_run(above) and _is_run(below) and not (same and _has_time(above)):
            starts[last := row] = channels
    return [samples.part(a, b, starts[a]) for a, b in pairwise([*starts, samples.rows])]


def split_at_restarts(time: Floats) -> list[slice]:
    """A run starts where time falls most of the way back, and stays there."""
    falls = np.flatnonzero(time[1:] < time[:-1]) + 1
    starts = [0]
    for row in falls.tolist() if len(falls) < _MOST_RUNS else []:
        if row - starts[-1] >= _FEWEST_ROWS and row + _FEWEST_ROWS <= len(time):
            # The stamp before the last, since the last may be the one that is wrong.
            first, late = time[starts[-1]], time[row - 2]
            if time[row] < (first + late) / 2 and time[row + 1] <= late:
                starts.append(row)
    return [slice(a, b) for a, b in pairwise([*starts, len(time)])]


def _is_run(part: Samples) -> bool:
    return part.rows - len(part.lost) >= _FEWEST_ROWS


def _has_time(part: Samples) -> bool:
    return any(
        part.is_stamp(i) or is_time(part.layout.channels[i], part.column(i), i == part.wanted[0])
        for i in part.wanted
    )
