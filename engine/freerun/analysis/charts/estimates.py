"""Responses estimated straight from the data, with the models drawn over them."""

from collections.abc import Iterable, Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Mark, Offer, Plot, Rule
from freerun.analysis.charts.subjects import (
    ALL,
    Channels,
    Subject,
    around,
    frequency_unit,
    gain_unit,
    pair_title,
    with_unit,
)
from freerun.analysis.nonparametric.frequency import FrequencyResponse
from freerun.analysis.nonparametric.impulse import ImpulseResponse
from freerun.core import Complexes, Diagnostic, Floats
from freerun.data.dataset import Dataset
from freerun.methods.polynomial import ARX
from freerun.models.base import Linear

_DATA, _BAND = "from the data", "95 % band"
_CLEAR = 0.6  # the largest margin, over the magnitude, at which a phase is drawn
_AFTER_ONSET = 20  # samples


def frequency_chart(
    found: FrequencyResponse, subjects: Sequence[Subject] = (), channels: Channels = ALL
) -> Chart:
    """Magnitude, phase and coherence for each output, with a column for each input."""
    data, frequencies = found.data, found.frequencies
    models = [(s, form.frequency_response(frequencies)) for s, form in linear_forms(subjects)]
    rows: list[tuple[Plot, ...]] = []
    for i, _ in channels.outputs(data):
        coherence = Plot(
            frequency_axis(data),
            Axis("Coherence"),
            (
                Rule("y", 0, colour="guide"),
                Rule("y", 1, colour="guide"),
                Line(frequencies, found.coherence[:, i], colour="measured", label=_DATA),
            ),
        )
        columns = [(*_bode(found, models, i, j), coherence) for j, _ in channels.inputs(data)]
        rows += zip(*columns, strict=True)
    whose = "all inputs together explain" if len(data.inputs) > 1 else "the input explains"
    text = f"Coherence is the share of the output that {whose}. The phase is left out in noise."
    return Chart.grid(rows, caption(text, found.diagnostics))


def _bode(
    found: FrequencyResponse, models: list[tuple[Subject, Complexes]], i: int, j: int
) -> tuple[Plot, Plot]:
    from scipy.ndimage import binary_opening  # slow to import, and the window imports this module

    data, x, response = found.data, found.frequencies, found.response[:, i, j]
    size, margin = np.abs(response), found.margin[:, i, j]
    clear = binary_opening(margin < _CLEAR * size, [True] * 3)  # a lone point is likely chance
    lag = 2 * np.pi * x * (data.sample_time or 1.0) * found.delays[i, j]
    phase, spread = np.full((2, len(x)), np.nan)
    phase[clear] = np.unwrap(np.angle(response * np.exp(1j * lag))[clear]) - lag[clear]
    spread[clear] = np.arcsin(margin[clear] / size[clear])
    low, middle, high = (decibels(np.maximum(size + k * margin, 0) ** 2) for k in (-1, 0, 1))
    gains = _banded(x, middle, low, high)
    phases = _banded(x, *np.degrees([phase, phase - spread, phase + spread]))
    for subject, responses in models:
        own = responses[:, i, j]
        turned = np.unwrap(np.angle(own * np.exp(1j * lag))) - lag
        if clear.any():  # whole turns are arbitrary, so they are chosen to agree with the data
            turned += 2 * np.pi * np.round(np.median((phase - turned)[clear]) / (2 * np.pi))
        gains.append(model_line(subject, x, decibels(np.abs(own) ** 2)))
        phases.append(model_line(subject, x, np.degrees(turned)))
    shown = middle[clear] if clear.any() else middle
    limits = (shown.min() - 12, shown.max() + 12) if np.isfinite(shown).all() else None
    title = pair_title(data.outputs[i], data.inputs[j])
    return (
        Plot(frequency_axis(data), Axis("Magnitude (dB)", limits=limits), tuple(gains), title),
        Plot(frequency_axis(data), Axis("Phase (°)"), tuple(phases)),
    )


def impulse_chart(
    found: ImpulseResponse,
    subjects: Sequence[Subject] = (),
    channels: Channels = ALL,
    step: bool = False,
) -> Chart:
    samples = _until_quiet(found)
    models = [
        (s, (form.step_response if step else form.impulse_response)(samples))
        for s, form in linear_forms(subjects)
    ]
    rows = [
        [
            _response(found, step, slice(samples), i, j, [(s, y[:, i, j]) for s, y in models])
            for j, _ in channels.inputs(found.data)
        ]
        for i, _ in channels.outputs(found.data)
    ]
    cause = "step" if step else "pulse, one sample long,"
    text = f"The change of the output after a unit {cause} of the input."
    return Chart.grid(rows, caption(text, found.diagnostics))


def delays_chart(found: ImpulseResponse, channels: Channels = ALL) -> Chart:
    """The start of each impulse response. A click on an onset fits ARX with all the delays."""
    data, delays = found.data, found.delays
    nk = delays.per_input
    method = ARX(nk=nk if len(set(nk)) > 1 else nk[0])
    shown = slice(delays.samples.max() + _AFTER_ONSET)

    def plot(i: int, j: int) -> Plot:
        plain, delay = _response(found, False, shown, i, j, []), int(delays.samples[i, j])
        if not delays.seen[i, j]:
            return Plot(plain.x, plain.y, plain.marks, f"{plain.title}: no effect seen")
        time, height = float(found.time[delay]), float(found.impulse[delay, i, j])
        onset = Rule("x", time, colour="validation", label="delay")
        seconds = f" ({time:.4g} s)" * (data.time_unit == "s")
        title, offers = f"{plain.title}: nk = {delay}{seconds}", (Offer(time, height, method),)
        return Plot(plain.x, plain.y, (*plain.marks, onset), title, offers=offers)

    rows = [[plot(i, j) for j, _ in channels.inputs(data)] for i, _ in channels.outputs(data)]
    text = (
        "The start of the impulse response. One that starts gently may begin earlier than it "
        f"shows. Click an onset to fit {method.label}."
    )
    return Chart.grid(rows, caption(text, [d for d in found.diagnostics if d.name == "feedback"]))


def _response(
    found: ImpulseResponse,
    step: bool,
    shown: slice,
    i: int,
    j: int,
    models: list[tuple[Subject, Floats]],
) -> Plot:
    curves = (found.step, found.step_margin) if step else (found.impulse, found.impulse_margin)
    time, (y, margin) = found.time[shown], (curve[shown, i, j] for curve in curves)
    output, input = found.data.outputs[i], found.data.inputs[j]
    return Plot(
        Axis(f"Time ({found.data.time_unit})", link="time"),
        Axis(
            with_unit("Response", gain_unit(output, input)),
            limits=around(np.append(y - margin, y + margin), 1),
        ),
        (*_banded(time, y, y - margin, y + margin), *(model_line(s, time, y) for s, y in models)),
        pair_title(output, input),
    )


def _until_quiet(found: ImpulseResponse) -> int:
    """Samples that show all but a faint tail."""
    size = np.nan_to_num(np.abs(found.impulse) * found.delays.seen)
    loud = np.flatnonzero((size > 0.005 * size.max(axis=0)).any(axis=(1, 2)))
    return min(len(size), max(int(1.25 * loud.max(initial=0)), _AFTER_ONSET))


def _banded(x: Floats, y: Floats, low: Floats, high: Floats) -> list[Mark]:
    return [
        Band(x, low, high, colour="measured", label=_BAND),
        Line(x, y, colour="measured", label=_DATA),
    ]


def linear_forms(subjects: Sequence[Subject]) -> list[tuple[Subject, Linear]]:
    return [(s, s.model) for s in subjects if isinstance(s.model, Linear)]


def model_line(subject: Subject, x: Floats, y: Floats) -> Line:
    return Line(x, y, colour=subject.colour, label=subject.label)


def frequency_axis(data: Dataset) -> Axis:
    return Axis(f"Frequency ({frequency_unit(data)})", log=True, link="frequency")


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + 1e-300)


def caption(text: str, diagnostics: Iterable[Diagnostic]) -> str:
    return " ".join([*map(str, diagnostics), f"From the estimation data. {text}"])
