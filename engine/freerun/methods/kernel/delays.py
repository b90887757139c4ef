"""A delay for each input of a plant with no dynamics, whatever the shape of its function."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Integers, Progress
from freerun.data.dataset import Dataset

_MOST_ROWS = 3000
_SWEEPS = 4
_FEW_INPUTS = 5  # up to this many, products of inputs are tried too
_EVIDENCE = 12.0  # in deviance, for a delay other than zero, besides the cost of the search


@dataclass(frozen=True)
class _Search:
    """A cubic in each input stands in for the function: it is enough to tell when inputs act."""

    x: Floats  # scaled, with zero for an empty cell
    rows: list[Integers]  # of each output; far enough into their experiment for any delay
    longest: int
    degree: int

    def terms(self, own: Floats, others: Floats) -> Floats:
        """As (..., rows, terms), for `own` as (..., rows)."""
        powers = own[..., None] ** np.arange(1, self.degree + 1)
        if self.degree == 1 or self.x.shape[1] > _FEW_INPUTS:
            return powers
        return np.concatenate([powers, own[..., None] * others], axis=-1)

    def deviances(self, targets: list[Floats], delays: Integers, j: int) -> Floats:
        """For each delay of input j, with the others at theirs; zero at the best."""
        total = np.zeros(self.longest + 1)
        for rows, y in zip(self.rows, targets, strict=True):
            others = np.delete(self.x[rows[:, None] - delays, np.arange(len(delays))], j, axis=1)
            fixed = [self.terms(others[:, k], others[:, :k]) for k in range(others.shape[1])]
            basis = np.linalg.qr(np.column_stack([np.ones(len(rows)), *fixed]))[0]
            rest = y - basis @ (basis.T @ y)
            losses, errors = np.empty(len(total)), rest
            for delay in range(len(total)):
                terms = self.terms(self.x[rows - delay, j], others)
                terms -= basis @ (basis.T @ terms)
                gram = terms.T @ terms + 1e-9 * len(rows) * np.eye(terms.shape[1])
                left = rest - terms @ np.linalg.solve(gram, terms.T @ rest)
                losses[delay] = left @ left + 1e-12 * len(rows)
                errors = left if losses[delay] <= losses[: delay + 1].min() else errors
            colour = np.clip(errors[1:] @ errors[:-1] / losses.min(), 0, 0.98)
            spare = max(len(rows) - basis.shape[1] - terms.shape[1], 0)
            total += spare * (1 - colour) / (1 + colour) * np.log(losses / losses.min())
        total -= total.min()
        return total

    def descend(self, targets: list[Floats], start: Integers, progress: Progress) -> Integers:
        delays = start.copy()
        hurdle = _EVIDENCE + 2 * np.log(self.longest * len(delays)) + 3 * len(targets)
        for _ in range(_SWEEPS):
            before = delays.copy()
            for j in range(len(delays)):
                progress.check()
                deviances = self.deviances(targets, delays, j)
                delays[j] = deviances.argmin() if deviances[0] > hurdle else 0
            if (delays == before).all():
                break
        return delays


def estimate_delays(
    data: Dataset, x: Floats, y: Floats, longest: int, progress: Progress
) -> tuple[int, ...]:
    """From scaled inputs and outputs. A delay stays at zero unless the data clearly want one."""
    count = x.shape[1]
    age = np.concatenate([np.arange(length) for length in data.lengths])
    rows = [np.flatnonzero(np.isfinite(column) & (age >= longest))[:_MOST_ROWS] for column in y.T]
    used = [i for i, own in enumerate(rows) if len(own) >= 10 + 2 * count]
    if not longest or not used:
        return (0,) * len(data.inputs)
    rows, targets = [rows[i] for i in used], [y[rows[i], i] for i in used]
    degree = 3 if min(map(len, rows)) >= 12 * count else 1
    search = _Search(np.clip(np.nan_to_num(x), -4, 4), rows, longest, degree)
    delays = search.descend(targets, np.zeros(count, int), progress)
    if (delays == 0).sum() > 1 and count <= _FEW_INPUTS:
        # A factor of a product shows in the size of the output, though not in its mean.
        sizes = search.descend([np.abs(each) for each in targets], delays, progress)
        delays = search.descend(targets, np.where(delays > 0, delays, sizes), progress)
    return tuple(map(int, delays))
