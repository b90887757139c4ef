"""Signs that the inputs were computed from the outputs."""

import numpy as np

from freerun.core import Diagnostic, Floats
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.numerics.filters import add_product
from freerun.numerics.least_squares import floored_cholesky
from freerun.numerics.regressors import Regressors, lagged, span

_ROWS = 3000
_FEW_MOVES = 20  # a test of a few steps was planned in advance
_CHANCE = 1e-5
_SHARE, _OVERWHELMING = 0.005, 0.25  # of what the input's own past leaves open
_SHARE_OF_ALL = 2e-5  # of the input's variance; less cannot bias a fit


def check_feedback(data: Dataset, stretches: list[slice], delayed: bool) -> list[Diagnostic]:
    """Under feedback, the unforeseen part of an output predicts the inputs that follow it.

    `delayed` says that no input acts within its own sample, so that an input which opposes the
    output in the same sample is evidence too.
    """
    if not data.inputs:
        return []
    rows = max(stretches, key=lambda rows: rows.stop - rows.start)
    if not np.isfinite(data.y[rows][:_ROWS]).all():
        both = np.hstack([data.u, data.y])
        rows = max(unbroken_stretches(data, both), key=lambda r: r.stop - r.start, default=slice(0))
    u, y = data.u[rows][:_ROWS], data.y[rows][:_ROWS]
    moving = [j for j, x in enumerate(u.T) if np.count_nonzero(x[1:] != x[:-1]) > _FEW_MOVES]
    most = len(u) // (12 * (len(moving) + y.shape[1]))
    if not moving or most < 2:
        return []
    signals = np.concatenate([u.T[moving], y.T, np.ones((1, len(u)))])
    signals[:-1] -= signals[:-1].mean(axis=1, keepdims=True)
    signals[:-1] /= np.abs(signals[:-1]).max(axis=1, keepdims=True) + 1e-300
    # A short memory is quick but can take slow dynamics for feedback; a long one confirms.
    if _reacting_input(signals, len(moving), min(5, most), delayed) is None:
        return []
    if (reacting := _reacting_input(signals, len(moving), min(40, most), delayed)) is None:
        return []
    message = (
        f"Input '{data.inputs[moving[reacting]].name}' reacts to the output, so the data were "
        "probably taken under feedback. There the free run favours biased models: use one with "
        "a noise model (ARMAX or BJ), and judge it by prediction."
    )
    return [Diagnostic(name="feedback", message=message)]


def _reacting_input(signals: Floats, inputs: int, lags: int, delayed: bool) -> int | None:
    one, length = len(signals) - 1, signals.shape[1]
    outputs, past, rows = one - inputs, range(1, lags + 1), span(2 * lags, length)
    columns = lagged(*((s, past) for s in range(one)), (one, [0]), *((s, [0]) for s in range(one)))
    lower = floored_cholesky(Regressors(signals, columns, rows).gram())
    known = one * lags + 1
    weights = np.linalg.solve(lower[:known, :known].T, lower[-outputs:, :known].T)
    work = signals.copy()
    for i in range(outputs):
        work[inputs + i] -= weights[-1, i]
        for s in range(one):
            taps = weights[s * lags : (s + 1) * lags, i].astype(float)
            add_product(work[inputs + i], -1.0, taps, 1, signals[s])
    if work[inputs:one, lags:].std() < 1e-4:
        return None  # without a disturbance, feedback does no harm

    # The regressors in turn: the inputs' own past, past surprises, then this sample's.
    surprises = range(inputs, one)
    own = [(j, range(1, 2 * lags + 1)) for j in range(inputs)]
    now = [(s, [0]) for s in (*surprises, *range(inputs))]
    columns = lagged(*own, (one, [0]), *((s, past) for s in surprises), *now)
    lower = floored_cholesky(Regressors(work, columns, rows).gram())
    first, spare = 2 * lags * inputs + 1, length - 2 * lags - len(columns)
    for j, row in enumerate(lower[-inputs:]):
        earlier, same_sample, _ = np.split(row[first:], [outputs * lags, outputs * (lags + 1)])
        left = float(row[first:] @ row[first:])
        least = max(_SHARE * left, _SHARE_OF_ALL * float(row @ row))
        push = weights[j * lags : (j + 1) * lags].sum(axis=0)  # the input's effect on each output
        # An output also foretells an input that is measured with noise, or that acts at once.
        # But it then agrees with that input, where a controller opposes it.
        if _is_real(same_sample, left, least, spare):
            if _cosine(same_sample, push) > 0.5:
                continue
            if delayed and _cosine(same_sample, push) < -0.5:
                return j
        latest = earlier.reshape(outputs, lags)[:, :3]  # a sharper test of fewer lags
        if latest[:, np.abs(latest).sum(axis=0).argmax()] @ push > 0:
            least = max(least, _OVERWHELMING * left)
        if any(_is_real(part, left, least, spare) for part in (earlier, latest.ravel())):
            return j
    return None


def _cosine(a: Floats, b: Floats) -> float:
    return float(a @ b) / (float(np.sqrt((a @ a) * (b @ b))) or 1.0)


def _is_real(projections: Floats, energy: float, least: float, spare: int) -> bool:
    """Whether regressors explain at least `least` of `energy`, and more than chance would."""
    from scipy.special import chdtrc

    explained = float(projections @ projections)
    noise = max(energy - explained, 1e-300) / spare
    return bool(explained > least and chdtrc(len(projections), explained / noise) < _CHANCE)
