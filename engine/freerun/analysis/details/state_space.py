"""A state-space model's matrices, and the singular values from which an order can be picked."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Offer, Plot, Points
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.methods.base import Fit
from freerun.methods.state_space.assembly import SingularValues
from freerun.models.state_space import StateSpaceModel

_MOST_SHOWN = 30


def _singular_values(found: SingularValues, subject: Subject, _channels: Channels) -> Chart:
    values = found.values[:_MOST_SHOWN]
    orders = np.arange(1.0, len(values) + 1)
    heights = 20 * np.log10(np.maximum(values / (values[0] or 1), 1e-12))
    kept, rest = slice(found.order), slice(found.order, None)
    marks = (
        Line(orders, heights, colour="guide"),
        Points(orders[rest], heights[rest], "ring", colour="measured", label="left out"),
        Points(orders[kept], heights[kept], "cross", colour=subject.colour, label=subject.label),
    )
    offers = tuple(
        Offer(x, y, subject.fit.method.replace(order=int(x)))
        for x, y in zip(orders, heights, strict=True)
        if subject.fit
    )
    caption = (
        f"{found.weighting.upper()} with a horizon of {found.horizon}, on estimation data. States "
        "after the last large drop mostly fit noise. Click a point to fit that order."
    )
    y = Axis("Singular value (dB below the first)")
    return Chart.grid([[Plot(Axis("Order"), y, marks, offers=offers)]], caption)


def _matrices(model: StateSpaceModel, _fit: Fit) -> TextTable | None:
    states = [f"x{i + 1}" for i in range(len(model.a))]
    if len(states) > _MOST_SHOWN:
        return None
    inputs, outputs = ([c.name for c in channels] for channels in (model.inputs, model.outputs))
    whole = np.block([[model.a, model.b, model.k], [model.c, model.d, np.eye(len(outputs))]])
    names = [*(f"{state}(t+1)" for state in states), *outputs]
    return TextTable(
        "Matrices: A, B and K above; C, D and I below",
        ["", *states, *inputs, *(f"e[{name}]" for name in outputs)],
        [[name, *row] for name, row in zip(names, whole.tolist(), strict=True)],
    )


SINGULAR_VALUES = Presenter(SingularValues, charts={"Singular values": _singular_values})
MATRICES = Presenter(StateSpaceModel, tables=[_matrices])
