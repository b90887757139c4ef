"""The structures that a search may try, within what the data can bear."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from freerun.core import FreerunError, Integers
from freerun.search.bank import PARTS, Rows
from freerun.search.options import OrderOptions

USUAL_ORDER = 10
MOST_STRUCTURES, MOST_COLUMNS = 50_000, 600
_MOST_WEIGHTS = 20_000_000
_ROWS_PER_PARAMETER = 4  # that the automatic ranges leave


@dataclass(frozen=True)
class Grid:
    na: range
    nb: list[range]  # for each input
    nk: list[range]

    @classmethod
    def of(cls, options: OrderOptions, nk: list[range], moving: list[bool], top: int) -> Self:
        """`top` ends the ranges that the options leave open."""
        na, nb = (inclusive(ends or (1, top)) for ends in (options.na, options.nb))
        return cls(na, [nb if moves else range(1) for moves in moving], nk)

    @property
    def lags(self) -> list[range]:
        """Of each input."""
        return [range(nk[0], nk[-1] + nb[-1]) for nb, nk in zip(self.nb, self.nk, strict=True)]

    @property
    def reach(self) -> int:
        return max((lags.stop - 1 for lags in self.lags), default=0)

    def columns(self, outputs: int) -> int:
        return 1 + outputs * self.na[-1] + sum(map(len, self.lags))

    def suits(self, rows: Rows, outputs: int, generously: bool) -> bool:
        """Whether enough rows are left for the largest structure."""
        largest = 1 + outputs * self.na[-1] + sum(nb[-1] for nb in self.nb)
        fitted, judged = (of(self.na[-1], self.reach).sum() for of in (rows.fitted, rows.judged))
        if not generously:
            return bool(fitted > largest + 1 and judged >= PARTS)
        return bool(
            fitted >= max(_ROWS_PER_PARAMETER * largest, rows.fitted(1, self.reach).sum() / 4)
            and judged >= PARTS
            and self.columns(outputs) <= MOST_COLUMNS
        )

    def refuse_excess(self, outputs: int) -> None:
        count, columns = len(self.na) * _longest(self.nb) * _longest(self.nk), self.columns(outputs)
        most = min(MOST_STRUCTURES, _MOST_WEIGHTS // (columns * outputs))
        if count > most or columns > MOST_COLUMNS:
            raise FreerunError(
                f"These ranges give {count:,} structures on {columns:,} regressors, and a search "
                f"takes up to {most:,} on {MOST_COLUMNS}. Narrow them; left open, nk follows the "
                "estimated delays."
            )

    def in_step(self) -> Integers:
        """All inputs go through their ranges together. With one input, that is every structure."""
        steps = product(self.na, range(_longest(self.nk)), range(_longest(self.nb)))
        return self._valid(
            [[na, *_at(self.nb, b), *_at(self.nk, k)] for na, k, b in steps],
        )

    def around(self, centre: list[int]) -> Integers:
        """Those that differ from one structure in na, or in one input, which may be left out."""
        rows, inputs = [[na, *centre[1:]] for na in self.na], len(self.nb)
        for j, (nbs, nks) in enumerate(zip(self.nb, self.nk, strict=True)):
            for nk, nb in [(nks[0], 0), *product(nks, nbs)]:
                rows.append(row := centre.copy())
                row[1 + j], row[1 + inputs + j] = nb, nk
        return self._valid(rows)

    def _valid(self, rows: list[list[int]]) -> Integers:
        structures = np.array(rows)
        nb, nk = np.split(structures[:, 1:], 2, axis=1)
        nk[:] = np.where(nb > 0, nk, [nks[0] for nks in self.nk])
        return structures[(structures[:, 0] > 0) | nb.any(axis=1)]


def inclusive(ends: tuple[int, int]) -> range:
    return range(ends[0], ends[1] + 1)


def _longest(ranges: list[range]) -> int:
    return max(map(len, ranges), default=1)


def _at(ranges: list[range], place: int) -> list[int]:
    """Shorter ranges line up with the longest at its end."""
    longest = _longest(ranges)
    return [each[max(place - longest + len(each), 0)] for each in ranges]
