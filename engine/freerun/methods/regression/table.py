"""One output's ARX equation as a table of rows, which a method may weight, filter or group."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from freerun.core import Floats, FreerunError, Integers, Progress
from freerun.data.per_sample import per_sample
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.equation import Equation, refuse_too_few_samples
from freerun.methods.polynomial.problem import Problem, anchor_weight
from freerun.methods.polynomial.structure import Structure
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.dense import Dense
from freerun.numerics.least_squares import Factors, factorise
from freerun.numerics.noise_level import noise_variance
from freerun.numerics.regressors import Regressors, lagged

MAX_VALUES = 200_000_000  # rows times columns


class Table:
    """`matrix` holds the scaled regressors, the constant if there is one, and then the output."""

    def __init__(
        self, setting: Setting, structure: Structure, sources: list[int], progress: Progress
    ) -> None:
        self.data, self.structure, self.sources = setting.data, structure, sources
        self.name = self.data.outputs[sources[0] - len(self.data.inputs)].name
        self.frame, self.progress = setting.frame(sources), progress
        problem = Problem(structure, setting.stretches(sources), self.frame, progress)
        refuse_too_few_samples(problem, self.name)
        self.columns = lagged(
            *((term.source, range(term.lag, term.lag + term.nb)) for term in structure.terms),
            (structure.signals, [0] * self.frame.has_constant),
            (0, [0]),
        )
        self.size = len(self.columns) - 1
        refuse_too_large(problem.rows, self.size)
        self.parts: list[Regressors] = []
        runs, resting = [], []
        for segment in problem.segments:
            signals = np.ones((structure.signals + 1, segment.work.shape[1]))
            signals[:-1] = segment.work[: structure.signals] + segment.levels[:, None]
            self.parts.append(Regressors(signals, self.columns, segment.runs))
            runs.append(segment.runs + (setting.rows[segment.stretch].start - structure.origin))
            if not segment.free_state:
                resting.append(np.append(segment.levels, 1)[self.columns[:, 0]])
        self.matrix = gathered(self.parts)
        starts, stops = np.concatenate(runs).T
        self.edges: Integers = np.append(0, np.cumsum(stops - starts))  # of the unbroken runs
        # Each row's place in the data.
        self.rows = np.arange(len(self)) + np.repeat(starts - self.edges[:-1], stops - starts)
        # As in ARX, a start at rest counts as one measurement of the steady output.
        self._resting = np.array(resting)
        self._pins: list[Dense] = []
        self._pin(self.matrix)

    def __len__(self) -> int:
        return len(self.matrix)

    @cached_property
    def plain(self) -> Floats:
        """The ordinary least-squares estimate."""
        return self.solve(self.matrix)

    @property
    def experiments(self) -> Integers:
        """The edges of the experiments among the rows."""
        return np.asarray(np.unique(self.rows.searchsorted(np.cumsum([0, *self.data.lengths]))))

    def values(self, option: str, text: str) -> Floats:
        """An expression's value in each row."""
        values: Floats = per_sample(self.data, option, text)[self.rows]
        if np.isnan(values).all():
            raise FreerunError(f"{option}: '{text}' has no value in the estimation range.")
        return values

    def _pin(self, matrix: Floats) -> None:
        """The weight of a start at rest depends on the poles, so it follows the estimate."""
        if len(self._resting):
            own = self.solve(matrix)[self.structure.own_past or slice(0)]
            self._pins = [Dense(anchor_weight(own, self.structure.is_coupled) * self._resting)]

    def factors(self, matrix: Floats) -> Factors:
        return factorise([Dense(matrix), *self._pins], progress=self.progress)

    def solve(self, matrix: Floats, factors: Factors | None = None) -> Floats:
        """Least squares on rows that were made from these."""
        factors = factors or self.factors(matrix)
        theta = factors.solution()
        # One refinement makes up for the digits that the Gram matrix lost.
        pulls = (residuals(m, theta) @ m for m in (matrix, *(pin.matrix for pin in self._pins)))
        pull = np.sum(list(pulls), axis=0)[:-1]
        theta += factors.directions @ (pull @ factors.directions / factors.singular**2)
        return theta

    def pieces(self, values: Floats) -> list[Floats]:
        return [values[start:stop] for start, stop in pairwise(self.edges.tolist())]

    def noise_variance(self, errors: Floats, edges: Integers | None = None) -> Floats:
        edges = self.experiments if edges is None else edges
        return noise_variance(errors, edges, max(20, 4 * self.size))

    def fitted(self, matrix: Floats, converged: bool = True) -> Equation:
        """The solution of these rows, with its covariance."""
        self._pin(matrix)
        factors = self.factors(matrix)
        theta = self.solve(matrix, factors)
        spread = self._covariance(matrix, factors, residuals(matrix, theta))
        return self.equation(theta, spread, converged)

    def _covariance(self, matrix: Floats, bread: Factors, errors: Floats) -> Floats | None:
        """A sandwich that allows for the errors' colour and for changes in their level."""
        if len(bread.singular) < self.size or len(matrix) <= self.size:
            return None
        whole = np.array([0, len(errors)])
        level = np.sqrt(self.noise_variance(errors, whole))
        if np.ptp(level):
            # The loud rows' share of the estimate's error would pass for colour in the quiet ones.
            errors = residuals(matrix, self.solve(matrix * (level.min() / level)[:, None]))
            level = np.sqrt(self.noise_variance(errors, whole))
        typical = float(level.mean())
        parts = [Dense(matrix * (level / typical)[:, None]), *self._pins]
        meat = bread if np.ptp(level) == 0 else factorise(parts, progress=self.progress)
        variance = np.array([[typical**2 * len(matrix) / (len(matrix) - self.size)]])
        spread = covariance(
            parts, meat, [autoregression([errors / level])], variance, self.progress
        )
        if meat is bread:
            return spread
        root = bread.directions / bread.singular
        change = root @ (root.T @ np.sum([part.gram() for part in parts], axis=0)[:-1, :-1])
        return np.asarray(change @ spread @ change.T)

    def equation(self, theta: Floats, spread: Floats | None, converged: bool = True) -> Equation:
        errors, absent = residuals(self.matrix, theta), int(not self.frame.has_constant)
        loss = float(errors @ errors)
        if not np.isfinite(loss):
            raise FreerunError(f"The errors of '{self.name}' overflow. Check for wild values.")
        return Equation(
            structure=self.structure,
            frame=self.frame,
            theta=np.append(theta, [0.0] * absent),
            covariance=spread if spread is None or not absent else np.pad(spread, (0, 1)),
            mean_square=loss / len(self),
            variance=loss / (len(self) - self.size),
            converged=converged,
            rival=None,
        )

    def with_output(self, outputs: list[Floats]) -> Floats:
        """The matrix with another signal in the output's place in each of `parts`."""
        pairs = zip(outputs, self.parts, strict=True)
        return gathered([replace(p, signals=np.vstack([y, p.signals[1:]])) for y, p in pairs])


def gathered(parts: list[Regressors]) -> Floats:
    return np.concatenate([block.T for part in parts for block in part.blocks()], axis=1).T


def residuals(matrix: Floats, theta: Floats) -> Floats:
    return np.asarray(matrix @ np.append(-theta, 1.0))


def refuse_too_large(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise FreerunError(
            f"This method holds all its rows, and {rows:,} rows of {columns} columns are over its "
            f"limit of {MAX_VALUES:,} values. Lower the orders, or use a shorter range."
        )
