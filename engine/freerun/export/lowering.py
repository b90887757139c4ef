"""From a model, and the start of a run, to blocks.

A model works out its own start, and that becomes the blocks' first state. The blocks then go
through any rows that only carry the state in.
"""

from collections.abc import Iterator, Sequence
from functools import singledispatch

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.export.blocks import (
    Curve,
    Diagram,
    DifferenceEquation,
    Feedforward,
    Kernel,
    Stack,
    StateSpace,
    Term,
)
from freerun.export.run_start import RunStart
from freerun.models.base import Model
from freerun.models.continuous import ContinuousModel
from freerun.models.kernel import KernelModel
from freerun.models.kernel_map import KernelMap
from freerun.models.polynomial import PolynomialModel
from freerun.models.state_space import StateSpaceModel
from freerun.models.wiener_hammerstein import WienerHammersteinModel
from freerun.numerics.smoothing import WIDENING

_NONE = np.zeros(0)


@singledispatch
def lower(model: Model, start: RunStart) -> tuple[Diagram, int]:
    """The blocks, and how many of the plotted rows pass before their state holds."""
    raise FreerunError(f"A {model.kind} cannot be written as code. Export it as JSON.")


@lower.register
def _polynomial(model: PolynomialModel, start: RunStart) -> tuple[Diagram, int]:
    centre, level = model.resting(start.u, start.rest_at)
    pulses = model.start(start.u, start.initial_outputs, start.rest_at)[2]
    outputs, inputs = model.b.shape[:2]
    pending = [pulses.get((i, None), _NONE) for i in range(outputs)]
    pairs = [(i, j) for i, j in np.ndindex(outputs, inputs) if model.f[i, j, 1:].any()]
    if pairs and (outputs, inputs) == (1, 1) and not (model.a[..., 1:].any() or model.bias.any()):
        # The usual output-error model needs one block: a pulse after 1/F is F times it before.
        f, own = model.f[0, 0], pulses.get((0, 0), _NONE)
        both = np.polynomial.polynomial.polyadd(np.convolve([*pending[0], 0], f), [*own, 0])
        return _chain(centre, level, [_ratio("B/F", model.b[0, 0], f, both)], start)
    blocks, width = [], inputs
    direct = [(i, j) for i, j in np.ndindex(outputs, inputs) if (i, j) not in pairs]
    places = {j: j for j in range(inputs)}
    terms: list[Term] = []
    if pairs:
        places = {j: len(pairs) + k for k, j in enumerate(sorted({j for _, j in direct}))}
        inner = [(place, j, 0, 1.0) for j, place in places.items()]
        for k, (i, j) in enumerate(pairs):
            inner += [*_taps(k, j, model.b[i, j]), *_taps(k, inputs + k, -model.f[i, j], 1)]
            terms.append((i, k, 0, 1.0))
        first = [pulses.get(pair, _NONE) for pair in pairs] + [_NONE] * len(places)
        blocks.append(DifferenceEquation.of("B/F of each pair", inputs, inner, first))
        width = len(first)
    for i, j in direct:
        terms += _taps(i, places[j], model.b[i, j])
    for i, k in np.ndindex(outputs, outputs):
        terms += _taps(i, width + k, -model.a[i, k], 1)
    blocks.append(DifferenceEquation.of("the outputs", width, terms, pending, model.bias))
    return _chain(centre, level, blocks, start)


@lower.register
def _state_space(model: StateSpaceModel, start: RunStart) -> tuple[Diagram, int]:
    centre, level = model.resting(start.u, start.rest_at)
    begun = model.start(start.u, start.initial_outputs, start.rest_at)
    return _chain(centre, level, _side_by_side([model], [begun]), start)


@lower.register
def _continuous(model: ContinuousModel, start: RunStart) -> tuple[Diagram, int]:
    centre, level = model.resting(start.u, start.rest_at)
    rows, known = model.sampled_about(centre, level), start.initial_outputs
    begun = [
        row.start(start.u, None if known is None else known[:, i], None)
        for i, row in enumerate(rows)
    ]
    return _chain(centre, level, _side_by_side(rows, begun), start)


@lower.register
def _wiener_hammerstein(model: WienerHammersteinModel, start: RunStart) -> tuple[Diagram, int]:
    centre = np.array(model.input_offset if start.rest_at is None else start.rest_at)
    inner = outer = _NONE
    if start.initial_outputs is not None:
        x = model.inner_signal(start.u, start.rest_at)
        inner, outer = model.start(x, start.initial_outputs[:, 0], start.rest_at)
    # Between the blocks, each signal is measured from its value at rest.
    f, resting = model.nonlinearity, model.inner_signal(centre, centre)
    breaks, table = f.breaks - resting, f.table.copy()
    table[:, 0] -= f(resting)
    origins = np.append(breaks[0], breaks)
    blocks: list[Feedforward] = [
        _ratio("the input block", model.b_in, model.f_in, inner),
        Curve(title="f", inputs=1, outputs=1, breaks=breaks, origins=origins, table=table),
        _ratio("the output block", model.b_out, model.f_out, outer),
    ]
    return _chain(centre, model.steady_state(centre)[0], blocks, start)


@lower.register
def _kernel(model: KernelModel, start: RunStart) -> tuple[Diagram, int]:
    centre, count = model.input_offset, len(model.inputs)
    before = model.scaled(np.tile(centre, (model.memory + 1, 1)), start.rest_at or centre)
    terms = [(j, j, delay, 1 / model.input_scale[j]) for j, delay in enumerate(model.delays)]
    scaling = DifferenceEquation.of("delays and scales", count, terms, list(before.T))
    maps = tuple(kernel_blocks(model.maps, np.ones(count), model.output_scale))
    places = tuple(range(len(maps)))
    stack = Stack(title="all outputs", inputs=count, outputs=len(maps), places=places, maps=maps)
    diagram = _chain(centre, model.output_offset, [scaling], start)[0]
    return diagram.replace(blocks=(*diagram.blocks, stack if len(maps) > 1 else maps[0])), 0


def kernel_blocks(maps: Sequence[KernelMap], input_scale: Floats, scales: Floats) -> list[Kernel]:
    """For maps that take and give signals over these scales."""
    return [
        Kernel(
            title=f"the kernel map for output {number}",
            inputs=len(input_scale),
            outputs=1,
            centres=found.centres * input_scale,
            widths=found.widths * input_scale,
            ridge=found.ridge * input_scale**2,
            widening=WIDENING * found.widen,
            scale=scale,
            **{name: getattr(found, name) for name in ("rule", "shape", "values", "level")},
        )
        for number, (found, scale) in enumerate(zip(maps, scales, strict=True), 1)
    ]


def _chain(
    centre: Floats, level: Floats, blocks: Sequence[Feedforward], start: RunStart
) -> tuple[Diagram, int]:
    signals, moved = (start.u[: start.hidden] - centre).T, []
    for block in blocks:
        if start.hidden:
            block, signals = block.after(signals)
        moved.append(block)
    chain = tuple(moved)
    return Diagram(input_level=centre, output_level=level, blocks=chain, rest_inputs=centre), 0


def _taps(row: int, source: int, polynomial: Floats, first: int = 0) -> Iterator[Term]:
    for lag in np.flatnonzero(polynomial[first:]) + first:
        yield row, source, int(lag), float(polynomial[lag])


def _ratio(title: str, b: Floats, f: Floats, pulses: Floats) -> DifferenceEquation:
    return DifferenceEquation.of(title, 1, [*_taps(0, 0, b), *_taps(0, 1, -f, 1)], [pulses])


def _side_by_side(
    models: Sequence[StateSpaceModel], begun: Sequence[tuple[Floats, Floats, Floats]]
) -> list[Feedforward]:
    """Models that share their inputs, each with its own delays and outputs."""
    from scipy.linalg import block_diag

    lines = [
        (j, delay, drive[j, :delay])
        for model, (drive, _, _) in zip(models, begun, strict=True)
        for j, delay in enumerate(model.delays)
    ]
    delayed = any(delay for _, delay, _ in lines)
    b, d = ([getattr(model, name) for model in models] for name in "bd")
    system = StateSpace(
        title="the dynamics",
        inputs=len(lines) if delayed else len(models[0].inputs),
        outputs=sum(len(model.outputs) for model in models),
        a=block_diag(*(model.a for model in models)),
        b=block_diag(*b) if delayed else np.vstack(b),
        c=block_diag(*(model.c for model in models)),
        d=block_diag(*d) if delayed else np.vstack(d),
        constant=np.concatenate([model.bias for model in models]),
        state=np.concatenate([state for _, state, _ in begun]),
    )
    if not delayed:
        return [system]
    terms = [(k, j, delay, 1.0) for k, (j, delay, _) in enumerate(lines)]
    pending = [on_its_way for _, _, on_its_way in lines]
    return [DifferenceEquation.of("the delays", len(models[0].inputs), terms, pending), system]
