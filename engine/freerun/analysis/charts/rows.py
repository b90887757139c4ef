"""Charts of rows in no order: nothing is drawn against time, and no points are joined."""

from collections.abc import Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Mark, Plot, Points, Role, Rule
from freerun.analysis.charts.subjects import ALL, Channels, Subject, around, with_unit
from freerun.core import Floats, FreerunError, Mask
from freerun.data.dataset import Channel, Dataset
from freerun.models.base import Model
from freerun.scoring.holdout import RowSplit

COLUMNS = 4
_MOST_PAIRS = 24
_MOST_BINS, _ROWS_A_BIN = 12, 12
Pair = tuple[int, Channel, int, Channel]


def shown_pairs(owner: Model | Dataset, channels: Channels) -> tuple[list[Pair], str]:
    """Each output with each input, or the first output if that is too many; and a word on that."""
    outputs, inputs, note = channels.outputs(owner), channels.inputs(owner), ""
    if len(outputs) > 1 and len(outputs) * len(inputs) > _MOST_PAIRS:
        outputs, note = outputs[:1], " Choose an output to see the others."
    return [(*output, *input) for output in outputs for input in inputs], note


def rows_chart(data: Dataset, split: RowSplit | None = None, channels: Channels = ALL) -> Chart:
    """The outputs against each input, or against the row if there is no input."""
    parts: dict[Role, Mask] = {"measured": np.ones(len(data), bool)}
    if split:
        parts = {"estimation": split.fitted, "validation": split.scored & ~split.fitted}

    def plot(label: str, x: Floats, output: Channel, y: Floats) -> Plot:
        marks = (
            Points(x[rows], y[rows], colour=role, label=role * bool(split))
            for role, rows in parts.items()
            if rows.any()
        )
        return Plot(Axis(label), Axis(output.label), tuple(marks))

    pairs, note = shown_pairs(data, channels)
    plots = [plot(input.label, data.u[:, j], out, data.y[:, i]) for i, out, j, input in pairs] or [
        plot("Row", np.arange(len(data), dtype=float), output, data.y[:, i])
        for i, output in channels.outputs(data)
    ]
    return Chart.wrapped(plots, COLUMNS, f"Static rows, in no order.{note}")


def agreement_chart(subjects: Sequence[Subject], basis: str, channels: Channels = ALL) -> Chart:
    """Forecast against measured."""
    plots, undefined = [], 0
    for i, output in channels.outputs(subjects[0].model):
        y = subjects[0].validation.data.y[:, i]
        ends = np.array([np.fmin.reduce(y), np.fmax.reduce(y)])
        marks: list[Mark] = [Line(ends, ends, dashed=True, colour="guide", label="exact")]
        for subject in subjects:
            validation = subject.validation
            forecasts, rows = validation.simulated[:, i], validation.scored & np.isfinite(y)
            undefined += int(np.isnan(forecasts[rows]).sum())
            marks.append(
                Points(y[rows], forecasts[rows], colour=subject.colour, label=subject.label)
            )
            marks += flagged(y, forecasts, rows & validation.outside[:, i])
        axes = Axis(with_unit("Measured", output.unit)), with_unit("Forecast", output.unit)
        plots.append(Plot(axes[0], Axis(axes[1], limits=around(y, 1)), tuple(marks), output.name))
    left_out = f" {undefined} undefined forecasts are not drawn." * bool(undefined)
    return Chart.wrapped(plots, 3, f"Forecasts on {basis}.{left_out}")


def flagged(x: Floats, forecasts: Floats, outside: Mask) -> list[Mark]:
    """Rings about the forecasts that are outside the model's data, if any are."""
    rings = Points(x[outside], forecasts[outside], "ring", colour="guide", label="outside the data")
    return [rings] if np.isfinite(rings.y).any() else []


def row_errors_chart(subjects: Sequence[Subject], basis: str, channels: Channels = ALL) -> Chart:
    """The errors against each input, with their mean over groups of rows."""
    data = subjects[0].validation.data
    errors = [(subject, subject.validation.errors()) for subject in subjects]
    pairs, note = shown_pairs(data, channels)
    if not pairs:
        raise FreerunError("Static rows need an input for their errors to be drawn against.")
    plots = []
    for i, output, j, input in pairs:
        x, marks = data.u[:, j], list[Mark]([Rule("y", 0.0, colour="guide")])
        marks += [Points(x, e[:, i], colour=s.colour, label=s.label) for s, e in errors]
        marks += [Line(*_local_means(x, e[:, i]), colour=s.colour) for s, e in errors]
        label = with_unit("Error", output.unit)
        title = output.name * (len(data.outputs) > 1 and pairs[0][0] != pairs[-1][0])
        plots.append(Plot(Axis(input.label), Axis(label), tuple(marks), title))
    whose = f" in {pairs[0][1].name}" * (pairs[0][0] == pairs[-1][0])
    caption = f"Errors{whose} on {basis}. A good model's local mean, the line, stays near zero."
    return Chart.wrapped(plots, COLUMNS, caption + note)


def _local_means(x: Floats, errors: Floats) -> tuple[Floats, Floats]:
    known = np.flatnonzero(np.isfinite(x + errors))
    bins = np.array_split(
        known[x[known].argsort()], np.clip(len(known) // _ROWS_A_BIN, 1, _MOST_BINS)
    )
    centres, means = (np.array([v[rows].mean() for rows in bins if len(rows)]) for v in (x, errors))
    return centres, means
