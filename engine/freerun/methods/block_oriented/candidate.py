"""A block-oriented model on scaled signals, and its parameters as one vector."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Literal, Self

import numpy as np

from freerun.core import Complexes, Floats
from freerun.methods.block_oriented.record import Piece, Record
from freerun.numerics.filters import add_product, divide, from_roots, roots, stabilised
from freerun.numerics.piecewise import Piecewise, Shape, basis

Side = Literal["first", "second"]
SIDES: tuple[Side, Side] = ("first", "second")
_PARTS = ("b_in", "f_in", "c", "knots", "b_out", "f_out", "level", "noise")
_KNOT_GAP = 1e-3  # of their range


@dataclass(frozen=True)
class Block:
    """q^-delay B / F."""

    b: Floats
    f: Floats
    delay: int = 0
    known: bool = False

    @classmethod
    def of(cls, zeros: Complexes, poles: Complexes, delay: int = 0) -> Self:
        b, f = (np.append(1.0, from_roots(each, len(each))) for each in (zeros, poles))
        return cls(b / np.abs(b).max(), f, delay)

    def __call__(self, signal: Floats, before: Floats | None = None) -> Floats:
        """From zero state, with the polynomial `before` as a further factor."""
        out = np.zeros(len(signal))
        b = self.b.copy() if before is None else np.convolve(self.b, before)
        add_product(out, 1.0, b, self.delay, signal)
        divide(out, self.f[1:].copy(), 0)
        return out

    @cached_property
    def zeros(self) -> Complexes:
        return roots(self.b)

    @cached_property
    def poles(self) -> Complexes:
        return roots(self.f)

    @property
    def order(self) -> int:
        return max(len(self.b), len(self.f)) - 1

    def close_pairs(self, share: float) -> int:
        """How many poles have a zero within this share of their distance from 1."""
        poles = self.poles[:, None]
        return int((np.abs(poles - self.zeros) < share * np.abs(1 - poles)).any(axis=1).sum())

    def scaled(self, factor: float) -> Self:
        return replace(self, b=self.b * factor)


@dataclass(frozen=True)
class Curve:
    """The nonlinearity. The inner knots of a piecewise-linear one are parameters too."""

    shape: Shape
    knots: Floats
    c: Floats

    @property
    def basis(self) -> Piecewise:
        return _basis(self.shape, self.knots.tobytes(), len(self.c))

    @cached_property
    def function(self) -> Piecewise:
        return self.basis.combined(self.c)

    @property
    def free_knots(self) -> Floats:
        return self.knots[1:-1] if self.shape == "piecewise-linear" else self.knots[:0]

    @property
    def is_straight(self) -> bool:
        return len(self.c) == 2


@lru_cache(maxsize=16)
def _basis(shape: Shape, knots: bytes, size: int) -> Piecewise:
    return basis(shape, np.frombuffer(knots), size)


@dataclass(frozen=True)
class Candidate:
    """y = level + second(curve(first(u) + w)) + e."""

    first: Block
    curve: Curve
    second: Block
    level: float = 0.0
    # Empty without process noise. Else the logarithms of the deviations of w and of e, and then
    # the inverse hyperbolic tangents of w's reflection coefficients: any values give a valid w.
    noise: Floats = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def _parts(self) -> list[Floats]:
        first, curve, second = self.first, self.curve, self.second
        inner = [first.b, first.f[1:], curve.c, curve.free_knots, second.b, second.f[1:]]
        return [*inner, np.array([self.level]), self.noise]

    @cached_property
    def places(self) -> dict[str, slice]:
        ends = pairwise(accumulate(map(len, self._parts), initial=0))
        return {name: slice(*pair) for name, pair in zip(_PARTS, ends, strict=True)}

    @property
    def vector(self) -> Floats:
        return np.concatenate(self._parts)

    def at(self, vector: Floats) -> Self:
        b_in, f_in, c, inner, b_out, f_out, level, noise = (vector[p] for p in self.places.values())
        knots = self.curve.knots
        if len(inner):
            knots = np.concatenate([knots[:1], inner, knots[-1:]])
        return type(self)(
            replace(self.first, b=b_in, f=np.append(1.0, f_in)),
            Curve(self.curve.shape, knots, c),
            replace(self.second, b=b_out, f=np.append(1.0, f_out)),
            float(level[0]),
            noise,
        )

    def feasible(self, vector: Floats) -> Floats:
        """With stable blocks, and the knots in order."""
        vector = vector.copy()
        for name in ("f_in", "f_out"):
            vector[self.places[name]] = stabilised(vector[self.places[name]])
        if count := len(self.curve.free_knots):
            low, high = self.curve.knots[[0, -1]]
            gaps = _KNOT_GAP * (high - low) * np.arange(1, count + 2)
            inner = np.maximum.accumulate(vector[self.places["knots"]] - gaps[:-1])
            vector[self.places["knots"]] = inner.clip(low, high - gaps[-1]) + gaps[:-1]
        return vector

    def inner(self, record: Record) -> Floats:
        """The nonlinearity's input, without process noise, on the scored rows."""
        return np.concatenate([self.first(piece.u)[piece.scored] for piece in record.pieces])

    def inner_changes(self, piece: Piece, x: Floats) -> Floats:
        """The derivatives of x = first(u) by that block's parameters, as rows."""
        block, samples = self.first, len(x)
        changes = np.zeros((len(block.b) + len(block.f) - 1, samples))
        through_u = Block(np.ones(1), block.f, block.delay)(piece.u)
        through_x = Block(-np.ones(1), block.f)(x)
        for lag in range(len(block.b)):
            changes[lag, lag:] = through_u[: samples - lag]
        for lag in range(1, len(block.f)):
            changes[len(block.b) + lag - 1, lag:] = through_x[: samples - lag]
        return changes

    def freedom(self, record: Record, held: tuple[str, ...] = ()) -> Floats:
        """(parameters, directions): the ways in which the parameters may move.

        Known blocks and the `held` parts stay. A gain or an offset could pass from block to block
        and change nothing, so the size of x and the mean and size of f(x) stay too.
        """
        places, moves = self.places, np.eye(len(self.vector))
        held += ("b_in", "f_in") * self.first.known + ("b_out", "f_out") * self.second.known
        for name in held:
            moves[:, places[name]] = 0
        piece = record.glimpse
        x = self.first(piece.u)
        values = self.curve.basis(x[piece.scored][:: len(x) // 500 + 1])
        z = self.curve.c @ values
        rules = [(places["c"], values.mean(axis=1))]
        if "b_out" not in held:
            rules.append((places["c"], values @ (z - z.mean())))
        if "b_in" not in held:
            rules.append((slice(places["f_in"].stop), self.inner_changes(piece, x) @ x))
        for place, weights in rules:
            effects = weights @ moves[place]
            if effects[pivot := np.abs(effects).argmax()]:
                moves -= np.outer(moves[:, pivot], effects / effects[pivot])
        return moves[:, moves.any(axis=0)]


@dataclass(frozen=True)
class Scored:
    """A candidate with its sum of squares, or what stands for that under the likelihood."""

    candidate: Candidate
    loss: float
    rows: int
    parameters: int
    converged: bool = True
    penalty: float = 0.0  # for what the loss cannot see

    @property
    def bic(self) -> float:
        # Below the floor the data are free of noise, and more parameters would fit rounding.
        mean_square = max(self.loss / self.rows, 1e-14)
        deviance = self.rows * np.log(mean_square) + self.penalty
        return float(deviance + self.parameters * np.log(self.rows))
