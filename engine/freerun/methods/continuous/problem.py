"""One output's least-squares problem, on scaled signals."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self, final

import numpy as np

from freerun.core import Floats, Integers, Mask, Progress
from freerun.methods.continuous.forms import Form
from freerun.methods.continuous.prior import surprises
from freerun.methods.continuous.segments import Record, Segment
from freerun.methods.continuous.sensitivities import Sensitivities
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.numerics.filters import stabilised
from freerun.numerics.least_squares import Factors, factorise, thin_svd
from freerun.numerics.regressors import Regressors, lagged, span

_SHORT = 2000  # rows over which free responses are followed whatever their decay
_DISTINCT = 1e-7  # the least singular value of free responses that count as different


@final
@dataclass
class Problem:
    """The parameters are those of each input's form, a constant, then the noise model's tail.

    Where a branch integrates, the constant is a drift, and each stretch has a level of its own.
    Initial states are solved for within each evaluation.
    """

    record: Record
    forms: dict[int, Form]  # by input
    progress: Progress
    _parts: tuple[bytes, list[Regressors]] = field(default=(b"", []), init=False)

    def __post_init__(self) -> None:
        record, forms = self.record, self.forms.values()
        edges = [0, *accumulate(len(form.lower) for form in forms)]
        self.places = dict(zip(self.forms, (slice(*e) for e in pairwise(edges)), strict=True))
        self.constant = edges[-1]
        self.integrates = any(form.shape.integrator for form in forms)
        # An integrator that rests has no drift.
        self.balanced = self.integrates and record.rests_at_centre
        reach = np.inf if self.frame.has_constant and not self.balanced else 0.0
        common = np.array([reach, *[np.inf] * record.noise])
        self.lower = np.concatenate([*(form.lower for form in forms), -common])
        self.upper = np.concatenate([*(form.upper for form in forms), common])
        self.free = np.concatenate([*(form.free for form in forms), common > 0])
        self.free[self.constant + 1 :] = not record.holds_noise
        self.rows = sum(segment.rows for segment in record.segments)
        poles = sum(form.shape.poles for form in forms)
        self.states = sum(poles * s.free_state + self.integrates for s in record.segments)

    @property
    def stretches(self) -> list[Stretch]:
        return self.record.stretches

    @property
    def frame(self) -> Frame:
        return self.record.frame

    @property
    def spare_rows(self) -> int:
        return self.rows - self.states - int(self.free.sum())

    @property
    def fewest_rows(self) -> int:
        return max(20 * self.record.lead, 100 * len(self.free))

    def on(self, stretches: list[Stretch]) -> Self:
        return replace(self, record=replace(self.record, stretches=stretches))

    def feasible(self, theta: Floats) -> Floats:
        theta = theta.clip(self.lower, self.upper)
        if self.record.noise:
            theta[self.constant + 1 :] = stabilised(theta[self.constant + 1 :])
        return theta

    def linearise(self, theta: Floats, free: Mask | None = None) -> Factors:
        if not (parts := self.evaluate(theta)):
            return Factors.infeasible(self.rows, len(theta))
        if free is not None:
            return factorise(parts, free & self.free, self.progress)
        walls = (theta >= self.upper) * 1.0 - (theta <= self.lower)
        if self.record.worth == np.inf:
            return factorise(parts, self.free, self.progress, walls)
        # The loss is squares * (1 + surprise / worth), so an exact fit owes nothing to the prior.
        rows = np.zeros((len(theta) + 1, 2 * len(self.forms)))
        for k, (j, form) in enumerate(self.forms.items()):
            own = surprises(form, theta[self.places[j]])
            rows[self.places[j], 2 * k : 2 * k + 2], rows[-1, 2 * k : 2 * k + 2] = own[1:], -own[0]
        squares, surprise = (
            sum(float(e @ e) for e in self.errors(theta)),
            float(rows[-1] @ rows[-1]),
        )
        rows *= np.sqrt(squares / (self.record.worth + surprise))
        prior = Regressors(rows, self._prior_columns, span(0, rows.shape[1]))
        factors = factorise([*parts, prior], self.free, self.progress, walls)
        if np.isfinite(factors.loss):
            factors.loss = squares * (1 + surprise / self.record.worth)
        return factors

    def errors(self, theta: Floats) -> list[Floats]:
        return self._scored(theta, self.constant + 1)

    def residuals(self, theta: Floats) -> list[Floats]:
        """Of the free run, before the noise model."""
        return self._scored(theta, self.constant + 1 + bool(self.record.noise))

    def _scored(self, theta: Floats, row: int) -> list[Floats]:
        pieces = [[p.signals[row, a:b] for a, b in p.runs] for p in self.evaluate(theta)]
        return [runs[0] if len(runs) == 1 else np.concatenate(runs) for runs in pieces]

    def evaluate(self, theta: Floats) -> list[Regressors]:
        """Each segment's Jacobian and error; nothing where a branch is unstable."""
        if theta.tobytes() != self._parts[0]:
            self._parts = b"", []  # frees the last evaluation's memory first
            step, parts = self.record.step, []
            with np.errstate(all="ignore"):
                filters = {
                    j: Sensitivities(form, theta[self.places[j]], step)
                    for j, form in self.forms.items()
                }
                if all(f.is_stable and np.isfinite(f.system).all() for f in filters.values()):
                    modes = self._modes(filters)
                    parts = [self._part(s, theta, filters, modes) for s in self.record.segments]
            self._parts = theta.tobytes(), parts
        return self._parts[1]

    def _modes(self, filters: dict[int, Sensitivities]) -> dict[int, Floats]:
        rows = max((len(s.y) - s.first for s in self.record.segments if s.free_state), default=0)
        lagging = {j: f for j, f in filters.items() if self.forms[j].shape.poles and rows}
        if lagging and rows > _SHORT and not self.integrates:
            rows = int(min(rows, max(f.memory for f in lagging.values()) + 100))
        return {j: f.modes(rows) for j, f in lagging.items()}

    @cached_property
    def _columns(self) -> Integers:
        error, lags = self.constant + 1, range(1, self.record.noise + 1)
        return lagged(*((row, [0]) for row in range(error)), (error + 1, lags), (error, [0]))

    @cached_property
    def _prior_columns(self) -> Integers:
        return lagged(*((row, [0]) for row in range(len(self.free) + 1)))

    def _part(
        self,
        segment: Segment,
        theta: Floats,
        filters: dict[int, Sensitivities],
        modes: dict[int, Floats],
    ) -> Regressors:
        """The rows of `work` are the derivatives, the error, and minus the free run's error."""
        error, noise, length = self.constant + 1, self.record.noise, len(segment.y)
        work = np.empty((error + 1 + bool(noise), length))
        work[self.constant] = np.arange(length) * self.record.step if self.integrates else 1.0
        np.subtract(segment.y, theta[self.constant] * work[self.constant], out=work[error])
        for j, each in filters.items():
            self.progress.check()
            outputs = each.run(segment.u[j], segment.before[j])
            work[error] -= outputs[0]
            work[self.places[j]] = outputs[1:]
        if noise:
            work[-1] = -work[error]
            segment.whiten(work[:-1], theta[error:])
        basis = self._solve_state(work, segment, theta[error:], filters, modes)
        if not noise:
            return Regressors(work, self._columns, segment.runs)
        work[-1, : segment.first] = 0
        padded = np.concatenate([np.zeros((len(work), noise)), work], axis=1)
        return Regressors(padded, self._columns, segment.runs + noise, basis)

    def _solve_state(
        self,
        work: Floats,
        segment: Segment,
        tail: Floats,
        filters: dict[int, Sensitivities],
        modes: dict[int, Floats],
    ) -> Floats | None:
        """Take the best free response out of the error. Returns an orthonormal basis of those."""
        rows, error = len(segment.y) - segment.first, self.constant + 1
        modes = {j: m[:, :rows] for j, m in modes.items() if segment.free_state}
        responses = [filters[j].free_responses(m) for j, m in modes.items()]
        responses += [np.ones((1, rows))] * self.integrates
        if not responses:
            return None
        raw = np.concatenate(responses)
        reach = slice(segment.first, segment.first + raw.shape[1])
        seen = segment.weighed(raw, tail)
        sizes = np.sqrt(np.einsum("ij,ij->i", seen, seen)) + 1e-300
        if not np.isfinite(sizes).all():
            work[error] = np.inf
            return None
        basis, singular, mixtures = thin_svd(seen.T / sizes)
        rank = np.count_nonzero(singular > _DISTINCT)
        basis, head = np.ascontiguousarray(basis[:, :rank].T), work[: error + 1, reach]
        weights = (basis @ head[error] / singular[:rank]) @ mixtures[:rank] / sizes
        if len(tail):
            work[-1, reach] += weights @ raw
        for (j, own), response in zip(modes.items(), responses, strict=False):
            change = filters[j].free_derivatives(own, weights[: len(response)])
            head[self.places[j]][:-1] += segment.weighed(change, tail)
            weights = weights[len(response) :]
        head -= (head @ basis.T) @ basis
        return basis
