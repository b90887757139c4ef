"""A linear model as one set of matrices, for libraries that take nothing else."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.export.blocks import Block, Diagram, DifferenceEquation, StateSpace

MAX_STATES = 1000  # the matrices grow with the square of this


@dataclass(frozen=True)
class Dense:
    """x(t+1) = a x + b (u - input_offset) and y = c x + d (u - input_offset) + output_offset."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats
    initial_state: Floats
    input_offset: Floats
    output_offset: Floats


def dense(diagram: Diagram) -> Dense:
    """Each sample of delay becomes a state, and so does a drift."""
    if not len(diagram.input_level):
        raise FreerunError(
            "A state-space object needs an input, and this model has none. Export it as Python "
            "or C code."
        )
    whole = reduce(_in_series, map(_with_drift, map(_as_state_space, diagram.blocks)))
    matrices = whole.a, whole.b, whole.c, whole.d, whole.state
    return Dense(*map(np.array, (*matrices, diagram.input_level, diagram.output_level)))


def _as_state_space(block: Block) -> StateSpace:
    """An equation's constant acts on its outputs, so it gets a state here, which stays at 1."""
    if isinstance(block, StateSpace):
        return block
    if not isinstance(block, DifferenceEquation):
        raise FreerunError(
            "A state-space object is linear, and this model is not. Export it as Python, C or "
            "MATLAB code, or export model.linearise(level) for small moves about an input level."
        )
    sizes = np.array([len(np.trim_zeros(column, "b")) for column in block.state.T])
    np.maximum.at(sizes, list(block.rows), block.lags)
    firsts, drifts = np.cumsum(sizes) - sizes, int(block.constant.any())
    if (order := int(sizes.sum()) + drifts) > MAX_STATES:
        raise FreerunError(
            f"With a state for each sample of delay, this model would have {order} states; the "
            f"limit is {MAX_STATES}. Export it as Python, C or MATLAB code, which keep a delay "
            "in a ring buffer."
        )
    # Each signal and each next state, as weights of the states and the inputs.
    unit = np.eye(order + block.inputs)
    signals = np.vstack([unit[order:], np.outer(block.constant, unit[order - 1])])
    following, state = np.zeros((order, len(unit))), np.ones(order)
    following[order - drifts :] = unit[order - drifts : order]
    for row, (first, size) in enumerate(zip(firsts, sizes, strict=True)):
        if size:
            signals[block.inputs + row] += unit[first]
            following[first : first + size - 1] = unit[first + 1 : first + size]
            state[first : first + size] = block.state[:size, row]
    for row, source, lag, weight in sorted(block.terms, key=lambda term: term[2]):
        target = following[firsts[row] + lag - 1] if lag else signals[block.inputs + row]
        target += weight * signals[source]
    return _system(np.vstack([following, signals[block.inputs :]]), state)


def _with_drift(block: StateSpace) -> StateSpace:
    if not block.constant.any():
        return block
    order = len(block.state)
    system = np.block([[block.a, block.b], [block.c, block.d]])
    system = np.insert(system, order, np.pad(block.constant, (0, block.outputs)), axis=1)
    system = np.insert(system, order, np.eye(1, system.shape[1], order), axis=0)
    return _system(system, np.append(block.state, 1))


def _in_series(first: StateSpace, second: StateSpace) -> StateSpace:
    none = np.zeros((len(first.a), len(second.a)))
    system = [
        [first.a, none, first.b],
        [second.b @ first.c, second.a, second.b @ first.d],
        [second.d @ first.c, second.c, second.d @ first.d],
    ]
    return _system(np.block(system), np.append(first.state, second.state))


def _system(system: Floats, state: Floats) -> StateSpace:
    n = len(state)
    return StateSpace(
        title="",
        inputs=system.shape[1] - n,
        outputs=len(system) - n,
        a=system[:n, :n],
        b=system[:n, n:],
        c=system[n:, :n],
        d=system[n:, n:],
        constant=np.zeros(n),
        state=state,
    )
