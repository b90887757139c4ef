"""Gains, time constants and dead times for each pair, and any linear model in the other time."""

from collections.abc import Iterator

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.responses import time_response_chart
from freerun.analysis.charts.subjects import Channels, Subject, gain_unit, pair_title
from freerun.analysis.details.presenter import Cell, Presenter, TextTable
from freerun.analysis.interaction import relative_gains
from freerun.core import FreerunError
from freerun.methods.base import Fit
from freerun.models.base import Linear, Model
from freerun.models.continuous import ContinuousModel
from freerun.models.conversion import HOLDS, continuous_pair, discrete_pair
from freerun.models.text import in_q
from freerun.models.transfer_function import TransferFunctionModel
from freerun.numerics.holds import Hold

_READABLE = 6  # poles or zeros in a formula
_REAL = 0.02  # of a pole's size: rounding splits a double pole by less


def _pairs(model: Model) -> Iterator[tuple[int, int, str]]:
    for i, output in enumerate(model.outputs):
        for j, input in enumerate(model.inputs):
            yield i, j, pair_title(output, input)


def _summary(model: ContinuousModel, _fit: Fit) -> TextTable:
    time, rows = model.time_unit, []
    for i, j, title in _pairs(model):
        row: list[Cell] = [title, "no effect", None, None, None, None]
        if model.has_effect(i, j):
            row[1:] = *_gain(model, i, j), *_times(model, i, j), float(model.dead_time[i, j])
        rows.append(row)
    headings = (
        "Pair",
        "Gain",
        "Unit",
        f"Time constants ({time})",
        f"Zeros ({time})",
        f"Dead time ({time})",
    )
    used = [k for k in range(len(headings)) if any(row[k] not in (None, "") for row in rows)]
    return TextTable(
        "Gains, time constants and dead times",
        [headings[k] for k in used],
        [[row[k] for k in used] for row in rows],
    )


def _gain(model: ContinuousModel, i: int, j: int) -> tuple[Cell, str]:
    (numerator, denominator), unit = (
        model.fraction(i, j),
        gain_unit(model.outputs[i], model.inputs[j]),
    )
    if not model.knows_gain:
        return "unknown", ""
    if denominator[0]:
        return float(numerator[0] / denominator[0]), unit
    per = "per s" if model.time_unit == "s" else "per sample"
    return float(numerator[0] / denominator[1]), f"{unit} {per}".strip()


def _times(model: ContinuousModel, i: int, j: int) -> Iterator[str]:
    """Of the poles, then of the zeros; slowest first."""
    for roots, at_zero in (
        (model.continuous_poles(i, j), "integrator"),
        (model.continuous_zeros(i, j), "∞"),
    ):
        texts = []
        for root in sorted(roots, key=abs):
            if abs(root.imag) <= _REAL * abs(root):
                texts.append(f"{-1 / root.real:.4g}" if root else at_zero)
            elif root.imag > 0:
                texts.append(f"{1 / abs(root):.4g} (ζ {-root.real / abs(root):.3g})")
        yield ", ".join(texts)


def _steps(_model: ContinuousModel, subject: Subject, channels: Channels) -> Chart:
    return time_response_chart([subject], "step", channels)


def _relative_gains(model: Model, _fit: Fit) -> TextTable | None:
    if not 1 < len(model.inputs) == len(model.outputs):
        return None
    try:
        gains = relative_gains(model).round(6)
    except FreerunError as error:
        return TextTable("Relative gain array", [], [], str(error))
    return TextTable(
        "Relative gain array",
        ["", *(input.name for input in model.inputs)],
        [[output.name, *row] for output, row in zip(model.outputs, gains.tolist(), strict=True)],
        "Control each output with the input whose entry is nearest 1, and avoid negative entries.",
    )


def _in_other_time(model: Model, _fit: Fit) -> TextTable | None:
    assert isinstance(model, Linear)
    if not model.inputs or not getattr(model, "knows_gain", True):
        return None
    if isinstance(model, ContinuousModel):
        rows = [
            [title, _in_q(model, i, j)] for i, j, title in _pairs(model) if model.has_effect(i, j)
        ]
        note = f"With a zero-order hold, every {model.sample_time:g} {model.time_unit}."
        return TextTable("In discrete time", ["Pair", "G(q)"], rows, note) if rows else None
    short = [
        (i, j, title)
        for i, j, title in _pairs(model)
        if len(model.poles(i, j)) <= _READABLE and len(model.zeros(i, j)) <= _READABLE
    ]
    rows = [[title, *_in_s(model, i, j)] for i, j, title in short]
    note = "Tustin's rule, an approximation, stands in where a zero-order hold has no equivalent."
    note *= any(row[2] != HOLDS["zoh"] for row in rows)
    return TextTable("In continuous time", ["Pair", "G(s)", "Hold"], rows, note) if rows else None


def _in_s(model: Model, i: int, j: int) -> tuple[str, str]:
    hold: Hold
    for hold in ("zoh", "tustin"):
        try:
            b, a, dead_time = continuous_pair(model, i, j, hold)
        except FreerunError:
            continue
        return TransferFunctionModel.siso(b[::-1], a[::-1], dead_time).formula(), HOLDS[hold]
    return "no equivalent", ""


def _in_q(model: ContinuousModel, i: int, j: int) -> str:
    return "({}) / ({})".format(*map(in_q, discrete_pair(model, i, j, model.sample_time, "zoh")))


PAIRS = Presenter(ContinuousModel, charts={"Step responses": _steps}, tables=[_summary])
INTERACTION = Presenter(Linear, tables=[_relative_gains])
CONVERSION = Presenter(Linear, tables=[_in_other_time])
