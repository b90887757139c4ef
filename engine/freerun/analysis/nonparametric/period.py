"""The period of the inputs, if they have one."""

from collections.abc import Sequence

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches

REPEATS = 0.005  # the mismatch between periods that a measured input's noise may cause


def find_period(data: Dataset | Sequence[Dataset]) -> int | None:
    """The samples after which all inputs repeat. It takes two whole periods in one experiment."""
    data = Dataset.combine(data)
    u = max((data.u[rows] for rows in unbroken_stretches(data, data.u)), key=len, default=None)
    if u is None or not (moving := np.ptp(u, axis=0) > 0).any():
        return None
    each = np.array([_mismatch(x) for x in u.T[moving]])
    # A slow signal resembles itself at short lags too, so it must first have moved away.
    moved = np.maximum.accumulate(each, axis=1) > 0.5
    mismatch = np.where(moved, each, np.inf).max(axis=0)
    if not mismatch.min() < REPEATS:
        return None
    first = int(np.argmax(mismatch <= min(2 * max(mismatch.min(), 1e-10), REPEATS)))
    return first + int(mismatch[first : first + first // 2 + 1].argmin())


def whole_periods(record: Floats, period: int) -> Floats:
    """The last ones, since the start may hold a transient."""
    return record[len(record) % period :]


def _mismatch(x: Floats) -> Floats:
    """At each lag up to half of the length: 0 for a copy, and 1 for an unrelated signal."""
    from scipy.fft import irfft, next_fast_len, rfft

    x, lags = x - x.mean(), len(x) // 2 + 1
    size = next_fast_len(len(x) + lags, real=True)
    products = irfft(np.abs(rfft(x, size)) ** 2, size)[:lags]
    energies = (np.cumsum(x**2) + np.cumsum(x[::-1] ** 2))[::-1][:lags]
    mismatch: Floats = 1 - 2 * products / energies
    return mismatch
