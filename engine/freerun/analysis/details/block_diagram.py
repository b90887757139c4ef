"""A Wiener-Hammerstein model as boxes and arrows, with each block's behaviour drawn in its box."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Colour, Line, Mark, Plot
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.core import Complexes, Floats
from freerun.models.base import slowest_time_constant
from freerun.models.polynomial import PolynomialModel
from freerun.models.wiener_hammerstein import WienerHammersteinModel

_HALF_BOX, _INSET, _RADIUS, _HEAD = 1.0, 0.8, 0.2, 0.12


def block_diagram(model: WienerHammersteinModel, subject: Subject, _channels: Channels) -> Chart:
    x = np.linspace(model.covered[0], model.covered[1], 200)
    first, second = model.block("in"), model.block("out")
    stages: list[tuple[str, Floats | None]] = []  # a box with its curve, or a sum
    if len(model.b_in) + len(model.f_in) > 2:
        stages.append((f"G1: {_counts(first)}", _step(first)))
    if model.has_process_noise:
        stages.append(("noise w", None))
    stages.append((f"f: {'straight' if len(model.c) == 2 else model.shape}", model.nonlinearity(x)))
    if len(model.b_out) + len(model.f_out) > 2:
        stages.append((f"G2: {_counts(second)}", _step(second)))
    stages.append(("noise e", None))
    marks: list[Mark] = []
    ticks, end = [(0.0, model.inputs[0].name)], 0.0
    for name, curve in stages:
        half = _RADIUS if curve is None else _HALF_BOX
        centre = end + 1.1 + half
        marks.append(_arrow(end, centre - half))
        marks += _sum(centre) if curve is None else _box(centre, curve, subject.colour)
        ticks.append((centre, name))
        end = centre + half
    marks.append(_arrow(end, end + 1.1))
    ticks.append((end + 1.1, model.outputs[0].name))
    across, up = Axis("", ticks=tuple(ticks)), Axis("", ticks=((0.0, " "),))
    caption = (
        "Each linear block shows its step response, and f its curve over the range that the "
        "estimation data covered."
    )
    return Chart.grid([[Plot(across, up, tuple(marks), equal_scales=True)]], caption)


def _counts(block: PolynomialModel) -> str:
    poles = block.f.shape[2] - 1
    return f"{poles} pole{'s' * (poles != 1)}" + f", delay {block.delay()}" * bool(block.delay())


def _step(block: PolynomialModel) -> Floats:
    samples = int(min(5 * slowest_time_constant(block.poles()), 10_000)) + block.b.shape[2] + 3
    return np.append(0, block.step_response(samples).ravel())


def _path(points: Complexes, colour: Colour = "measured") -> Line:
    return Line(points.real, points.imag, colour=colour)


def _arrow(start: complex, stop: complex) -> Line:
    back = _HEAD * (start - stop) / abs(start - stop)
    return _path(
        np.array([start, stop, stop + back * (1.5 + 0.7j), stop, stop + back * (1.5 - 0.7j)])
    )


def _box(centre: float, curve: Floats, colour: Colour) -> list[Mark]:
    height = 2 * (curve - curve.min()) / (np.ptp(curve) or 1) - 1
    inside = _INSET * (np.linspace(-1, 1, len(curve)) + 1j * height)
    corners = _HALF_BOX * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1 + 1j])
    return [_path(centre + corners), _path(centre + inside, colour)]


def _sum(centre: float) -> list[Mark]:
    ring = _RADIUS * np.exp(2j * np.pi * np.linspace(0, 1, 40))
    plus = 0.55 * _RADIUS * np.array([-1, 1, 0, 1j, -1j])
    return [
        _path(centre + ring),
        _path(centre + plus),
        _arrow(centre + 1.3j, centre + _RADIUS * 1j),
    ]
