"""Subspace estimates as starting points: several weightings, horizons and time scales."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.data.lineup import bridged
from freerun.methods.state_space.candidate import Candidate
from freerun.methods.state_space.layout import Blocks
from freerun.methods.state_space.options import StateSpaceOptions
from freerun.methods.state_space.problem import Problem, Signals
from freerun.numerics.regressors import span
from freerun.numerics.states import mirrored, radius
from freerun.numerics.strides import block_means, time_scale
from freerun.numerics.subspace import Record, Subspace, Weighting, Windows, whole_windows

MAX_COLUMNS = 4000  # of the Gram matrix: twice the horizon times the channels
_HORIZON, _FEEDBACK_HORIZON = 15, 30
_ROWS_PER_COLUMN = 2


@dataclass(frozen=True)
class View:
    weighting: Weighting
    horizon: int
    stride: int = 1


@dataclass
class Starts:
    """Each Gram matrix and decomposition is computed once, when it is first needed."""

    signals: Signals
    method: StateSpaceOptions
    feedthrough: bool
    under_feedback: bool
    progress: Progress
    _windows: dict[tuple[int, int], Windows] = field(default_factory=dict)
    _subspaces: dict[View, Subspace] = field(default_factory=dict)

    @property
    def outputs(self) -> int:
        return len(self.signals.frame.centre) - len(self.signals.delays)

    @cached_property
    def main_view(self) -> View:
        weighting, horizon = self.method.weighting, self.method.horizon
        if weighting == "auto":
            weighting = "ssarx" if self.under_feedback else "cva"
        fewest = -(-(self.method.order or 1) // self.outputs) + 1
        if horizon is None:
            usual = _FEEDBACK_HORIZON if weighting == "ssarx" else _HORIZON
            horizon = max(min(max(usual, 2 * fewest), self._longest_horizon(1)), fewest)
        if horizon < fewest:
            raise FreerunError(f"This order needs a horizon of at least {fewest}.")
        if 2 * horizon * len(self.signals.frame.centre) > MAX_COLUMNS:
            raise FreerunError(
                f"Twice the horizon times the channels must stay within {MAX_COLUMNS}. "
                "Shorten the horizon, or leave channels out."
            )
        if 2 * horizon > self._longest_window:
            raise FreerunError(
                f"Too few samples for a horizon of {horizon}. Lower the order or the horizon, or "
                "use a longer range."
            )
        return View(weighting, horizon)

    @cached_property
    def views(self) -> list[View]:
        return list(dict.fromkeys(self._views()))

    @cached_property
    def stride(self) -> int:
        """Above 1 where the data are oversampled."""
        y = max((record.signals[: self.outputs] for record in self.signals.records), key=np.size)
        scale = max(time_scale(x - x.mean()) for x in np.nan_to_num(y[:, :100_000]))
        return scale // 3 if scale > 6 else 1

    def _views(self) -> Iterator[View]:
        main = self.main_view
        yield main
        if (stride := self.stride) > 1:
            yield View(main.weighting, min(main.horizon, self._longest_horizon(stride)), stride)
        others: tuple[Weighting, ...] = ("ssarx", "moesp", "cva")
        if self.method.weighting == "auto":
            yield from (View(other, main.horizon) for other in others if other != main.weighting)
        if self.method.horizon is None:
            yield View(main.weighting, min(3 * main.horizon, self._longest_horizon(1)))
            yield View(main.weighting, main.horizon // 2)

    def of(self, problem: Problem, likeliest: bool = False) -> Iterator[Candidate]:
        """The likeliest first: the main view, and the coarse one if the data are oversampled."""
        for number, view in enumerate(self.views):
            wanted = not likeliest or not number or view.stride > 1
            if wanted and (view.horizon - 1) * self.outputs >= problem.order:
                yield self.candidate(problem, view)

    def candidate(self, problem: Problem, view: View) -> Candidate:
        found, model = self.subspace(view), problem.blank()
        dynamics = found.dynamics(problem.order)
        a = dynamics.a if view.stride == 1 else _root(dynamics.a, view.stride)
        if problem.keeps_stable or not problem.predicts or view.stride > 1:
            a = mirrored(a)
        model.a[:], model.c[:] = a, dynamics.c
        if problem.predicts and view.stride == 1:
            model.k[:] = found.kalman_gain(replace(dynamics, a=a))
        return Candidate(problem, problem.feasible(model.theta)).with_drive()

    def subspace(self, view: View) -> Subspace:
        if view not in self._subspaces:
            if (key := (view.horizon, view.stride)) not in self._windows:
                records, centred = self._records(*key), self.signals.frame.has_constant
                records = [(s if centred else s[:-1], runs) for s, runs in records]
                self._windows[key] = Windows(
                    records, self.outputs, view.horizon, centred, self.progress
                )
            self._subspaces[view] = Subspace(self._windows[key], view.weighting, self.feedthrough)
        return self._subspaces[view]

    def _longest_horizon(self, stride: int) -> int:
        lengths = np.array([len(record) // stride for record in self.signals.records])
        channels = len(self.signals.frame.centre)
        horizons = np.arange(1, min(MAX_COLUMNS // (2 * channels), 200) + 1)
        rows = np.maximum(lengths - 2 * horizons[:, None] + 1, 0).sum(axis=1)
        enough = rows >= _ROWS_PER_COLUMN * 2 * horizons * channels
        return min(int(np.count_nonzero(enough)), self._longest_window // 2)

    @property
    def _longest_window(self) -> int:
        return max(map(len, self.signals.records)) - (self.method.order or 1)

    def _records(self, horizon: int, stride: int) -> list[Record]:
        every = [record.signals for record in self.signals.records]
        if any(record.observed.min() < len(record) for record in self.signals.records):
            whole = [(s, whole_windows(np.isfinite(s.sum(axis=0)), horizon)) for s in every]
            rows = sum(int(np.diff(runs).sum()) for _, runs in whole)
            if stride == 1 and rows >= _ROWS_PER_COLUMN * 2 * horizon * len(every[0]):
                return whole
            if not self.method.refine:
                raise FreerunError(
                    "Too few samples are left between the missing outputs for this horizon. "
                    "Shorten it, or turn refine on, which needs no unbroken outputs."
                )
            # Only the start sees these.
            every = [np.array([bridged(x, np.isfinite(x)) for x in s]) for s in every]
        if stride > 1:
            every = [block_means(signals, stride) for signals in every]
        return [(signals, span(0, signals.shape[1])) for signals in every]


def grown(smaller: Candidate | None, problem: Problem, pole: float) -> Candidate:
    """One order up from `smaller`, with a new state that at first changes nothing."""
    model, n = problem.blank(), problem.order - 1
    if smaller:
        old = smaller.model.whole
        model = Blocks(np.insert(np.insert(old, n, 0, axis=0), n, 0, axis=1), n + 1)
    model.a[n, n] = pole
    worst = smaller.mean_squares.argmax() if smaller else slice(None)
    model.c[worst, n] = 1 - abs(pole)
    return Candidate(problem, model.theta).with_drive()


def _root(a: Floats, stride: int) -> Floats:
    """The transition over one sample, from that over `stride`."""
    poles, vectors = np.linalg.eig(a)
    poles = np.where(poles.imag == 0, np.abs(poles), poles).astype(complex)  # keeps the root real
    root: Floats = (vectors * poles ** (1 / stride) @ np.linalg.pinv(vectors)).real
    return root if np.isfinite(radius(root)) else a
