"""Any nonlinear model's steady-state curve, and where its free run extrapolates."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Mark, Offer, Plot, Points, Rule
from freerun.analysis.charts.subjects import Channels, Subject, around, pair_title
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.analysis.extrapolation import SLIGHT, extrapolation
from freerun.core import Floats, FreerunError
from freerun.methods.base import Fit
from freerun.methods.nonlinear import NonlinearMethod
from freerun.models.base import Model
from freerun.models.nonlinear import Nonlinear

_LEVELS, _EVERY = 61, 5


def _steady_state(model: Model, subject: Subject, channels: Channels) -> Chart:
    if not model.inputs:
        raise FreerunError("A model with no input has no steady-state curve.")
    assert isinstance(model, Nonlinear)
    data = subject.estimation or subject.validation.data
    method = subject.fit.method if subject.fit else None
    columns = []
    for j, input in channels.inputs(model):
        u = np.tile(model.input_offset, (_LEVELS, 1))
        u[:, j] = np.linspace(np.nanmin(data.u[:, j]), np.nanmax(data.u[:, j]), _LEVELS)
        y = model.steady_state(u)
        outside = _outside(model, u, y)
        marked = [k for k in range(0, _LEVELS, _EVERY) if np.isfinite(y[k]).all()]
        plots = []
        for i, output in channels.outputs(model):
            marks = _curve(u[:, j], y[:, i], outside, subject)
            offers: tuple[Offer, ...] = ()
            if isinstance(method, NonlinearMethod):
                offers = tuple(
                    Offer(u[k, j], y[k, i], method.replace(linearise_at=_rounded(u[k])))
                    for k in marked
                )
                at = u[marked, j], y[marked, i]
                marks.append(Points(*at, "ring", colour="measured", label="operating points"))
            x_axis, y_axis = Axis(input.label), Axis(output.label, limits=around(data.y[:, i], 1))
            plots.append(
                Plot(x_axis, y_axis, tuple(marks), pair_title(output, input), False, offers)
            )
        columns.append(plots)
    caption = "The output at rest, over the range of each input in the estimation data."
    caption += " The other inputs are at their operating point." * (len(model.inputs) > 1)
    caption += " Click a point to linearise there." * isinstance(method, NonlinearMethod)
    return Chart.grid(zip(*columns, strict=True), caption)


def _outside(model: Nonlinear, u: Floats, y: Floats) -> np.typing.NDArray[np.bool_]:
    """Each level is a run of its own."""
    return np.array([model.extrapolation(u[[k]], y[[k]])[0] > 0 for k in range(len(u))])


def _curve(
    u: Floats, y: Floats, outside: np.typing.NDArray[np.bool_], subject: Subject
) -> list[Mark]:
    marks: list[Mark] = [
        Line(u, np.where(outside, np.nan, y), colour=subject.colour, label=subject.label)
    ]
    if outside.any():
        joined = np.convolve(outside, [1, 1, 1], "same") > 0
        guess = np.where(joined, y, np.nan)
        marks.append(Line(u, guess, dashed=True, colour=subject.colour, label="extrapolated"))
    return marks


def _rounded(level: Floats) -> tuple[float, ...]:
    return tuple(float(f"{x:.6g}") for x in level)


def _extrapolation(model: Model, subject: Subject, _channels: Channels) -> Chart:
    assert isinstance(model, Nonlinear)
    data = subject.validation.data
    beyond = 100 * extrapolation(model, data, subject.validation.simulated)
    marks = [
        Line(run.time, beyond[rows], colour=subject.colour, label=subject.label)
        for run, rows in zip(data.experiments, data.rows, strict=True)
    ]
    rule = Rule("y", 100 * SLIGHT, colour="guide", label="counted as extrapolation above")
    x, y = Axis(f"Time ({data.time_unit})"), Axis("Outside the covered range (% of it)")
    caption = "How far the free run takes the nonlinearity beyond the estimation data."
    return Chart.grid([[Plot(x, y, (*marks, rule))]], caption)


def _operating_point(model: Model, _fit: Fit) -> TextTable | None:
    assert isinstance(model, Nonlinear)
    try:
        gain = model.linearise(model.input_offset).gain()
    except FreerunError:  # it has no steady state there
        return None
    rows = [
        [pair_title(output, input), model.input_offset[j], model.output_offset[i], gain[i, j]]
        for i, output in enumerate(model.outputs)
        for j, input in enumerate(model.inputs)
    ]
    headings = ["Pair", "Input", "Output", "Local gain"]
    note = "The option linearise_at gives the linear model at any level."
    return TextTable("At the operating point", headings, rows, note) if rows else None


NONLINEAR = Presenter(
    Nonlinear,
    charts={"Steady state": _steady_state, "Extrapolation": _extrapolation},
    tables=[_operating_point],
)
