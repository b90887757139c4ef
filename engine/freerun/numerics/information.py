"""The statistics of Bayesian regression in square-root form: V = R'R, with R upper triangular.

A row is d = [regressors, outputs]. Forgetting towards the prior, V <- f V + d d' + (1 - f) V0, is
V = V0 + S with S <- f S + d d'. So only the root of S is carried from row to row. The prior is
added wherever V is needed, for many rows side by side, which vectorises.
"""

import numpy as np

from freerun.core import Floats
from freerun.numerics.compiled import compiled

_LANES = 64


def combined(root: Floats, prior: Floats) -> Floats:
    """The root of the sum of two statistics."""
    stack = np.array(root[:, :, None], order="C")
    _add_prior(stack, np.array(prior, order="C"), np.empty(stack.shape), 1)
    return stack[:, :, 0]


def log_normaliser(regressors: Floats, noise: Floats, degrees: float, outputs: int) -> Floats:
    """ln I(V, nu), from ln|Vpp| and ln|lambda|, without the term in the number of regressors."""
    from scipy.special import multigammaln

    half = (degrees + outputs - 1) / 2
    value = multigammaln(half, outputs) - half * (noise - outputs * np.log(2))
    return np.asarray(value - outputs * regressors / 2)


@compiled
def absorb(
    root: Floats,
    weight: float,
    rows: Floats,
    forgetting: float,
    prior: Floats,
    every: int,
    forecasts: Floats,
    snapshots: Floats,
    weights: Floats,
) -> float:
    """Add the columns of `rows` to `root`, in place, and return the new sum of the rows' weights.

    A row with a NaN only forgets. Each row's state, after forgetting and before the row, goes to:
    `weights`; `snapshots`, as the root of V, for each `every`-th row; and `forecasts` (see
    `_forecast`), unless that is empty.
    """
    size, total = rows.shape
    decay, row = np.sqrt(forgetting), np.empty(size)
    stack, work = np.empty((size, size, _LANES)), np.empty((size, size, _LANES))
    stride = 1 if forecasts.shape[1] else every
    used = first = due = int(np.int64(0))  # a plain 0 would compile the helpers twice
    for t in range(total):
        weights[t] = weight = weight * forgetting
        if t == due:
            for i in range(size):
                for j in range(i, size):
                    stack[i, j, used] = decay * root[i, j]
            used, due = used + 1, due + stride
        check = 0.0
        for j in range(size):
            row[j] = rows[j, t]
            check += row[j]
        if np.isfinite(check):
            weight += 1
        else:
            row[:] = 0.0
        for i in range(np.uint64(size)):
            own = decay * root[i, i]
            square = own * own + row[i] * row[i]
            length = np.sqrt(square)
            cosine, sine = (own / length, row[i] / length) if square > 1e-280 else (1.0, 0.0)
            root[i, i] = length
            for j in range(i + np.uint64(1), np.uint64(size)):
                old = decay * root[i, j]
                root[i, j], row[j] = cosine * old + sine * row[j], cosine * row[j] - sine * old
        if used == _LANES or (t == total - 1 and used):
            _add_prior(stack, prior, work, used)
            if forecasts.shape[1]:
                _forecast(stack, rows, first, used, forecasts)
            for lane in range(used):
                at, off = divmod(first + lane * stride, every)
                for i in range(0 if off else size):
                    for j in range(i, size):
                        snapshots[at, i, j] = stack[i, j, lane]
            first, used = first + used * stride, 0
    return weight


@compiled
def _add_prior(stack: Floats, prior: Floats, work: Floats, lanes: int) -> None:
    """Householder's QR of each triangle stack[:, :, lane] on top of the triangle `prior`."""
    size = len(prior)
    lead, scale, share = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for i in range(size):
        for j in range(i, size):
            value = prior[i, j]
            for s in range(lanes):
                work[i, j, s] = value
    for k in range(size):
        for s in range(lanes):
            share[s] = stack[k, k, s] ** 2
        for i in range(k + 1):
            for s in range(lanes):
                share[s] += work[i, k, s] ** 2
        for s in range(lanes):
            length = np.sqrt(share[s])
            lead[s], stack[k, k, s] = stack[k, k, s] + length, length
            scale[s] = 1 / (length * lead[s])
        for j in range(k + 1, size):
            for s in range(lanes):
                share[s] = lead[s] * stack[k, j, s]
            for i in range(k + 1):
                for s in range(lanes):
                    share[s] += work[i, k, s] * work[i, j, s]
            for s in range(lanes):
                share[s] *= scale[s]
                stack[k, j, s] = share[s] * lead[s] - stack[k, j, s]
            for i in range(k + 1):
                for s in range(lanes):
                    work[i, j, s] -= share[s] * work[i, k, s]


@compiled
def _forecast(stack: Floats, rows: Floats, first: int, lanes: int, forecasts: Floats) -> None:
    """Fill forecasts[:, row, output], which must start as zeros, with what the past says of a row.

    These are its mean, lambda's diagonal, 1 + psi' C psi, the whitened error, and the diagonal of
    lambda's root.
    """
    size, outputs = len(rows), forecasts.shape[2]
    regressors, whitened, total = size - outputs, np.empty((size, lanes)), np.empty(lanes)
    spread = np.ones(lanes)
    for j in range(size):
        column, output = rows[j, first:], j - regressors
        total[:] = 0.0
        for i in range(min(j, regressors)):
            for s in range(lanes):
                total[s] += stack[i, j, s] * whitened[i, s]
        for s in range(lanes if output >= 0 else 0):
            forecasts[0, first + s, output] = total[s]
            for i in range(regressors, j + 1):
                forecasts[1, first + s, output] += stack[i, j, s] ** 2
                total[s] += stack[i, j, s] * whitened[i, s] if i < j else 0.0
        for s in range(lanes):
            whitened[j, s] = (column[s] - total[s]) / stack[j, j, s]
        for s in range(lanes):
            if output < 0:
                spread[s] += whitened[j, s] ** 2
            else:
                forecasts[2, first + s, output] = spread[s]
                forecasts[3, first + s, output] = whitened[j, s]
                forecasts[4, first + s, output] = stack[j, j, s]


@compiled
def inverses(roots: Floats, size: int) -> Floats:
    """Of the leading `size` rows and columns of each triangle."""
    result = np.zeros((len(roots), size, size))
    for n in range(len(roots)):
        for i in range(size - 1, -1, -1):
            result[n, i, i] = 1.0
            for k in range(i + 1, size):
                for j in range(k, size):
                    result[n, i, j] -= roots[n, i, k] * result[n, k, j]
            for j in range(i, size):
                result[n, i, j] /= roots[n, i, i]
    return result
