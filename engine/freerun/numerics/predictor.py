"""The one-step prediction error of a polynomial model for one output, and its derivatives.

    e = D/C v,    v = y - sum over terms j of B_j/F_j x_j - constant

Past outputs are terms like any other, with F = 1. Every derivative is a delayed copy of one of a
few filtered signals, so the Jacobian is a `Regressors` and is never built. The state at the start
of a record is either zero or solved for at each evaluation (variable projection).

Parameters lie in the order b of each term, f of each term, c, d, constant.
"""

import numpy as np

from freerun.core import Floats, Integers
from freerun.numerics.compiled import compiled
from freerun.numerics.filters import add_product, divide, memory
from freerun.numerics.vectors import add_scaled, dot, rescale

# The columns of the table of terms. Rows of the workspace: the term's signal, and its gradients.
SOURCE, LAG, B_START, B_STOP, F_START, F_STOP, B_ROW, F_ROW = range(8)
# The entries of the noise table. The output is row 0 of the workspace.
C_START, D_START, D_STOP, V_ROW, E_ROW, CONSTANT_ROW, C_ROW, D_ROW = range(8)
_BASIS_VALUES = 30_000_000  # bounds the memory of the free responses


@compiled
def evaluate(
    work: Floats,
    terms: Integers,
    noise: Integers,
    theta: Floats,
    constant: float,
    runs: Integers,
    origin: int,
    free_state: bool,
) -> Floats:
    """Fill `work` with the error and its gradient signals; return the free responses' basis.

    The record starts at `origin`, after zeros. `runs` are the rows that count in the loss.
    """
    c, d = theta[noise[C_START] : noise[D_START]], theta[noise[D_START] : noise[D_STOP]]
    state = np.zeros(noise[D_START] - terms[0, F_START] if len(terms) else len(c))
    basis = np.zeros((0, 0))
    first = runs[0, 0]
    if free_state and len(state):
        basis = _free_responses(terms, theta, c, d, runs, len(state))
        _error(work, terms, noise, theta, constant, state, origin, first, first + basis.shape[1])
        _solve_state(basis, work[noise[E_ROW], first:], state)
    _error(work, terms, noise, theta, constant, state, origin, first, work.shape[1])
    _gradients(work, terms, noise, theta, c, d, origin)
    return basis


@compiled
def _error(
    work: Floats,
    terms: Integers,
    noise: Integers,
    theta: Floats,
    constant: float,
    state: Floats,
    origin: int,
    first: int,
    stop: int,
) -> None:
    """The state enters as impulses into each F, and into C, as the scored rows begin."""
    c, d = theta[noise[C_START] : noise[D_START]], theta[noise[D_START] : noise[D_STOP]]
    v = work[noise[V_ROW], origin:stop]
    rescale(v, work[0, origin:stop], constant, 1.0)
    used = 0
    for j in range(len(terms)):
        b = theta[terms[j, B_START] : terms[j, B_STOP]]
        f = theta[terms[j, F_START] : terms[j, F_STOP]]
        x = work[terms[j, SOURCE], origin:stop]
        if len(f) == 0:
            add_product(v, -1.0, b, terms[j, LAG], x)
            continue
        w = work[terms[j, F_ROW], origin:stop]  # minus the term, as the gradient of f needs it
        w[:] = 0.0
        add_product(w, -1.0, b, terms[j, LAG], x)
        _kick(w, max(first - origin - len(d), 0), state[used : used + len(f)])
        used += len(f)
        divide(w, f, 0)
        add_scaled(v, 1.0, w)
    if len(c) or len(d):
        e = work[noise[E_ROW], origin:stop]
        rescale(e, v, 0.0, 1.0)
        add_product(e, 1.0, d, 1, v)
        _kick(e, first - origin, state[used:])
        divide(e, c, 0)


@compiled
def _kick(x: Floats, start: int, impulses: Floats) -> None:
    for k in range(min(len(impulses), len(x) - start)):
        x[start + k] -= impulses[k]


@compiled
def _free_responses(
    terms: Integers, theta: Floats, c: Floats, d: Floats, runs: Integers, count: int
) -> Floats:
    """What each entry of the state takes from the error, on the scored rows until it dies out."""
    first = runs[0, 0]
    limit = min(runs[-1, 1] - first, _BASIS_VALUES // count)
    slowest = 0
    for j in range(len(terms)):
        slowest = max(slowest, memory(theta[terms[j, F_START] : terms[j, F_STOP]], limit, 1e-9))
    length = min(slowest + memory(c, limit, 1e-9) + count, limit)
    basis, row = np.zeros((count, length)), 0
    for j in range(len(terms) + 1):
        is_noise = j == len(terms)
        f = c[:0] if is_noise else theta[terms[j, F_START] : terms[j, F_STOP]]
        lead = 0 if is_noise else len(d)
        response = np.zeros(length + len(d) + 1)
        response[0] = 1.0
        for k in range(lead):
            response[k + 1] = d[k]
        divide(response, f, 0)
        divide(response, c, 0)
        for shift in range(len(c) if is_noise else len(f)):
            skipped = max(shift - lead, 0)
            rescale(basis[row, skipped:], response[lead + skipped - shift :], 0.0, 1.0)
            row += 1
    for run in range(len(runs) - 1):
        basis[:, runs[run, 1] - first : runs[run + 1, 0] - first] = 0.0
    return basis


@compiled
def _solve_state(basis: Floats, error: Floats, state: Floats) -> None:
    """Least squares by Gram-Schmidt, which leaves `basis` orthonormal, with zero for a repeat."""
    count = len(basis)
    triangle = np.zeros((count, count))
    for i in range(count):
        before = left = dot(basis[i], basis[i])
        for _ in range(2):  # a second sweep restores what cancellation lost
            for j in range(i):
                overlap = dot(basis[j], basis[i])
                triangle[j, i] += overlap
                add_scaled(basis[i], -overlap, basis[j])
            left = dot(basis[i], basis[i])
            if left > 1e-4 * before:
                break
        triangle[i, i] = np.sqrt(left) if left > 1e-20 * before + 1e-20 else np.inf
        rescale(basis[i], basis[i], 0.0, 1 / triangle[i, i])
    for i in range(count - 1, -1, -1):
        known = dot(triangle[i, i + 1 :], state[i + 1 :])
        state[i] = (dot(basis[i], error) - known) / triangle[i, i]


@compiled
def _gradients(
    work: Floats, terms: Integers, noise: Integers, theta: Floats, c: Floats, d: Floats, origin: int
) -> None:
    if len(c):
        rescale(work[noise[C_ROW], origin:], work[noise[E_ROW], origin:], 0.0, 1.0)
        divide(work[noise[C_ROW], origin:], c, 0)
    if len(d):
        rescale(work[noise[D_ROW], origin:], work[noise[V_ROW], origin:], 0.0, -1.0)
        divide(work[noise[D_ROW], origin:], c, 0)
    scratch = work[noise[V_ROW], origin:]  # free from here on wherever there is a D
    if len(c) or len(d):
        work[noise[CONSTANT_ROW], origin:] = 1.0
        _whiten(work[noise[CONSTANT_ROW], origin:], c, d, scratch)
    for j in range(len(terms)):
        f = theta[terms[j, F_START] : terms[j, F_STOP]]
        if terms[j, B_ROW] != terms[j, SOURCE]:
            gradient = work[terms[j, B_ROW], origin:]
            rescale(gradient, work[terms[j, SOURCE], origin:], 0.0, 1.0)
            divide(gradient, f, 0)
            _whiten(gradient, c, d, scratch)
        if len(f):
            divide(work[terms[j, F_ROW], origin:], f, 0)
            _whiten(work[terms[j, F_ROW], origin:], c, d, scratch)


@compiled
def _whiten(x: Floats, c: Floats, d: Floats, scratch: Floats) -> None:
    if len(d):
        rescale(scratch, x, 0.0, 1.0)
        add_product(x, 1.0, d, 1, scratch)
    divide(x, c, 0)
