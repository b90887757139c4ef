"""Statistics over runs, each with its Monte Carlo error. NaN marks a run with no value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

import numpy as np

from freerun.core import Floats


@dataclass(frozen=True)
class Statistic:
    value: float
    error: float  # one standard error; NaN with fewer than two runs

    def __str__(self) -> str:
        """To the digits that its error leaves."""
        value, error = self.value, self.error
        if not math.isfinite(value):
            return "–" if math.isnan(value) else "diverges"
        if not 1e-6 * abs(value) < error < math.inf:
            return f"{value:.4g}".replace("-", "−", value < 0)
        power = math.floor(math.log10(max(abs(value), error)))
        power *= not -4 <= power <= 5
        value, error = value / 10.0**power, error / 10.0**power
        digits = max(1 - math.floor(math.log10(error)), 0)
        text = f"{value:.{digits}f} ± {error:.{digits}f}"
        return (f"({text})e{power}" if power else text).replace("-", "−")


NOTHING = Statistic(math.nan, math.nan)


def _over_runs(formula: Callable[..., tuple[float, float]]) -> Callable[..., Statistic]:
    """The formula gets the runs in which every sample has a value."""

    @wraps(formula)
    def statistic(*samples: Floats) -> Statistic:
        known = ~np.isnan(samples).any(axis=0)
        if not known.any():
            return NOTHING
        with np.errstate(all="ignore"):
            value, error = formula(*(sample[known] for sample in samples))
        return Statistic(float(value), float(error) if known.sum() > 1 else math.nan)

    return statistic


def _error_of_mean(x: Floats) -> float:
    return float(np.sqrt(x.var() / np.float64(len(x) - 1)))


@_over_runs
def mean(x: Floats) -> tuple[float, float]:
    return x.mean(), _error_of_mean(x)


@_over_runs
def median(x: Floats) -> tuple[float, float]:
    """Its error comes from the order statistics that bound its 95 % interval."""
    reach = min(0.98 / np.sqrt(len(x)), 0.5)
    ordered, last = np.sort(x), len(x) - 1
    low, high = math.floor((0.5 - reach) * last), math.ceil((0.5 + reach) * last)
    error = (ordered[high] - ordered[low]) / (high - low) * np.sqrt(len(x)) / 2
    return (ordered[last // 2] + ordered[-1 - last // 2]) / 2, error


@_over_runs
def root_mean_square(x: Floats) -> tuple[float, float]:
    root = np.sqrt(np.mean(x**2))
    return root, _error_of_mean(x**2) / (2 * root)


@_over_runs
def spread(x: Floats) -> tuple[float, float]:
    """The standard deviation. Its error allows for heavy tails."""
    squares, count = (x - x.mean()) ** 2, np.float64(len(x))
    variance = squares.sum() / (count - 1)
    excess = np.mean(squares**2) - variance**2 * (count - 3) / (count - 1)
    return np.sqrt(variance), np.sqrt(excess / count / variance) / 2


@_over_runs
def share(x: Floats) -> tuple[float, float]:
    """Of values that are 0 or 100. The error is Agresti and Coull's, which is never zero."""
    padded = (x.sum() + 200) / (len(x) + 4)
    return x.mean(), np.sqrt(padded * (100 - padded) / (len(x) + 4))


@_over_runs
def ratio_of_means(x: Floats, baseline: Floats) -> tuple[float, float]:
    """Both come from the same records, which the error takes into account."""
    ratio = x.mean() / baseline.mean()
    return ratio, _error_of_mean(x - ratio * baseline) / baseline.mean()


def median_ratio(x: Floats, baseline: Floats) -> Statistic:
    with np.errstate(all="ignore"):
        return median(x / baseline)


def share_below(x: Floats, baseline: Floats) -> Statistic:
    return share(np.where(np.isnan(x) | np.isnan(baseline), np.nan, 100.0 * (x < baseline)))
