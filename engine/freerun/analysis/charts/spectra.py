"""Spectra, and the noise and distortion under a periodic input."""

from collections.abc import Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Colour, Line, Plot, Points
from freerun.analysis.charts.estimates import (
    caption,
    decibels,
    frequency_axis,
    linear_forms,
    model_line,
)
from freerun.analysis.charts.subjects import ALL, Channels, Subject, frequency_unit
from freerun.analysis.nonparametric.distortion import Distortion, Level
from freerun.analysis.nonparametric.spectra import Spectra
from freerun.core import Floats
from freerun.data.dataset import Channel, Dataset
from freerun.models.linear import LinearModel

_DEPTH = 160  # dB under the peak, below which all is rounding
_RINGING = 2**15  # samples of a noise model's impulse response
_LEVELS: dict[str, tuple[str, Colour, bool]] = {  # label, colour, dashed
    "excited": ("distortion at excited lines", "validation", False),
    "odd": ("at unexcited odd lines", "validation", True),
    "even": ("at unexcited even lines", "estimation", True),
}


def spectra_chart(
    found: Spectra, subjects: Sequence[Subject] = (), channels: Channels = ALL
) -> Chart:
    data, x, plots = found.data, found.frequencies, []
    per = f"²/{frequency_unit(data)}" if data.time_unit == "s" else "²·sample"
    models = [(s, s.model) for s in subjects if isinstance(s.model, LinearModel)]
    noises = [(s, _noise_spectrum(model, x)) for s, model in models]
    for i, output in channels.outputs(data):
        marks = [Line(x, decibels(found.outputs[:, i]), colour="measured", label="output")]
        if response := found.response:
            level = Level(response.frequencies, response.disturbance)
            marks.append(_line(level, i, "disturbance", "measured", dashed=True))
        marks += [model_line(s, x, decibels(power[:, i])) for s, power in noises]
        plots.append(_plot(data, output, "Density", per, marks))
    for j, input in channels.inputs(data):
        line = Line(x, decibels(found.inputs[:, j]), colour="input", label="input")
        plots.append(_plot(data, input, "Density", per, [line]))
    text = "The disturbance is what the inputs do not explain." * bool(found.response)
    text += " A model's line is the spectrum of its noise." * bool(noises)
    return Chart.wrapped(plots, 1 if len(plots) < 3 else 2, caption(text, found.diagnostics))


def distortion_chart(
    found: Distortion, subjects: Sequence[Subject] = (), channels: Channels = ALL
) -> Chart:
    data, plots, x = found.data, [], found.output.frequencies
    errors = [(s, found.error_of(f.frequency_response(x))) for s, f in linear_forms(subjects)]
    for i, output in channels.outputs(data):
        power = decibels(found.output.power[:, i])
        marks: list[Line | Points] = [Points(x, power, colour="guide", label="output")]
        if found.noise:
            marks.append(_line(found.noise, i, "noise", "measured"))
        marks += [_line(level, i, *_LEVELS[name]) for name, level in found.unexplained.items()]
        marks += [_line(level, i, f"error of {s.label}", s.colour) for s, level in errors if level]
        plots.append(_plot(data, output, "Power of a line", "²", marks, f": {found.verdict(i)}"))
    text = (
        f"From all the data: the mean of {found.periods} period{'s' * (found.periods > 1)} of "
        f"{found.period} samples. No linear model's error falls below the distortion"
    )
    if not found.noise:
        return Chart.wrapped(plots, 2, f"{text}. One period cannot tell it from noise.")
    return Chart.wrapped(plots, 2, f"{text}, which is real only where it stands above the noise.")


def _line(level: Level, output: int, label: str, colour: Colour, dashed: bool = False) -> Line:
    power = decibels(level.power[:, output])
    return Line(level.frequencies, power, dashed, colour=colour, label=label)


def _plot(
    data: Dataset,
    channel: Channel,
    quantity: str,
    per: str,
    marks: Sequence[Line | Points],
    remark: str = "",
) -> Plot:
    peak = float(marks[0].y.max())
    unit = f"({channel.unit})" if set(channel.unit) & set("/ ·*") else channel.unit
    label = f"{quantity} (dB {unit}{per})" if unit else f"{quantity} (dB)"

    axis = Axis(label, limits=(peak - _DEPTH, peak + 20))
    return Plot(frequency_axis(data), axis, tuple(marks), channel.name + remark)


def _noise_spectrum(model: LinearModel, frequencies: Floats) -> Floats:
    """As (frequencies, outputs), with the innovations taken as independent."""
    count = len(model.outputs)
    power = np.zeros((_RINGING // 2 + 1, count))
    # Differenced, so that an integrating noise model's response dies away too.
    with np.errstate(all="ignore"):
        for source, variance in enumerate(model.noise_variance):
            pulses = np.zeros((_RINGING, count))
            pulses[:2, source] = 1, -1
            power += variance * np.abs(np.fft.rfft(model.disturbance(pulses), axis=0)) ** 2
        grid = np.fft.rfftfreq(_RINGING)[1:]
        power = power[1:] * model.sample_time / (2 * np.sin(np.pi * grid[:, None]) ** 2)
    return Level(grid / model.sample_time, power).at(frequencies)
