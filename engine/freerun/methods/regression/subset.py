"""Least squares on the rows with the best signal-to-noise ratio."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from freerun.core import Array, Floats, FreerunError, Integers, Progress, Value
from freerun.methods.base import ADVANCED
from freerun.methods.polynomial.assembly import Plan, assemble, named_parameters
from freerun.methods.polynomial.options import Coupled
from freerun.methods.regression.base import RegressionMethod, Seed, Solution
from freerun.methods.regression.noise import GivenLevel, NoiseLevel, by_sample, variance_of
from freerun.methods.regression.table import Table
from freerun.methods.regression.weighted import weighted_equation
from freerun.numerics.filters import filtered
from freerun.numerics.kmeans import kmeans
from freerun.numerics.least_squares import floored_cholesky

_SMOOTHING = 0.9  # of the signal's power, over past rows only, which know nothing of this noise
_DEPTH = 1e-4  # signals fainter than this share of the mean power count as equally faint


class SnrGroups(Value):
    """Groups of rows, from the best signal-to-noise ratio to the worst."""

    kind = "snr-groups"

    ranks: Array  # (samples, outputs): each row's group from 0; NaN in rows that have none
    decibels: Array  # (groups, outputs): the mean SNR
    sizes: Array  # (groups, outputs)
    alone: Array  # (groups, parameters): each group's own estimate, NaN where it has none
    accumulated: Array  # the same, of each group with all the better ones
    expected_errors: Array  # (groups,): of the accumulated estimates, relative to all the rows'
    kept: tuple[int, ...]  # the groups that were fitted


class SNRSubset(RegressionMethod):
    """ARX on the part of the record with the best signal-to-noise ratio.

    Rows are grouped by SNR, and groups are added from the best while the expected error falls.
    """

    kind = "snr-subset"
    title = "Best-SNR subset"
    expressions = ("noise_level",)

    groups: int = Field(default=20, ge=1, le=200, description="Levels of SNR to group the rows in")
    keep: int | None = Field(
        default=None,
        ge=1,
        description="How many of the best groups to fit; automatic takes the least expected error",
    )
    noise_level: GivenLevel = None
    alone: bool = Field(
        default=False,
        description="Fit only the group whose rank is keep, without the better ones",
        json_schema_extra=ADVANCED,
    )
    seed: Seed = Field(default=0, json_schema_extra=ADVANCED)
    coupled: Coupled = True

    @model_validator(mode="after")
    def _check_keep(self) -> Self:
        if (self.keep or 0) > self.groups or (self.alone and self.keep is None):
            raise FreerunError(f"Give keep as a group's rank, from 1 to {self.groups}.")
        return self

    def label_for(self, has_inputs: bool) -> str:
        return super().label_for(has_inputs).replace("SNRSubset", "SNR subset")

    def _solve(self, plan: Plan, tables: list[Table], progress: Progress) -> Solution:
        variances = [variance_of(table, self.noise_level) for table in tables]
        ranked = [self._ranked(*each, progress) for each in zip(tables, variances, strict=True)]
        ranks = [rank for rank, _ in ranked]
        count = max(int(rank.max()) for rank in ranks) + 1
        paths = [_path(*each, count) for each in zip(tables, ranks, variances, strict=True)]
        expected = np.mean([errors for _, errors in paths], axis=0) ** 0.5
        kept = min(self.keep or count - int(expected[::-1].argmin()), count)
        first = kept - 1 if self.alone else 0
        equations = [
            weighted_equation(table, ((first <= rank) & (rank < kept)).astype(float))
            for table, rank in zip(tables, ranks, strict=True)
        ]
        parameters = named_parameters(plan, equations)

        def physical(kind: int, group: int) -> Floats:
            thetas = [estimates[kind, group] for estimates, _ in paths]
            if np.isnan(np.concatenate(thetas)).any():
                return np.full(len(parameters.entries), np.nan)
            own = [table.equation(theta, None) for table, theta in zip(tables, thetas, strict=True)]
            return parameters.values(assemble(plan, own))

        sizes = np.array([np.bincount(rank + 1, minlength=count + 1)[1:] for rank in ranks]).T
        sums = [np.bincount(rank + 1, snr, count + 1)[1:] for rank, snr in ranked]
        groups = SnrGroups(
            ranks=by_sample(tables, [np.where(rank < 0, np.nan, rank) for rank in ranks]),
            decibels=np.array(sums).T / np.where(sizes, sizes, np.nan),
            sizes=sizes.astype(float),
            alone=np.array([physical(0, group) for group in range(count)]),
            accumulated=np.array([physical(1, group) for group in range(count)]),
            expected_errors=expected,
            kept=tuple(range(first, kept)),
        )
        levels = [NoiseLevel.of(tables, variances)] * (self.noise_level is None)
        remark = f"{'group' if self.alone else 'best'} {kept} of {count}"
        return Solution(equations, remark, details=[groups, *levels])

    def _ranked(
        self, table: Table, variance: Floats, progress: Progress
    ) -> tuple[Integers, Floats]:
        """Each row's group, or -1 for none, and its SNR in decibels."""
        known = np.isfinite(variance)
        squares = (table.matrix[:, :-1] @ table.plain) ** 2
        smoother = (np.array([1 - _SMOOTHING]), np.array([1, -_SMOOTHING]))
        pieces = table.pieces(squares)
        power = np.concatenate(
            [filtered(*smoother, piece - piece[0]) + piece[0] for piece in pieces]
        )
        power += _DEPTH * squares.mean() + 1e-100
        decibels = 10 * np.log10(power / np.where(known, variance, 1))
        labels = kmeans(decibels[known, None], min(self.groups, known.sum()), self.seed, progress)
        order = np.argsort(-np.bincount(labels, decibels[known]) / np.bincount(labels))
        ranks = np.full(len(table), -1)
        ranks[known] = np.argsort(order)[labels]
        return ranks, decibels


def _path(table: Table, ranks: Integers, variance: Floats, count: int) -> tuple[Floats, Floats]:
    """The estimates as (alone or accumulated, groups, parameters), and the expected errors.

    An error is the mean square, over all rows, of what the noise adds to an accumulated fit.
    """
    estimates, errors = np.full((2, count, table.size), np.nan), np.full(count, np.inf)
    regressors = table.matrix[:, :-1]
    whole = floored_cholesky(regressors.T @ regressors)
    rank, noise = len(table.factors(table.matrix).singular), np.zeros(whole.shape)
    so_far: Floats = np.zeros(
        (0, table.size + 1)
    )  # a triangle that stands for the better groups' rows
    for group in range(count):
        member = ranks == group
        rows = table.matrix[member]
        noise += (rows[:, :-1].T * variance[member]) @ rows[:, :-1]
        so_far = np.asarray(np.linalg.qr(np.concatenate([so_far, rows]), mode="r"))
        for kind, matrix in enumerate((rows, so_far)):
            factors = table.factors(matrix)
            if enough := len(factors.singular) >= rank and len(matrix) > table.size:
                estimates[kind, group] = factors.solution()
        if enough:
            root = factors.directions / factors.singular
            gain = whole.T @ root @ root.T
            errors[group] = np.sum(gain @ noise * gain)
    return estimates, errors / (errors[-1] if 0 < errors[-1] < np.inf else 1)
