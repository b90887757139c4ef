"""The scatter of parameters, gains and poles over refits."""

from collections.abc import Mapping, Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Mark, Plot, Points, Rule
from freerun.analysis.charts.errors import histograms, usable
from freerun.analysis.charts.poles import complex_plane, pole_points
from freerun.analysis.charts.subjects import (
    ALL,
    Channels,
    Subject,
    gain_unit,
    linear,
    pair_title,
    with_unit,
)
from freerun.core import Complexes, Floats, FreerunError

_CAPTION = "Refits to re-simulated estimation data. The scatter leaves out any bias of the model."
_MOST_PARAMETERS = 48


def parameters_chart(subject: Subject, fitted: Mapping[str, float], refitted: Floats) -> Chart:
    """A histogram for each parameter. `refitted` is (runs, parameters)."""
    plots = [
        _distribution(name, [(subject, values, value)])
        for (name, value), values in zip(fitted.items(), refitted.T, strict=True)
    ]
    if not plots:
        raise FreerunError("This model has no parameters.")
    left_out = len(plots) - _MOST_PARAMETERS
    caption = _CAPTION + f" The last {left_out} parameters are not shown." * (left_out > 0)
    return Chart.wrapped(plots[:_MOST_PARAMETERS], 2 if len(plots) == 4 else 4, caption)


def gains_chart(refitted: Sequence[tuple[Subject, Floats]], channels: Channels = ALL) -> Chart:
    """A histogram for each channel pair. Each model comes with its (runs, outputs, inputs)."""
    model = refitted[0][0].model
    fitted = {s.colour: form.gain() for s, form in linear([s for s, _ in refitted])}
    if not model.inputs:
        raise FreerunError("A model with no input has no gain.")
    rows = [
        [
            _distribution(
                with_unit("Steady-state gain", gain_unit(output, input)),
                [(s, gains[:, i, j], fitted[s.colour][i, j]) for s, gains in refitted],
                pair_title(output, input),
            )
            for j, input in channels.inputs(model)
        ]
        for i, output in channels.outputs(model)
    ]
    return Chart.grid(rows, _CAPTION)


def pole_scatter_chart(refitted: Sequence[tuple[Subject, Complexes]]) -> Chart:
    """A cloud about each fitted pole. Each model comes with its (runs, poles)."""
    marks: list[Mark] = [
        Points(poles.real.ravel(), poles.imag.ravel(), colour=s.colour, label=f"{s.label} refits")
        for s, poles in refitted
    ]
    marks += [pole_points(s, form.poles()) for s, form in linear([s for s, _ in refitted])]
    close_up = Plot(Axis("Real part"), Axis("Imaginary part"), tuple(marks), "Close-up")
    return Chart.grid([[complex_plane(marks, "All poles"), close_up]], _CAPTION)


def _distribution(
    label: str, samples: Sequence[tuple[Subject, Floats, float]], title: str = ""
) -> Plot:
    finite = usable([(subject, values) for subject, values, _ in samples])
    marks: list[Mark] = [*histograms(finite)] if finite else []
    marks += [
        Rule("x", value, colour=subject.colour, label=f"{subject.label} as fitted")
        for subject, _, value in samples
        if np.isfinite(value)
    ]
    return Plot(Axis(label), Axis("Refits (%)"), tuple(marks), title)
