"""The parts of the estimation data that are held out in turn."""

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.data.opening import is_step_test
from freerun.numerics.strides import time_scale
from freerun.numerics.vectors import mean_and_spread
from freerun.scoring.split import Span, Split, has_moves

_ENOUGH_ROWS, _ENOUGH_TIME_SCALES = 24_000, 300
_FEWEST_ROWS = 60
_THIRDS = (2, 0, 1)  # the last first, since it leaves the estimation data in one piece


def typical_part(data: Dataset) -> Dataset:
    """The opening of each experiment, if that is enough to choose among models."""
    longest = np.nan_to_num(
        max(data.experiments, key=len).y[:1_000_000] - np.nanmean(data.y, axis=0)
    )
    wanted = max(_ENOUGH_ROWS, _ENOUGH_TIME_SCALES * max(map(time_scale, longest.T)))
    while 1.5 * wanted < len(data):
        part = data[: max(wanted // len(data.lengths), _ENOUGH_ROWS // 6)]
        pairs = ((part.u, data.u), (part.y, data.y))
        if all((_spreads(own) >= 0.7 * _spreads(whole)).all() for own, whole in pairs):
            return part
        wanted *= 2
    return data


def _spreads(signals: Floats) -> Floats:
    return np.array([np.nan_to_num(mean_and_spread(column)[1]) for column in signals.T])


def folds(data: Dataset, count: int) -> list[Split]:
    """Up to `count` thirds of each experiment. A step test gives none: it needs all its moves."""
    if len(data) < _FEWEST_ROWS or (
        data.inputs and all(is_step_test(data.u[r]) for r in data.rows)
    ):
        return []
    found = []
    for third in _THIRDS:
        held, kept = [], []
        for i, length in enumerate(data.lengths):
            start, stop = (length * edge // 3 for edge in (third, third + 1))
            held += [Span(i, start, stop)] * (start < stop)
            kept += [Span(i, a, b) for a, b in ((0, start), (stop, length)) if a < b]
        if held and has_moves(data, kept, all) and has_moves(data, held, any):
            found.append(Split(data, kept, held))
    return found[:count]
