"""Poles and zeros in the complex plane."""

from collections.abc import Callable, Sequence
from operator import methodcaller

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Colour, Line, Mark, Plot, Points
from freerun.analysis.charts.subjects import (
    ALL,
    Channels,
    Subject,
    linear,
    pair_title,
    regions_note,
)
from freerun.analysis.modes import modes
from freerun.core import Complexes
from freerun.models.base import Linear

_REACH = (-2.5, 2.5)  # a far zero would shrink the unit circle to a dot
_MOST_REGIONS, _MOST_OUTLINED_PLANES = 40, 4


def poles_chart(subjects: Sequence[Subject], channels: Channels = ALL) -> Chart:
    """A plane for each channel pair, or for each output of a model with no input."""
    forms, model, rows = linear(subjects), subjects[0].model, []
    roomy = len(channels.outputs(model)) * len(channels.inputs(model)) <= _MOST_OUTLINED_PLANES
    outlined = subjects if roomy else []
    far, cancelling = 0, [[m for m in modes(s.model) if m.nearly_cancels] for s, _ in forms]
    for i, output in channels.outputs(model):
        row = []
        for j, input in channels.inputs(model):
            marks = [pole_points(subject, form.poles(i, j)) for subject, form in forms]
            for s, form in forms:
                zeros, label = form.zeros(i, j), f"{s.label} zeros"
                marks.append(Points(zeros.real, zeros.imag, "ring", colour=s.colour, label=label))
            far += sum(int((np.maximum(abs(m.x), abs(m.y)) > _REACH[1]).sum()) for m in marks)
            edges = _regions(outlined, *(methodcaller(kind, i, j) for kind in ("poles", "zeros")))
            flagged = [m.pole for each in cancelling for m in each if (i, j) in m.paths]
            row.append(complex_plane([*edges, *_halos(flagged), *marks], pair_title(output, input)))
        if not row:
            marks = [pole_points(subject, form.poles(i)) for subject, form in forms]
            edges = _regions(subjects, methodcaller("poles", i))
            row.append(complex_plane([*edges, *marks], output.name))
        rows.append(row)
    caption = "A pole inside the unit circle is stable. Delays, at the origin, are left out."
    caption += (
        regions_note(subjects, "Outlines")
        if roomy
        else " Choose a pair to see its confidence regions."
    )
    return Chart.grid(rows, caption + f" Poles and zeros beyond ±{_REACH[1]}: {far}." * bool(far))


def _regions(subjects: Sequence[Subject], *kinds: Callable[[Linear], Complexes]) -> list[Line]:
    return [
        _outlines(subject.confidence.ellipses(roots), colour=subject.colour)
        for subject in subjects
        for roots in kinds
        if subject.confidence and 0 < len(roots(subject.confidence.model)) <= _MOST_REGIONS
    ]


def _halos(poles: list[complex]) -> list[Line]:
    centres = np.array([*poles, *(pole.conjugate() for pole in poles if pole.imag)])[:, None]
    diamonds = centres + 0.1 * np.array([1, 1j, -1, -1j, 1])
    return [_outlines(diamonds, "measured", "nearly cancels")] if poles else []


def _outlines(edges: Complexes, colour: Colour, label: str = "") -> Line:
    points = np.hstack([edges, np.full((len(edges), 1), np.nan * 1j)]).ravel()
    return Line(np.nan_to_num(points.real), points.imag, colour=colour, label=label)


def pole_points(subject: Subject, poles: Complexes) -> Points:
    label = f"{subject.label} poles"
    return Points(poles.real, poles.imag, "cross", colour=subject.colour, label=label)


def complex_plane(marks: Sequence[Mark], title: str = "") -> Plot:
    turn = np.linspace(0, 2 * np.pi, 721)
    circle = Line(np.cos(turn), np.sin(turn), colour="guide", label="unit circle")
    x, y = (Axis(f"{part} part", limits=_REACH) for part in ("Real", "Imaginary"))
    return Plot(x, y, (circle, *marks), title, equal_scales=True)
