"""The estimation data as scaled pieces, each of which is simulated on its own."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np

from freerun.core import Complexes, Floats, FreerunError, Integers, Mask
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.data.opening import opening_level, opens_steady
from freerun.methods.survey import survey
from freerun.numerics.regressors import runs_of

MAX_ORDER = 12  # of a block, and of the filter that weights the errors
_PIECE_ROWS, _PILOT_PIECE_ROWS = 10_000, 4000
_SETTLED, _AT_REST = 4.6, 20  # time constants
_FEWEST_ROWS = 30
_SAMPLE_ROWS, _GLIMPSE_ROWS = 20_000, 1500
_UNEXCITED = 1e-3  # of the input's mean power
_BLIND_COST = 0.05  # of the loss


@dataclass(frozen=True)
class Piece:
    u: Floats
    y: Floats  # NaN where it is missing
    scored: Mask
    rests: bool  # it opens with a run-in that brings the model to rest, so it has no free state

    @cached_property
    def runs(self) -> Integers:
        return runs_of(self.scored)

    def cut(self, rows: int, overlap: int) -> list["Piece"]:
        """Shorter pieces that score the same rows. Each settles in the one before."""
        first = int(self.runs[0, 0])
        count = max(round((len(self.u) - first) / max(rows, 20 * overlap)), 1)
        edges = np.linspace(first, len(self.u), count + 1).astype(int)
        pieces = [
            Piece(self.u[: edges[1]], self.y[: edges[1]], self.scored[: edges[1]], self.rests)
        ]
        for start, stop in pairwise(edges[1:]):
            part = slice(start - overlap, stop)
            scored = np.append(np.zeros(overlap, bool), self.scored[start:stop])
            pieces.append(Piece(self.u[part], self.y[part], scored, rests=False))
        return [piece for piece in pieces if piece.scored.sum() > 2 * MAX_ORDER or count == 1]


@dataclass(frozen=True)
class Scaling:
    """Each array holds the input's figure, then the output's."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, data: Dataset) -> Self:
        if (len(data.inputs), len(data.outputs)) != (1, 1):
            raise FreerunError(
                "A Wiener-Hammerstein model has one input and one output, and these data have "
                f"{len(data.inputs)} and {len(data.outputs)}. Choose one of each, or use NARX."
            )
        seen = survey(data)
        if not seen.spread[0]:
            raise FreerunError(
                f"Input '{data.inputs[0].name}' is constant in the estimation range, so its "
                "effect cannot be found. Choose a range in which it moves."
            )
        return cls(seen.mean, seen.spread)


@dataclass(frozen=True)
class Record:
    """Every model is scored on the same rows, so that their losses can be compared."""

    pieces: list[Piece]
    lags: int  # known outputs before each scored row, which a weighting filter may use
    settling: int

    @classmethod
    def of(cls, data: Dataset, scaling: Scaling, delay: int, time_constant: float) -> Self:
        u, y = ((np.hstack([data.u, data.y]) - scaling.centre) / scaling.spread).T
        stretches = unbroken_stretches(data, data.u)
        longest = max((rows.stop - rows.start for rows in stretches), default=0)
        lags = _affordable_lags(np.isfinite(y), min(MAX_ORDER, longest // 25))
        settling = delay + lags + 3 + int(min(_SETTLED * time_constant, longest / 10))
        rests = dict(zip((rows.start for rows in data.rows), rest_levels(data), strict=True))
        pieces = []
        for rows in stretches:
            lead, level, unscored = MAX_ORDER + 1, 0.0, settling
            if (rest := rests.get(rows.start)) is not None:
                lead += delay + 50 + int(_AT_REST * min(time_constant, longest))
                level, unscored = (rest[0] - scaling.centre[0]) / scaling.spread[0], 0
            outputs = np.append(np.full(lead, np.nan), y[rows])
            scored = _after_known(np.isfinite(outputs), lags)
            scored[: lead + unscored] = False
            if scored.sum() >= 10:
                inputs = np.append(np.full(lead, level), u[rows])
                whole = Piece(inputs, outputs, scored, rest is not None)
                pieces += whole.cut(_PIECE_ROWS, 2 * settling + MAX_ORDER)
        record = cls(pieces, lags, settling)
        if record.rows < _FEWEST_ROWS:
            raise FreerunError(
                f"Too few samples: {record.rows} are left once the blocks have settled, and a "
                f"Wiener-Hammerstein model needs {_FEWEST_ROWS}. Use a longer unbroken record."
            )
        return record

    @cached_property
    def rows(self) -> int:
        return sum(int(piece.scored.sum()) for piece in self.pieces)

    def pilot(self, rows: int) -> Self:
        """About this many rows, from all over the record, and from where its input is widest."""
        if self.rows < 1.5 * rows:
            return self
        overlap = 2 * self.settling + MAX_ORDER
        pieces = [part for piece in self.pieces for part in piece.cut(_PILOT_PIECE_ROWS, overlap)]
        pieces.sort(key=lambda piece: (-round(float(np.ptp(piece.u)), 6), piece.u.sum()))
        count = max(round(len(pieces) * rows / self.rows), 1)
        chosen = np.linspace(0, len(pieces), count, endpoint=False).astype(int)
        return replace(self, pieces=[pieces[i] for i in chosen])

    def penalty(self, poles: Complexes) -> float:
        """For a resonance where the input has no power: it is free to be anything, and wild."""
        ringing = poles[(np.abs(poles) > 0.9) & (np.abs(np.angle(poles)) > 1)]
        lines = (np.abs(np.angle(ringing)) / np.pi * 32).round().astype(int)
        return _BLIND_COST * self.rows * int((self._power[lines] < _UNEXCITED).sum())

    @cached_property
    def _power(self) -> Floats:
        u = max((piece.u for piece in self.pieces), key=len)
        frames = np.resize(u, (max(len(u) // 64, 1), 64)) * np.hanning(64)
        power = (np.abs(np.fft.rfft(frames)) ** 2).mean(axis=0)
        return np.asarray(power / (power.mean() + 1e-300))

    @cached_property
    def glimpse(self) -> Piece:
        """A short piece in which the input moves much."""
        parts = (piece.cut(_GLIMPSE_ROWS, 2 * self.settling) for piece in self.sample.pieces)
        return max(chain(*parts), key=lambda part: part.u[part.scored].var() * len(part.u))

    @cached_property
    def sample(self) -> Self:
        """A part that shows which values the signals take."""
        return self.pilot(_SAMPLE_ROWS)


def rest_levels(data: Dataset) -> tuple[tuple[float, ...] | None, ...]:
    """For each experiment that opens steady, its input level there."""
    levels: list[tuple[float, ...] | None] = []
    for rows in data.rows:
        u, y = data.u[rows], data.y[rows]
        known = int(np.append(np.isfinite(u[:, 0]), False).argmin())
        steady = opens_steady(u[:known], y[:known])
        levels.append(tuple(opening_level(u[:known]).tolist()) if steady else None)
    return tuple(levels)


def _after_known(known: Mask, lags: int) -> Mask:
    """Where a value and the `lags` before it are all known."""
    after: Mask = np.convolve(known, np.ones(lags + 1))[: len(known)] > lags + 0.5
    return after


def _affordable_lags(known: Mask, most: int) -> int:
    """A weighting filter loses the rows after each missing output, so gaps keep it short."""
    while most and not known.all() and _after_known(known, most).sum() < 0.7 * known.sum():
        most -= 1
    return most
