"""Other forms of A(q) y = B(q)/F(q) u. Polynomials are (outputs, channels, lags)."""

from collections.abc import Callable

import numpy as np

from freerun.core import Complexes, Floats, FreerunError
from freerun.models.base import Matrices

MAX_STATES = 5000
Step = Callable[[Floats, Floats], tuple[list[Floats], Floats]]


def on_unit_circle(polynomials: Floats, turns: Floats) -> Complexes:
    """Values at q = exp(2 pi i turns), with the frequency first."""
    lags = np.flatnonzero(polynomials.any(axis=(0, 1)))
    powers = np.exp(-2j * np.pi * np.outer(turns, lags))
    values: Complexes = np.einsum("wk,ijk->wij", powers, polynomials[:, :, lags])
    return values


def coupled_poles(a: Floats) -> Complexes:
    none = np.zeros((len(a), 0, 1))
    return _off_origin(np.linalg.eigvals(observer(a, none, none).a).astype(complex))


def zeros(system: Matrices, output: int) -> Complexes:
    """Of a system with one input: where its Rosenbrock matrix loses rank."""
    from scipy.linalg import eigvals

    b, c, d = system.b, system.c[[output]], system.d[[output]]
    size = np.abs(np.append(b, d)).max() or 1.0
    pencil = np.block([[system.a, b / size], [c, d / size]])
    top, bottom = eigvals(pencil, np.diag([1.0] * len(b) + [0.0]), homogeneous_eigvals=True)
    finite = np.abs(bottom) > 1e-7 * np.abs(top)
    return _off_origin(top[finite] / bottom[finite])


def _off_origin(points: Complexes) -> Complexes:
    return points[np.abs(points) > 1e-6]


def observer(a: Floats, b: Floats, f: Floats) -> Matrices:
    """Observer canonical blocks: one for each B/F, and one for each output's row of A."""
    outputs, inputs = b.shape[:2]
    pairs = [(i, j) for i in range(outputs) for j in range(inputs) if f[i, j, 1:].any()]
    direct = b.copy()
    for pair in pairs:
        direct[pair] = 0
    sizes = [max(_degree(b[pair]), _degree(f[pair])) for pair in pairs]
    sizes += [max(_degree(a[i]), _degree(direct[i])) for i in range(outputs)]

    def step(x: Floats, u: Floats) -> tuple[list[Floats], Floats]:
        blocks = np.split(x, np.cumsum(sizes)[:-1])
        y, following = direct[:, :, 0] @ u, []
        for (i, j), block in zip(pairs, blocks, strict=False):
            w = block[0] + b[i, j, 0] * u[j]
            y[i] += w
            pushed = _taps(b[i, [j]], block) @ u[[j]] - _taps(f[i, [j]], block) @ w[None]
            following.append(_shifted_up(block) + pushed)
        rows = blocks[len(pairs) :]
        y += np.array([block[:1].sum(axis=0) for block in rows])
        for i, block in enumerate(rows):
            pushed = _taps(direct[i], block) @ u - _taps(a[i], block) @ y
            following.append(_shifted_up(block) + pushed)
        return following, y

    return _matrices(step, sum(sizes), inputs)


def shift_register(a: Floats, b: Floats, f: Floats) -> Matrices:
    """The state holds past outputs, then past inputs, then the past of each B/F; newest first."""
    outputs, inputs = b.shape[:2]
    pairs = [(i, j) for i in range(outputs) for j in range(inputs)]
    sizes = [_degree(a[:, i]) for i in range(outputs)] + [_degree(b[:, j]) for j in range(inputs)]
    sizes += [_degree(f[pair]) for pair in pairs]

    def step(x: Floats, u: Floats) -> tuple[list[Floats], Floats]:
        past = np.split(x, np.cumsum(sizes)[:-1])
        y, branches = np.zeros((outputs, x.shape[1])), []
        for i in range(outputs):
            y -= _taps(a[:, i], past[i]).T @ past[i]
        for (i, j), own in zip(pairs, past[outputs + inputs :], strict=True):
            past_u = past[outputs + j]
            w = b[i, j, 0] * u[j] + b[i, j, 1 : len(past_u) + 1] @ past_u
            branches.append(w - f[i, j, 1 : len(own) + 1] @ own)
            y[i] += branches[-1]
        newest = [*y, *u, *branches]
        return [np.vstack([new, old])[:-1] for new, old in zip(newest, past, strict=True)], y

    return _matrices(step, sum(sizes), inputs)


def _matrices(step: Step, states: int, inputs: int) -> Matrices:
    """A linear step, applied to unit states and inputs, gives its own matrices."""
    if states > MAX_STATES:
        raise FreerunError(f"This form would have {states} states; the limit is {MAX_STATES}.")
    unit = np.eye(states + inputs)
    blocks, y = step(unit[:states], unit[states:])
    x = np.vstack(blocks)
    return Matrices(x[:, :states], x[:, states:], y[:, :states], y[:, states:])


def _degree(polynomials: Floats) -> int:
    return int(np.nonzero(polynomials)[-1].max(initial=0))


def _taps(polynomials: Floats, block: Floats) -> Floats:
    """The coefficients of lags 1 to len(block), as (lags, channels)."""
    taps = np.zeros((len(block), len(polynomials)))
    known = polynomials[:, 1 : len(block) + 1].T
    taps[: len(known)] = known
    return taps


def _shifted_up(block: Floats) -> Floats:
    return np.vstack([block, np.zeros(block.shape[1])])[1:]
