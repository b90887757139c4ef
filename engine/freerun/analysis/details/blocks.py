"""A Wiener-Hammerstein model's nonlinearity and blocks, and the simpler models beside it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Bars, Chart, Line, Mark, Plot, Region
from freerun.analysis.charts.responses import bode_chart
from freerun.analysis.charts.signals import free_run_chart
from freerun.analysis.charts.subjects import Channels, Subject, around, with_unit
from freerun.analysis.confidence import NORMAL_95
from freerun.analysis.details.block_diagram import block_diagram
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.analysis.validation import Validation
from freerun.core import Floats
from freerun.methods.base import Fit
from freerun.methods.block_oriented.details import InnerDensity, NoiseVerdict, Stages
from freerun.models.base import Model
from freerun.models.wiener_hammerstein import WienerHammersteinModel

_MARGIN = 0.1  # of the covered range, shown on each side
_SIDES: dict[Literal["in", "out"], str] = {"in": "G1, before f", "out": "G2, after f"}
_NUDGE = 1e-3  # standard errors


def _nonlinearity(density: InnerDensity, subject: Subject, _channels: Channels) -> Chart:
    model, fit = subject.model, subject.fit
    assert isinstance(model, WienerHammersteinModel)
    (low, high), margin = model.covered, _MARGIN * np.ptp(model.covered)
    x = np.linspace(low - margin, high + margin, 400)
    z = model.nonlinearity(x)
    beyond: list[Mark] = [
        Region(*ends, colour="guide", label="beyond the data")
        for ends in ((x[0], low), (high, x[-1]))
    ]
    marks = list(beyond)
    if fit and fit.covariance is not None:
        reach = NORMAL_95 * _standard_error(fit, fit.covariance, x)
        marks.append(Band(x, z - reach, z + reach, colour=subject.colour, label="95 % band"))
    if model.has_process_noise:
        blurred = model.nonlinearity.blurred(model.noise_levels[0])(x)
        marks.append(
            Line(x, blurred, True, colour="measured", label="blurred by the process noise")
        )
    marks.append(Line(x, z, colour=subject.colour, label=subject.label))
    across = Axis(with_unit("x", model.inputs[0].unit), link="inner signal")
    up = Axis(with_unit("f(x)", model.outputs[0].unit), limits=around(z, 0.3))
    bars = Bars(density.edges, 100 * density.counts / density.counts.sum(), colour="input")
    caption = "Below: how often the estimation data gave x each value"
    caption += ", process noise aside." if model.has_process_noise else "."
    rows = [[Plot(across, up, tuple(marks))], [Plot(across, Axis("Samples (%)"), (*beyond, bars))]]
    return Chart.grid(rows, caption)


def _standard_error(fit: Fit, covariance: Floats, x: Floats) -> Floats:
    def curve(values: Floats) -> Floats:
        model = fit.model_at(values)
        assert isinstance(model, WienerHammersteinModel)
        return model.nonlinearity(x)

    steps, centre = _NUDGE * np.sqrt(covariance.diagonal()) + 1e-300, curve(fit.values)
    slopes = np.array([curve(fit.values + step) - centre for step in np.diag(steps)]).T / steps
    return np.asarray(np.sqrt(np.abs(np.einsum("ij,jk,ik->i", slopes, covariance, slopes))))


def _responses(model: WienerHammersteinModel, subject: Subject, _channels: Channels) -> Chart:
    columns = []
    for side, title in _SIDES.items():
        (gain,), (phase,) = bode_chart([_as_linear(model, subject, side)]).rows
        columns.append((replace(gain, title=title), phase))
    caption = "Each block has a steady gain of one, unless it is known or passes no constant."
    caption += " Bands are 95 % confidence regions." * bool(
        subject.fit and subject.fit.covariance is not None
    )
    return Chart.grid(zip(*columns, strict=True), caption)


def _as_linear(
    model: WienerHammersteinModel, subject: Subject, side: Literal["in", "out"]
) -> Subject:
    """One block as a linear fit of its own, with its share of the covariance."""
    block, fit, own = model.block(side), subject.fit, None
    kept = [i for i, array in enumerate(fit.arrays) if array.endswith(f"_{side}")] if fit else []
    if fit and kept and fit.covariance is not None:
        own = fit.replace(
            model=block,
            names=[fit.names[i] for i in kept],
            arrays=[fit.arrays[i][0] for i in kept],
            places=[fit.places[i] for i in kept],
            values=fit.values[kept],
            covariance=fit.covariance[np.ix_(kept, kept)],
        )
    return Subject(subject.label, subject.colour, Validation(block, subject.validation.trial), own)


def _stages(stages: Stages, subject: Subject, _channels: Channels) -> Chart:
    """A column for each model, and a row for each experiment."""
    models: dict[str, Model] = {"Linear": stages.linear}
    models["Least squares"] = stages.least_squares or subject.model
    if stages.least_squares:
        models["Maximum likelihood"] = subject.model
    columns, validation = [], subject.validation
    for name, model in models.items():
        own = validation if model is subject.model else Validation(model, validation.trial)
        (plots,) = free_run_chart([Subject("free run", subject.colour, own)], "").rows
        title = f"{name}: {own.fit_percent[0]:.1f} %"
        columns.append([replace(plot, title="" if k else title) for k, plot in enumerate(plots)])
    caption = "Free runs on the data of the model's score."
    if validation.has_process_noise:
        caption += " These have process noise, and least squares fits their mean just as well."
    return Chart.grid(zip(*columns, strict=True), caption)


def _verdict(verdict: NoiseVerdict, _fit: Fit) -> TextTable:
    rows: list[list[str | int]] = [
        ["at the output, Gaussian", 0],
        ["at the output, with heavy tails or a varying spread", round(verdict.other)],
        ["before the nonlinearity", round(verdict.process)],
    ]
    note = "On estimation data, relative to the first. Lower is better, and 10 is a clear lead."
    return TextTable("Where the noise enters", ["noise", "BIC"], rows, note)


DIAGRAM = Presenter(WienerHammersteinModel, charts={"Block diagram": block_diagram})
CURVE = Presenter(InnerDensity, charts={"Nonlinearity": _nonlinearity})
BLOCKS = Presenter(WienerHammersteinModel, charts={"Block responses": _responses})
STAGES = Presenter(Stages, charts={"Linear, PEM and ML": _stages})
VERDICT = Presenter(NoiseVerdict, tables=[_verdict])
