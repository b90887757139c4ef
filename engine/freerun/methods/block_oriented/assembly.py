"""From a candidate on scaled signals to a model in physical units, with its named parameters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.methods.block_oriented.candidate import Block, Candidate
from freerun.methods.block_oriented.plan import Plan
from freerun.methods.block_oriented.record import Record, Scaling
from freerun.methods.dynamic.estimate import Entry
from freerun.models.polynomial import PolynomialModel
from freerun.models.wiener_hammerstein import WienerHammersteinModel
from freerun.numerics.cell_filter import autoregression_of
from freerun.numerics.filters import ONE, memory
from freerun.numerics.piecewise import coefficients_of

_PASSES_CONSTANT = 0.1  # its steady gain, beside its gain for white noise
_NUDGE = 1e-4  # standard errors


@dataclass(frozen=True)
class Assembly:
    """Each block gets a steady gain of one, so that f is the steady-state curve in physical units.

    A known block keeps its gain, and one that passes no constant gets unit gain for white noise.
    """

    data: Dataset
    scaling: Scaling
    record: Record
    plan: Plan
    candidate: Candidate
    errors: Floats  # the standard deviation of the free run's errors, and then their filter D
    dither: float = 0.0

    @cached_property
    def model(self) -> WienerHammersteinModel:
        return self._model(self.candidate, None).resting_at(self.scaling.centre[0])

    @cached_property
    def entries(self) -> list[Entry]:
        model, candidate, entries = self.model, self.candidate, list[Entry]()

        def add(array: str, indices: range, name: str = "") -> None:
            entries.extend(Entry(f"{name or array}{i}", array, (i,)) for i in indices)

        for side, block in (("in", candidate.first), ("out", candidate.second)):
            if block.order and not block.known:
                add(f"b_{side}", range(block.delay, block.delay + len(block.b)))
                add(f"f_{side}", range(1, len(block.f)))
            if side == "in":
                add("c", range(len(model.c)))
                add("knots", range(1, len(candidate.curve.free_knots) + 1), "knot")
        if len(candidate.noise):
            levels = ("sd_w", "sd_e")[: 2 if self.plan.measurement_noise is None else 1]
            entries += [Entry(name, "noise_levels", (i,)) for i, name in enumerate(levels)]
            add("d_process", range(1, len(model.d_process)), "d")
        return entries

    def values(self, model: WienerHammersteinModel) -> Floats:
        return np.array([getattr(model, entry.array)[entry.index] for entry in self.entries])

    def covariance(self, scaled: Floats) -> Floats | None:
        """Of the named parameters, from that of the candidate's vector."""
        if not np.isfinite(scaled).all():
            return None
        sizes = np.sqrt(np.abs(scaled.diagonal())) + 1e-300
        squares, vectors = np.linalg.eigh(scaled / sizes / sizes[:, None])
        kept = squares > 1e-15 * squares[-1]
        steps = (sizes[:, None] * vectors[:, kept] * np.sqrt(squares[kept])).T
        centre, changes = self.values(self.model), []
        for step in steps:
            nudge = min(_NUDGE, 1e-5 / np.abs(step).max()) if np.abs(step).max() > 1e-5 else 1.0
            moved = self._model(self.candidate.at(self.candidate.vector + nudge * step), self.model)
            changes.append((self.values(moved) - centre) / nudge)
        root = np.array(changes).reshape(-1, len(centre))
        return np.asarray(root.T @ root)

    def inner(self) -> Floats:
        """x on the scored rows, without process noise."""
        scale, shift = self._inner_map(self.candidate)
        return self._inner * scale + shift

    def linear(self, block: Block) -> PolynomialModel:
        (u_centre, y_centre), (u_spread, y_spread) = self.scaling.centre, self.scaling.spread
        u = np.concatenate([block(piece.u)[piece.scored] for piece in self.record.pieces])
        y = np.concatenate([piece.y[piece.scored] for piece in self.record.pieces])
        gain = u @ (y - y.mean()) / (u @ (u - u.mean())) if any(self.plan.known) else 1.0
        b = np.append(np.zeros(block.delay), gain * block.b * y_spread / u_spread)
        return PolynomialModel.siso(b=b, f=block.f).replace(
            **self._channels,
            input_offset=[u_centre],
            output_offset=[y_centre + y_spread * np.mean(y - gain * u)],
            noise_variance=[y_spread**2 * np.var(y - gain * u)],
        )

    @property
    def _channels(self) -> dict[str, Any]:
        names = ("inputs", "outputs", "sample_time", "time_unit")
        return {name: getattr(self.data, name) for name in names}

    @cached_property
    def _inner(self) -> Floats:
        return self.candidate.inner(self.record)

    @cached_property
    def _passes(self) -> list[bool]:
        blocks = (self.candidate.first, self.candidate.second)
        return [abs(_steady_gain(b)) > _PASSES_CONSTANT * abs(_white_gain(b)) for b in blocks]

    def _gain(self, block: Block, side: int) -> float:
        if known := self.plan.known[side]:
            return float(block.b @ known.b / (known.b @ known.b))
        return _steady_gain(block) if self._passes[side] else _white_gain(block)

    def _inner_map(self, candidate: Candidate) -> tuple[float, float]:
        """The physical x is the scaled one times the first figure, plus the second."""
        gain = self._gain(candidate.first, 0)
        shift = self.scaling.centre[0] * _steady_gain(candidate.first) / gain
        return float(self.scaling.spread[0] / gain), float(shift)

    def _model(
        self, candidate: Candidate, like: WienerHammersteinModel | None
    ) -> WienerHammersteinModel:
        """`like` lends the knots that are no parameters, so that coefficients can be compared."""
        first, curve, noise = candidate.first, candidate.curve, candidate.noise
        (scale, shift), spread = self._inner_map(candidate), self.scaling.spread[1]
        outer_gain = self._gain(candidate.second, 1)
        second = candidate.second.scaled(1 / outer_gain)
        bias, lift = self.scaling.centre[1] + spread * candidate.level, 0.0
        if self._passes[1]:
            bias, lift = 0.0, bias / _steady_gain(second)
        knots = np.sort(curve.knots * scale + shift)
        centre = shift if curve.shape == "polynomial" and knots[0] * knots[-1] > 0 else 0.0
        if like:
            centre = like.centre
            if curve.shape != "polynomial":
                knots = np.array([like.knots[0], *knots[1:-1], like.knots[-1]])
                knots = like.knots if curve.shape == "spline" else knots

        def function(x: Floats) -> Floats:
            return np.asarray(spread * outer_gain * curve.function((x - shift) / scale) + lift)

        levels = [0.0, self.errors[0] * spread]
        if len(noise):
            measured = max(np.exp(2 * noise[1]) - self.dither**2, 0.0) ** 0.5
            levels = [np.exp(noise[0]) * abs(scale), measured * spread]
        return WienerHammersteinModel(
            **self._channels,
            input_offset=self.scaling.centre[:1],
            output_offset=self.scaling.centre[1:],
            b_in=np.append(np.zeros(first.delay), first.b / self._gain(first, 0)),
            f_in=first.f,
            b_out=second.b,
            f_out=second.f,
            shape=curve.shape,
            knots=knots,
            c=coefficients_of(curve.shape, knots, len(curve.c), centre, function),
            centre=centre,
            bias=bias,
            covered=like.covered
            if like
            else np.sort(np.array([self._inner.min(), self._inner.max()]) * scale + shift),
            noise_levels=np.array(levels),
            d_process=np.append(ONE, autoregression_of(np.tanh(noise[2:]))),
            d=self.errors[1:],
        )


def _steady_gain(block: Block) -> float:
    return float(block.b.sum() / block.f.sum())


def _white_gain(block: Block) -> float:
    """With the sign of the largest sample of the impulse response."""
    length = memory(block.f[1:].copy(), 100_000, 1e-8) + len(block.b)
    response = replace(block, delay=0)(np.eye(1, length)[0])
    return float(np.linalg.norm(response) * np.sign(response[np.abs(response).argmax()]))
