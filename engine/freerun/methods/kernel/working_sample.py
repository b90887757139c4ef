"""Medvedev and Chzhan's working sample: generated points that fill the sparse regions."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError, Integers, Mask, Progress
from freerun.methods.kernel.regressors import Local
from freerun.methods.kernel.sample import Sample
from freerun.models.kernel_map import KernelMap
from freerun.numerics.smoothing import Window, box_distances, box_weights, squared_distances

MOST_ROWS = 2000
_MOST_DRAWN = 8  # times the room that there is for them; more would only be thinned out again
_BISECTIONS = 12


@dataclass(frozen=True)
class Repair:
    """The maps before and after, and their leave-one-out forecasts for the real rows."""

    before: KernelMap
    after: KernelMap
    left_out_before: Floats
    left_out_after: Floats


@dataclass(frozen=True)
class WorkingSample:
    estimate: Local
    growth: float
    seed: int

    def fit(self, sample: Sample, progress: Progress) -> KernelMap:
        return self.repair(sample, progress).after

    def check(self, sample: Sample) -> None:
        if len(sample) > MOST_ROWS:
            raise FreerunError(
                f"A working sample repairs up to {MOST_ROWS} rows, and there are {len(sample)}. "
                "Turn working_sample off: so many rows leave no gaps that it could fill."
            )

    def repair(self, sample: Sample, progress: Progress) -> Repair:
        before = self.estimate.fit(sample, progress)
        points, parents = self._generate(sample, before.widths, progress)
        rows, window = sample.rows / before.widths, self.estimate.window
        exam = _Exam.of(sample, before.values, rows, points / before.widths, parents, window)
        scales = np.ones(1)
        if not isinstance(self.estimate.bandwidth, tuple):
            scales = np.append(scales, np.geomspace(0.3, 1.5, 14))
        forecasts = []
        for scale in scales:
            progress.check()
            forecasts.append(exam.forecasts(scale))
        best = np.square(np.nan_to_num(forecasts) - before.values).sum(axis=1).argmin()
        after = before.replace(
            centres=np.concatenate([sample.rows, points]),
            values=np.append(before.values, before.predict(points) - before.level),
            widths=before.widths * scales[best],
            generated=len(points),
        )
        alone = exam.forecasts(1.0, generated=False)
        return Repair(before, after, before.level + alone, before.level + forecasts[best])

    def _generate(
        self, sample: Sample, widths: Floats, progress: Progress
    ) -> tuple[Floats, Integers]:
        """The points that are kept, and the row around which each was drawn."""
        random, order = np.random.default_rng(self.seed), sample.spread(len(sample))
        rows, room = sample.rows[order], int((self.growth - 1) * len(sample))
        counts = neighbours(rows, widths)
        lacking = np.round(np.maximum(counts.mean() - counts, 0)).astype(int)
        parents = random.permutation(np.repeat(order, lacking))[: _MOST_DRAWN * room]
        points = sample.rows[parents] + widths * random.uniform(-1, 1, (len(parents), len(widths)))
        kept = _thinned(rows, points, room, progress)
        return points[kept], parents[kept]


def neighbours(rows: Floats, widths: Floats) -> Integers:
    """How many rows lie in the box about each, itself included."""
    counts: Integers = (box_distances(rows / widths, rows / widths) < 1).sum(axis=1)
    return counts


def _thinned(rows: Floats, points: Floats, room: int, progress: Progress) -> Mask:
    """Drop points near a real or a kept one, by the least distance that leaves room."""
    from scipy.spatial import KDTree

    kept = np.ones(len(points), bool)
    if len(points) <= room:
        return kept
    to_real, tree = np.asarray(KDTree(rows).query(points)[0]), KDTree(points)
    low, high, kept = 0.0, float(to_real.max()), ~kept
    for _ in range(_BISECTIONS):
        progress.check()
        distance = (low + high) / 2
        trial, crowded = np.zeros(len(points), bool), to_real < distance
        for i in np.flatnonzero(~crowded):
            if not crowded[i]:
                trial[i] = crowded[tree.query_ball_point(points[i], distance)] = True
        if trial.sum() <= room:
            high, kept = distance, trial
        else:
            low = distance
    return kept


@dataclass(frozen=True)
class _Exam:
    """Leave-one-out on a working sample that does not leak.

    A generated point carries the values of the real ones around it. So for each row that is left
    out, the points are labelled again without it, and those drawn around it are dropped.
    """

    rows: Floats
    points: Floats
    values: Floats
    window: Window
    visible: Mask  # (rows, rows)
    labels: Floats  # (rows, points); zero where not `labelled`
    labelled: Mask

    @classmethod
    def of(
        cls,
        sample: Sample,
        values: Floats,
        rows: Floats,
        points: Floats,
        parents: Integers,
        window: Window,
    ) -> "_Exam":
        visible = np.abs(sample.positions[:, None] - sample.positions) > sample.gap
        weights = _weights(rows, points, window)
        totals = visible @ weights
        labelled = visible[:, parents] & (totals > 0)
        labels = visible @ (weights * values[:, None]) / np.where(labelled, totals, np.inf)
        return cls(rows, points, values, window, visible, labels, labelled)

    def forecasts(self, scale: float, generated: bool = True) -> Floats:
        real = _weights(self.rows / scale, self.rows / scale, self.window) * self.visible
        sums, totals = real @ self.values, real.sum(axis=1)
        if generated:
            made = _weights(self.rows / scale, self.points / scale, self.window) * self.labelled
            sums, totals = sums + (made * self.labels).sum(axis=1), totals + made.sum(axis=1)
        forecasts: Floats = sums / np.where(totals > 0, totals, np.nan)
        return forecasts


def _weights(a: Floats, b: Floats, window: Window) -> Floats:
    if window == "gaussian":
        return np.exp(-0.5 * np.minimum(squared_distances(a, b), 1200.0))
    return box_weights(a, b, window)
