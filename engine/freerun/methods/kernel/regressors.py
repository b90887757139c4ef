"""The regressors: a scaled `Sample` in, a `KernelMap` out. Each tunes itself on what it is given.

kernel_map = GaussianProcess("smooth", centres=300).fit(Sample.in_time(rows, targets), progress)

`contest.choose` picks among several by cross-validation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.kernel.sample import Sample
from freerun.models.kernel_map import KernelMap
from freerun.numerics.gaussian_process import EXACT_ROWS, Covariance, deviance, posterior_weights
from freerun.numerics.smoothing import Smoother, Window

Bandwidth = Literal["shared", "per-input"] | tuple[float, ...]
_BOX_WIDTHS = np.geomspace(0.03, 8, 41)  # a box's loss jumps as neighbours come and go: scan it
_BELL_WIDTHS = np.geomspace(0.04, 10, 6)
_WIDTH_SCATTER = 1.5  # of the logs of the widths; a weak prior, which matters with few rows
_WIDTHS, _RIDGE = (0.005, 300.0), 1e-3
_FLAT = 0.15  # of a log likelihood, gained in two steps
_FIRST_ROWS, _PAIRS, _FEWEST_QUERIES = 1200, 2e7, 600
_BLOCK_ROWS, _BLOCKS = 1000, 2
_START_ROWS = 500
_SPARSE_CENTRES = 700
Objective = Callable[[Floats, float], tuple[float, Floats]]


class Regressor(Protocol):
    def fit(self, sample: Sample, progress: Progress) -> KernelMap: ...


@dataclass(frozen=True)
class Mean:
    """The baseline, which ignores the rows."""

    def fit(self, sample: Sample, progress: Progress) -> KernelMap:
        return KernelMap(
            rule="sum",
            shape="smooth",
            centres=sample.rows[:0],
            values=sample.targets[:0],
            widths=np.ones(sample.rows.shape[1]),
            level=float(sample.targets.mean()),
        )


@dataclass(frozen=True)
class Local:
    """Nadaraya-Watson or local-linear regression, with widths by leave-one-out."""

    linear: bool = False
    window: Window = "gaussian"
    bandwidth: Bandwidth = "per-input"
    widen: bool = False

    def fit(self, sample: Sample, progress: Progress) -> KernelMap:
        level, count = float(sample.targets.mean()), sample.rows.shape[1]
        widths, ridge = np.ones(count), _RIDGE
        if isinstance(self.bandwidth, tuple):
            widths *= self.bandwidth
        else:
            widths, ridge = self._tune(sample, level, progress)
        return KernelMap(
            rule="plane" if self.linear else "average",
            shape=self.window,
            centres=sample.rows,
            values=sample.targets - level,
            widths=widths,
            level=level,
            ridge=ridge * self.linear,
            widen=self.widen,
        )

    def _tune(self, sample: Sample, level: float, progress: Progress) -> tuple[Floats, float]:
        """On a part of a large sample first, since each trial costs a pass over all pairs."""
        shared, gaussian = self.bandwidth == "shared", self.window == "gaussian"
        ones, found = np.ones(sample.rows.shape[1]), None
        staged = gaussian and len(sample) > 1.3 * _FIRST_ROWS
        for part in [sample[sample.spread(_FIRST_ROWS)]] * staged + [sample]:
            values = part.targets - level
            smoother = Smoother(part.rows, values, self.window, self.linear)
            queries = max(int(_PAIRS / len(part)), _FEWEST_QUERIES)
            if found is None:
                few = part.left_out(300 if gaussian else min(queries, 1000))
                grid, losses = _BELL_WIDTHS if gaussian else _BOX_WIDTHS, []
                for width in grid:
                    progress.check()
                    estimates = smoother.estimate(part.rows[few.rows], width * ones, _RIDGE, few)
                    losses.append(np.square(np.nan_to_num(estimates) - values[few.rows]).sum())
                found = grid[np.argmin(losses)] * ones, _RIDGE
                if shared and not gaussian:
                    break
            objective = _left_out_deviance(smoother, part, queries)
            found = _descend(objective, *found, shared, (1e-7, 10.0), progress)
        assert found is not None
        return found


@dataclass(frozen=True)
class GaussianProcess:
    """With widths and noise by marginal likelihood. `centres` caps the size of the map."""

    covariance: Covariance = "smooth"
    shared: bool = False
    centres: int | None = None

    def fit(self, sample: Sample, progress: Progress) -> KernelMap:
        level, count = float(sample.targets.mean()), sample.rows.shape[1]
        values, used = sample.targets - level, sample.spread(_BLOCK_ROWS * _BLOCKS)
        parts = -(-len(used) // _BLOCK_ROWS)
        blocks = [(sample.rows[used[i::parts]], values[used[i::parts]]) for i in range(parts)]

        def objective(widths: Floats, noise: float) -> tuple[float, Floats]:
            return deviance(blocks, widths, noise, self.covariance)

        # From too wide a start, fine structure passes for noise and the search never finds it.
        starts = [np.full(count, share * np.sqrt(count)) for share in (0.1, 0.35, 1.2)]
        few = [(sample.rows[rows], values[rows]) for rows in [sample.spread(_START_ROWS)]]
        start = min(starts, key=lambda w: deviance(few, w, 0.05, self.covariance)[0])
        widths, noise = _descend(objective, start, 0.05, self.shared, (1e-8, 1e3), progress)
        most = self.centres or (EXACT_ROWS if len(sample) <= EXACT_ROWS else _SPARSE_CENTRES)
        scaled = sample.rows / widths
        chosen, weights = posterior_weights(scaled, values, noise, self.covariance, most, progress)
        return KernelMap(
            rule="sum",
            shape=self.covariance,
            centres=sample.rows[chosen],
            values=weights,
            widths=widths,
            level=level,
            ridge=noise,
        )


def _left_out_deviance(smoother: Smoother, sample: Sample, queries: int) -> Objective:
    left_out = sample.left_out(queries)
    half = len(left_out.rows) / 2

    def objective(widths: Floats, ridge: float) -> tuple[float, Floats]:
        loss, gradient = smoother.loss(widths, ridge, left_out)
        loss += 1e-12 * half
        return half * np.log(loss), half * gradient / loss

    return objective


def _descend(
    objective: Objective,
    widths: Floats,
    ridge: float,
    shared: bool,
    ridges: tuple[float, float],
    progress: Progress,
) -> tuple[Floats, float]:
    """Minimise minus a log likelihood over the logs of the widths and the ridge."""
    from scipy.optimize import Bounds, OptimizeResult, minimize

    count, size, values = len(widths), 0.0, [np.inf, np.inf]

    def unpacked(logs: Floats) -> tuple[Floats, float]:
        return np.exp(logs[:-1]) * np.ones(count), float(np.exp(logs[-1]))

    def penalised(logs: Floats) -> tuple[float, Floats]:
        nonlocal size
        progress.check()
        value, gradient = objective(*unpacked(logs))
        if shared:
            gradient = np.array([gradient[:-1].sum(), gradient[-1]])
        apart = (logs[:-1] - logs[:-1].mean()) / _WIDTH_SCATTER
        gradient[:-1] += apart / _WIDTH_SCATTER
        # The first step is the gradient itself, so that is brought to a length of one.
        size = size or max(float(np.linalg.norm(gradient)), 1.0)
        return (value + apart @ apart / 2) / size, gradient / size

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        values.append(intermediate_result.fun * size)
        if values[-3] - values[-1] < _FLAT:
            raise StopIteration

    start = np.log(np.append(widths[:1] if shared else widths, ridge))
    low, high = np.log([_WIDTHS] * (len(start) - 1) + [ridges]).T
    found = minimize(
        penalised,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(low, high),
        callback=stop_when_flat,
        options={"maxfun": 60, "maxls": 6, "ftol": 0, "gtol": 1e-8},
    )
    return unpacked(found.x)
