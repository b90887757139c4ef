"""Lagged models as blocks. Their state is the last few rows of their own run."""

from functools import singledispatch

import numpy as np

from freerun.core import FreerunError
from freerun.export.blocks import Block, Diagram, Lagged, Products, Stack
from freerun.export.lowering import kernel_blocks, lower
from freerun.export.run_start import RunStart
from freerun.models.kernel_narx import KernelNARXModel
from freerun.models.lagged import LaggedModel
from freerun.models.narx import NARXModel

__all__ = ["lower"]


@lower.register
def _lagged(model: LaggedModel, start: RunStart) -> tuple[Diagram, int]:
    inputs, members = len(model.inputs), range(model.members)
    reach = max((lag for _, lag in model.regressors), default=0)
    # Rows of a warm-up that come before the longest lag are the state, and not its result.
    passed = min(reach, 0 if start.initial_outputs is None else len(start.initial_outputs))
    row, states = max(start.hidden, passed), []
    for member in members:
        signals = model.signals(member, start.u, start.initial_outputs, start.rest_at)
        now = signals.shape[1] - len(start.u) + row
        # The first place of the ring is for the coming sample.
        states.append(np.pad(signals[:, now - reach : now].T, ((1, 0), (0, 0))))
    rest = np.append(model.input_offset, model.output_offset) - model.origin
    block = Lagged(
        title="the lagged signals",
        inputs=inputs,
        outputs=len(model.outputs),
        sources=tuple(signal for signal, _ in model.regressors),
        lags=tuple(lag for _, lag in model.regressors),
        maps=tuple(_map(model, member) for member in members),
        bounds=model.bounds,
        limits=model.limits - model.origin[inputs:],
        state=np.array(states),
        rest=np.tile(rest, (model.members, 1)),
    )
    diagram = Diagram(
        input_level=model.origin[:inputs],
        output_level=model.origin[inputs:],
        blocks=(block,),
        rest_inputs=model.input_offset,
    )
    return diagram, row - start.hidden


@singledispatch
def _map(model: LaggedModel, member: int) -> Block:
    raise FreerunError(f"A {model.kind} cannot be written as code. Export it as JSON.")


@_map.register
def _polynomial(model: NARXModel, member: int) -> Block:
    rows, terms = np.nonzero(model.coefficients[member])
    count, degree = len(model.regressors), max(model.degree, 1)
    factors = np.full((len(terms), degree), count)
    for factor, powers in zip(factors, model.powers[terms].astype(int), strict=True):
        factor[: powers.sum()] = np.repeat(np.arange(count), powers)
    return Products(
        title="the polynomial" + f" of member {member + 1}" * (model.members > 1),
        inputs=count,
        outputs=len(model.outputs),
        rows=tuple(rows.tolist()),
        weights=model.coefficients[member][rows, terms],
        degree=degree,
        factors=factors.ravel().tolist(),
    )


@_map.register
def _kernels(model: KernelNARXModel, member: int) -> Block:
    rows, factors = np.nonzero(model.slopes)
    inputs, outputs = len(model.regressors), len(model.outputs)
    linear = Products(
        title="the linear part",
        inputs=inputs,
        outputs=outputs,
        rows=tuple(rows.tolist()),
        weights=model.slopes[rows, factors],
        degree=1,
        factors=tuple(factors.tolist()),
    )
    spreads = model.spread[[signal for signal, _ in model.regressors]]
    bends = kernel_blocks(model.maps, spreads, model.spread[len(model.inputs) :])
    places, maps = (0, *range(outputs)), (linear, *bends)
    return Stack(title="their sum", inputs=inputs, outputs=outputs, places=places, maps=maps)
