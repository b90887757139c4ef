"""Step, impulse and frequency responses, with a plot for each channel pair."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Mark, Plot
from freerun.analysis.charts.subjects import (
    ALL,
    Channels,
    Subject,
    around,
    frequency_unit,
    gain_unit,
    linear,
    pair_title,
    regions_note,
    with_unit,
)
from freerun.analysis.confidence import NORMAL_95
from freerun.core import Floats, FreerunError
from freerun.models.base import Linear, slowest_time_constant

_MOST_SAMPLES = 200_000
_SETTLED = 0.005  # of the step response's range
_FREQUENCIES = 800


def time_response_chart(
    subjects: Sequence[Subject], kind: Literal["step", "impulse"], channels: Channels = ALL
) -> Chart:
    forms, model = _driven(subjects), subjects[0].model
    samples = _settling_samples(forms)
    time = np.linspace(0, samples * model.sample_time, samples, endpoint=False)

    def respond(form: Linear) -> Floats:
        return form.step_response(samples) if kind == "step" else form.impulse_response(samples)

    responses = [(s, respond(form)) for s, form in forms]
    margins = [
        NORMAL_95 * s.confidence.standard_error(respond) if s.confidence else None for s, _ in forms
    ]

    def marks(i: int, j: int) -> tuple[Mark, ...]:
        curves = [(s, y[:, i, j]) for s, y in responses]
        bands = [
            _held_band(time, y, margin[:, i, j], s.colour)
            for (s, y), margin in zip(curves, margins, strict=True)
            if margin is not None
        ]
        return *bands, *(
            Line(time, y, held=True, colour=s.colour, label=s.label) for s, y in curves
        )

    stable = [y for (_, y), (_, form) in zip(responses, forms, strict=True) if _settles(form)]
    x = Axis(f"Time ({model.time_unit})", link="time")
    rows = [
        [
            Plot(
                x,
                Axis(
                    with_unit("Response", gain_unit(output, input)),
                    limits=around(np.array(stable)[:, :, i, j].ravel(), 1) if stable else None,
                ),
                marks(i, j),
                pair_title(output, input),
            )
            for j, input in channels.inputs(model)
        ]
        for i, output in channels.outputs(model)
    ]
    cause = "step" if kind == "step" else "pulse, one sample long,"
    caption = f"The change of the output after a unit {cause} of the input."
    return Chart.grid(rows, caption + regions_note(subjects, "Bands"))


def _held_band(time: Floats, y: Floats, margin: Floats, colour: int) -> Band:
    with np.errstate(all="ignore"):
        low, high = np.repeat(y - margin, 2)[:-1], np.repeat(y + margin, 2)[:-1]
    return Band(np.repeat(time, 2)[1:], low, high, colour=colour)


def bode_chart(subjects: Sequence[Subject], channels: Channels = ALL) -> Chart:
    """Magnitude above phase, from below the slowest pole up to the Nyquist frequency."""
    forms, model = _driven(subjects), subjects[0].model
    lowest = min(0.05 / _settling_samples(forms), 0.005)
    frequencies = np.geomspace(lowest, 0.5, _FREQUENCIES) / model.sample_time
    responses = [(s, form, form.frequency_response(frequencies)) for s, form in forms]
    errors = [s.confidence.bode_errors(frequencies) if s.confidence else None for s, _ in forms]
    x = Axis(f"Frequency ({frequency_unit(model)})", log=True, link="frequency")
    rows: list[tuple[Plot, ...]] = []
    for i, output in channels.outputs(model):
        columns = []
        for j, input in channels.inputs(model):
            gains, phases, gain_bands, phase_bands = [], [], [], []
            for (s, form, response), error in zip(responses, errors, strict=True):
                # Taken out while unwrapping: a long delay turns too fast for the grid.
                lag = 2 * np.pi * frequencies * model.sample_time * form.delay(i, j)
                phase = np.unwrap(np.angle(response[:, i, j] * np.exp(1j * lag))) - lag
                decibels = 20 * np.log10(np.abs(response[:, i, j]) + 1e-300)
                gains.append(Line(frequencies, decibels, colour=s.colour, label=s.label))
                phases.append(Line(frequencies, np.degrees(phase), colour=s.colour, label=s.label))
                if error:
                    share, angle = (NORMAL_95 * np.nan_to_num(part[:, i, j]) for part in error)
                    low, high = (
                        decibels + 20 * np.log10(np.maximum(1 + side * share, 0.01))
                        for side in (-1, 1)
                    )
                    gain_bands.append(Band(frequencies, low, high, colour=s.colour))
                    low, high = (
                        np.degrees(phase + side * np.minimum(angle, np.pi)) for side in (-1, 1)
                    )
                    phase_bands.append(Band(frequencies, low, high, colour=s.colour))
            peak = max(float(np.fmax.reduce(line.y)) for line in gains)
            magnitude = Axis("Magnitude (dB)", limits=(peak - 160, peak + 10))
            columns.append(
                (
                    Plot(x, magnitude, (*gain_bands, *gains), pair_title(output, input)),
                    Plot(x, Axis("Phase (°)"), (*phase_bands, *phases)),
                )
            )
        rows += zip(*columns, strict=True)
    caption = "0 dB is one unit of output for one unit of input."
    return Chart.grid(rows, caption + regions_note(subjects, "Bands"))


def _driven(subjects: Sequence[Subject]) -> list[tuple[Subject, Linear]]:
    if not subjects[0].model.inputs:
        raise FreerunError("A model with no input has no response. Mark an input and fit again.")
    known = [(s, form) for s, form in linear(subjects) if _knows_gain(form)]
    if not known:
        raise FreerunError("The input never moved, so the response is unknown. Set input_before.")
    return known


def _knows_gain(form: Linear) -> bool:
    return not (_settles(form) and np.isnan(form.gain()).all())


def _settles(form: Linear) -> bool:
    return bool(np.isfinite(slowest_time_constant(form.poles())))


def _settling_samples(forms: Sequence[tuple[Subject, Linear]]) -> int:
    """Enough to see each stable model settle, but for poles slower than the record can show."""
    needed = []
    for subject, form in forms:
        pairs = np.ndindex(len(subject.model.outputs), len(subject.model.inputs))
        delay = max(form.delay(*pair) for pair in pairs)
        if _settles(form):
            slowest = min(slowest_time_constant(form.poles()), len(subject.validation.trial.data))
            samples = int(min(delay + 8 * slowest + 1000, _MOST_SAMPLES))
            needed.append(_last_move(form.step_response(samples)))
        else:
            needed.append(2 * delay + 50)
    return max(int(1.25 * max(needed)), 20)


def _last_move(step: Floats) -> int:
    moving = np.abs(step - step[-1]) > _SETTLED * np.abs(step).max(axis=0)
    return int(np.flatnonzero(moving.any(axis=(1, 2))).max(initial=0))
