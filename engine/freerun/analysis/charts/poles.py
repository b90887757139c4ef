"""Poles and zeros in the complex plane."""

from collections.abc import Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Mark, Plot, Points
from freerun.analysis.charts.subjects import ALL, Channels, Subject, linear, pair_title
from freerun.core import Complexes

_REACH = (-2.5, 2.5)  # a far zero would shrink the unit circle to a dot


def poles_chart(subjects: Sequence[Subject], channels: Channels = ALL) -> Chart:
    """A plane for each channel pair, or for each output of a model with no input."""
    forms, model, rows = linear(subjects), subjects[0].model, []
    far = 0
    for i, output in channels.outputs(model):
        row = []
        for j, input in channels.inputs(model):
            marks = [pole_points(subject, form.poles(i, j)) for subject, form in forms]
            for s, form in forms:
                zeros, label = form.zeros(i, j), f"{s.label} zeros"
                marks.append(Points(zeros.real, zeros.imag, "ring", colour=s.colour, label=label))
            far += sum(int((np.maximum(abs(m.x), abs(m.y)) > _REACH[1]).sum()) for m in marks)
            row.append(complex_plane(marks, pair_title(output, input)))
        rows.append(
            row or [complex_plane([pole_points(s, f.poles(i)) for s, f in forms], output.name)]
        )
    caption = "A pole inside the unit circle is stable. Delays, at the origin, are left out."
    return Chart.grid(rows, caption + f" Poles and zeros beyond ±{_REACH[1]}: {far}." * bool(far))


def pole_points(subject: Subject, poles: Complexes) -> Points:
    label = f"{subject.label} poles"
    return Points(poles.real, poles.imag, "cross", colour=subject.colour, label=label)


def complex_plane(marks: Sequence[Mark], title: str = "") -> Plot:
    turn = np.linspace(0, 2 * np.pi, 721)
    circle = Line(np.cos(turn), np.sin(turn), colour="guide", label="unit circle")
    x, y = (Axis(f"{part} part", limits=_REACH) for part in ("Real", "Imaginary"))
    return Plot(x, y, (circle, *marks), title, equal_scales=True)
