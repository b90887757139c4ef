"""The passes that a Bayesian fit makes over a record."""

from collections.abc import Iterator

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.methods.bayesian.details import Trajectory
from freerun.methods.bayesian.options import BayesianOptions, rough_fit
from freerun.methods.bayesian.posterior import Marginals
from freerun.methods.bayesian.recursion import Recursion
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.problem import anchor_weight

_POINTS = 500  # along a trajectory
_WORK = 200_000_000  # multiplications between two looks at the progress
_WINDOWS = 9


class Record:
    def __init__(self, method: BayesianOptions, setting: Setting, progress: Progress) -> None:
        data, self.setting, self._quiet = setting.data, setting, progress.silent()
        frame = setting.frame(list(range(len(setting.centre))))
        self.design = method.design(data, frame, setting.knows_gain)
        rests = {rows.start: rest for rows, rest in zip(setting.rows, setting.rests, strict=True)}
        self._rests = [rests.get(rows.start) for rows in data.rows]
        self._anchor = 0.0
        if method.na and any(rest is not None for rest in self._rests):
            # As in ARX, a start at rest counts as one measurement of the steady output.
            design, inputs = self.design, len(data.inputs)
            own = np.array([channel >= inputs for channel, _ in design.lags], bool)
            past = self.rough_fit(locally=False)[0][design.has_constant :][own]
            self._anchor = anchor_weight(past.ravel(), coupled=len(data.outputs) > 1)

    def blocks(self, progress: Progress | None = None) -> Iterator[Floats]:
        """A row for each sample, as (columns, rows)."""
        data, done = self.setting.data, 0
        most = max(_WORK // self.design.size**3, 64)
        for whole in self.design.blocks(data, self._rests, self._anchor):
            for start in range(0, whole.shape[1], most):
                (progress or self._quiet).report(done / len(data), "updating the posterior")
                yield (block := whole[:, start : start + most])
                done += block.shape[1]

    def rough_fit(self, locally: bool) -> tuple[Floats, Floats]:
        """Least squares on short windows along the record: an estimate and the noise's variances.

        With `locally`, the noise is the median window's own, which a change of the plant spares.
        """
        design, windows, usable = self.design, [], 0
        length, count = 4 * design.size + 40, design.regressors
        spacing, due = len(self.setting.data) // _WINDOWS, 0
        for block in design.blocks(self.setting.data, self._rests):
            self._quiet.check()
            known = np.flatnonzero(~np.isnan(block.sum(axis=0)))
            while due < usable + len(known):
                windows.append(block[:, known[due - usable :][:length]].T)
                due += max(spacing, len(windows[-1]))
            usable += len(known)
        if usable < count + 2:
            raise FreerunError(
                f"Too few samples for these orders: {usable} rows are complete, and the model "
                f"needs {count + 2}. Lower the orders or the delay, or use a longer range."
            )
        pooled = np.concatenate(windows)
        theta, variances = rough_fit(pooled, len(pooled), count)
        if locally:
            own = [rough_fit(rows, length, count)[1] for rows in windows if len(rows) == length]
            variances = np.minimum(variances, np.median(own or [variances], axis=0))
        return theta, variances

    def follow(self, recursion: Recursion, progress: Progress) -> tuple[Trajectory, Floats | None]:
        """Feed all the rows. With forgetting, each one's `Step.surprises` is returned too."""
        design, samples = self.design, len(self.setting.data)
        every = -(-samples // min(_POINTS, max(5_000_000 // design.size**2, 100)))
        forecast, done = recursion.forgetting < 1, 0
        rows: list[Floats] = []
        roots, degrees, surprises = [], [], []
        for block in self.blocks(progress):
            step = recursion.feed(block, every, forecast)
            # A block's first row has a snapshot, which is not needed if one was taken just before.
            skip = int(bool(rows) and -done % every >= block.shape[1])
            rows.append(np.arange(done, done + block.shape[1], every, dtype=float)[skip:])
            roots.append(step.snapshots[skip:].copy())
            degrees.append(step.degrees[::every][skip:])
            surprises += [step.surprises] if forecast else []
            done += block.shape[1]
        trajectory = Trajectory(
            design=design,
            forgetting=recursion.forgetting,
            rows=np.concatenate(rows),
            marginals=Marginals.of(design, np.concatenate(roots), np.concatenate(degrees)),
        )
        return trajectory, np.concatenate(surprises) if forecast else None

    def errors(self, theta: Floats) -> Floats:
        """The scaled one-step errors, as (samples, outputs)."""
        weights = np.vstack([-theta, np.eye(theta.shape[1])])
        return np.concatenate([block.T @ weights for block in self.blocks()])
