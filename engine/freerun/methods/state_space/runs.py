"""One stretch of scaled signals, and a predictor's errors and derivatives over it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.core import Floats, Integers, Progress
from freerun.methods.dynamic.setting import Frame, Stretch
from freerun.methods.state_space.layout import Blocks
from freerun.numerics.least_squares import floored_cholesky
from freerun.numerics.states import predict_states, prediction_errors, radius
from freerun.numerics.vectors import rescale

_BLOCK_VALUES = 60_000  # of the Jacobian at a time, so that they stay in the cache
_FORGOTTEN = -30.0  # the logarithm of what is left of a free response when it is dropped
_NO_ENTRIES = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Record:
    signals: Floats  # the outputs, the delayed inputs and a row of ones
    rest: Floats | None  # the inputs before it, if it starts at rest
    observed: Integers  # samples of each output

    @classmethod
    def of(cls, stretch: Stretch, frame: Frame, delays: tuple[int, ...], skip: int) -> Self:
        """Without a start at rest the inputs before the stretch are unknown, so `skip` rows go."""
        outputs, first = len(stretch.signals) - len(delays), skip * (stretch.rest is None)
        rest = None if stretch.rest is None else (stretch.rest - frame.centre) / frame.spread
        signals = np.empty((len(stretch.signals) + 1, max(len(stretch) - first, 0)))
        signals[-1] = 1
        for s, delay in enumerate((0,) * outputs + delays):
            lead = max(delay - first, 0)
            signals[s, :lead] = 0 if rest is None else rest[s]
            source = stretch.signals[s][max(first - delay, 0) :]
            rescale(signals[s, lead:], source, frame.centre[s], 1 / frame.spread[s])
        observed = np.full(outputs, signals.shape[1])
        if not stretch.complete:
            observed = np.isfinite(signals[:outputs]).sum(axis=1)
        return cls(signals, None if rest is None else rest[outputs:], observed)

    def __len__(self) -> int:
        return len(self.signals[0])


class Run:
    """The Jacobian and the weighted errors, with rows for the outputs of each sample in turn.

    A free initial state is solved for, and projected out of the derivatives.
    """

    def __init__(
        self, record: Record, model: Blocks, entries: Integers, weights: Floats, progress: Progress
    ) -> None:
        self.record, self.entries, self.weights, self.progress = record, entries, weights, progress
        self.system, self.gain = np.array(model.system), np.array(model.k)
        n = model.order
        self.state, self._start = np.zeros(n), np.zeros((n, len(entries)))
        self._reach = _reach(record, model) if record.rest is None else 0
        if record.rest is None:
            head = self._gram(_NO_ENTRIES, np.eye(n), self._reach)
            self.state = _solved(head[:n, :n], head[:n, n])
        elif record.rest.any():
            settled = np.linalg.pinv(np.eye(n) - model.a)
            self.state = settled @ model.b @ record.rest
            drive = np.zeros(model.whole.shape[1])
            drive[: n + len(record.rest)] = np.append(self.state, record.rest)
            moves = entries[:, 0] < n
            self._start[:, moves] = settled[:, entries[moves, 0]] * drive[entries[moves, 1]]

    def __len__(self) -> int:
        return int(self.record.observed.sum())

    def errors(self) -> Floats:
        """Unweighted, as (samples, outputs); zero where an output is missing."""
        return prediction_errors(self.system, self.gain, self.state.copy(), self.record.signals)

    def gram(self) -> Floats:
        if self.record.rest is not None:
            return self._gram(self.entries, self._start, len(self.record))
        n, count = self._start.shape
        gram = self._gram(self.entries, np.eye(n, count + n, count), len(self.record))
        own, state = np.r_[:count, -1], slice(count, -1)
        explained = _solved(gram[state, state], gram[state, own])
        self._start = -explained[:, :-1]
        return np.asarray(gram[np.ix_(own, own)] - gram[own, state] @ explained, float)

    def blocks(self) -> Iterator[Floats]:
        """Call `gram` first: it finds how the initial state follows the parameters."""
        return self._blocks(self.entries, self._start, len(self.record))

    def _gram(self, entries: Integers, start: Floats, samples: int) -> Floats:
        gram = np.zeros((start.shape[1] + 1,) * 2)
        with np.errstate(all="ignore"):
            for block in self._blocks(entries, start, samples):
                if block.shape[1] == len(gram):
                    gram += block.T @ block
                else:
                    own = np.r_[: len(entries), -1]
                    gram[np.ix_(own, own)] += block.T @ block
        return gram

    def _blocks(self, entries: Integers, start: Floats, samples: int) -> Iterator[Floats]:
        """Derivatives beyond `entries`, by the initial state, are dropped once it is forgotten."""
        state, sensitivity = self.state.copy(), start.copy()
        step = max(_BLOCK_VALUES // ((start.shape[1] + 1) * len(self.weights)), 2 * start.shape[1])
        for first in range(0, samples, step):
            self.progress.check()
            if first >= self._reach:
                sensitivity = np.ascontiguousarray(sensitivity[:, : len(entries)])
            out = np.empty(
                (min(step, samples - first), len(self.weights), sensitivity.shape[1] + 1)
            )
            signals = self.record.signals, first, self.weights
            predict_states(self.system, self.gain, state, *signals, entries, sensitivity, out)
            yield out.reshape(-1, out.shape[2])


def _reach(record: Record, model: Blocks) -> int:
    """The samples in which the initial state still shows."""
    slowest, unseen = max(radius(model.predictor), 1e-3), 0
    if record.observed.min() < len(record):  # nothing corrects the state across a gap
        slowest = max(slowest, radius(model.a))
        unseen = np.isfinite(record.signals[: len(model.c)]).argmax(axis=1).max()
    if slowest >= 1:
        return len(record)
    return int(min(unseen + _FORGOTTEN / np.log(slowest) + 2 * model.order, len(record)))


def _solved(gram: Floats, target: Floats) -> Floats:
    if not np.isfinite(gram).all():
        return np.full(target.shape, np.nan)
    lower = floored_cholesky(gram)
    solution = np.linalg.solve(lower.T, np.linalg.solve(lower, target))
    # One refinement takes the floor's bias out of the directions that the data do determine.
    rest = np.linalg.solve(lower.T, np.linalg.solve(lower, target - gram @ solution))
    return np.asarray(solution + rest, float)
