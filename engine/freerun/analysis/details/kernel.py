"""A kernel model: where its rows lie, its slices, its bandwidths and how it was chosen."""

from itertools import combinations

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Mark, Plot, Points
from freerun.analysis.charts.rows import COLUMNS, agreement_chart, shown_pairs
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Cell, Presenter, TextTable
from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError
from freerun.methods.base import Fit
from freerun.methods.kernel.details import Candidates, Repairs
from freerun.models.kernel import KernelModel
from freerun.models.support import Support

_STEPS, _CELLS = 120, 48
_MOST_SCATTERS = 6
_MOST_POINTS = 3000


def _physical(model: KernelModel, x: Floats) -> Floats:
    return model.input_offset + model.input_scale * x


def _slices(model: KernelModel, subject: Subject, channels: Channels) -> Chart:
    pairs, note = shown_pairs(model, channels)
    data, plots = subject.estimation or subject.validation.data, []
    inputs = np.concatenate([model.scaled(data.u[rows]) for rows in data.rows])
    shown = slice(None, None, len(data) // _MOST_POINTS + 1)
    for i, output, j, input in pairs:
        rows = model.supports[i].rows
        typical = rows[np.square(rows - np.median(rows, axis=0)).sum(axis=1).argmin()]
        x = np.tile(typical, (_STEPS, 1))
        x[:, j] = np.linspace(rows[:, j].min(), rows[:, j].max(), _STEPS)
        along, outside = _physical(model, x)[:, j], model.supports[i].excludes(x)
        y = model.output_offset[i] + model.output_scale[i] * model.maps[i].predict(x)
        measured = _physical(model, inputs[shown])[:, j], data.y[shown, i]
        marks: list[Mark] = [
            Points(*measured, colour="guide", label="all measured rows"),
            Line(along, np.where(outside, np.nan, y), colour=subject.colour, label=subject.label),
        ]
        if outside.any():  # one step longer at each end, so that the two lines meet
            beyond = np.where(np.convolve(outside, np.ones(3), "same") > 0, y, np.nan)
            marks.append(Line(along, beyond, True, colour=subject.colour, label="outside the data"))
        plots.append(Plot(Axis(input.label), Axis(output.label), tuple(marks)))
    caption = "One input moves, and the others stay as in the most typical row. A gap is undefined."
    return Chart.wrapped(plots, COLUMNS, caption + note)


def _scatter(model: KernelModel, subject: Subject, channels: Channels) -> Chart:
    if len(model.inputs) < 2:
        raise FreerunError("A scatter needs two inputs. See the slices instead.")
    i = channels.output or 0
    found, rows = model.maps[i], model.supports[i].rows
    order = np.argsort(found.widths, kind="stable").tolist()
    pairs = sorted(combinations(order, 2), key=lambda pair: order.index(pair[1]))
    if (chosen := channels.input) is not None:
        pairs = [(chosen, other) for other in order if other != chosen]
    real = _physical(model, rows[:: len(rows) // _MOST_POINTS + 1])
    made = _physical(model, found.centres[len(found.centres) - found.generated :])
    plots = []
    for j, k in pairs[:_MOST_SCATTERS]:
        marks = _sparse_regions(model, rows, j, k)
        if len(made):
            marks.append(
                Points(made[:, j], made[:, k], "cross", colour=subject.colour, label="generated")
            )
        marks.append(Points(real[:, j], real[:, k], colour="measured", label="measured"))
        plots.append(Plot(Axis(model.inputs[j].label), Axis(model.inputs[k].label), tuple(marks)))
    caption = f"The estimation rows of {model.outputs[i].name}"
    caption += ", in the inputs with the narrowest bandwidths" * (len(pairs) > _MOST_SCATTERS)
    return Chart.wrapped(
        plots, 3, caption + ". Generated points are never scored." if len(made) else caption + "."
    )


def _sparse_regions(model: KernelModel, rows: Floats, j: int, k: int) -> list[Mark]:
    """The cells of this plane that are further from every row than rows usually are apart."""
    plane = Support.of(rows[:, [j, k]])
    plane = plane.replace(reach=max(plane.reach / 1.5, 0.15))
    across, up = (np.linspace(column.min(), column.max(), _CELLS + 1) for column in plane.rows.T)
    middles = np.meshgrid(*((edges[1:] + edges[:-1]) / 2 for edges in (across, up)))
    sparse = plane.excludes(np.column_stack([each.ravel() for each in middles]))
    x = np.repeat(model.input_offset[j] + model.input_scale[j] * across, 2)[1:-1]
    y = model.input_offset[k] + model.input_scale[k] * up
    strips = np.where(np.repeat(sparse.reshape(_CELLS, _CELLS), 2, axis=1), 1.0, np.nan)
    return [
        Band(x, strip * y[n], strip * y[n + 1], colour="guide", label="sparse")
        for n, strip in enumerate(strips)
        if np.isfinite(strip).any()
    ]


def _agreement(_model: KernelModel, subject: Subject, channels: Channels) -> Chart:
    return agreement_chart([subject], "the rows that are scored", channels)


def _before_and_after(found: Repairs, subject: Subject, channels: Channels) -> Chart:
    before = Validation(subject.model.replace(maps=found.before), subject.validation.trial)
    subjects = []
    for shift, name, each in ((1, "before", before), (0, "after", subject.validation)):
        shown = [i for i, _ in channels.outputs(subject.model)]
        w = np.mean(1 - each.fit_percent[shown] / 100)
        undefined = np.isnan(each.simulated[each.scored][:, shown]).sum()
        label = f"{name}: W {w:.3f}, {undefined} undefined"
        subjects.append(Subject(label, subject.colour + shift, each))
    return agreement_chart(subjects, "the rows that are scored", channels)


def _bandwidths(model: KernelModel, _fit: Fit) -> TextTable | None:
    maps = [(o.name, m) for o, m in zip(model.outputs, model.maps, strict=True) if len(m.values)]
    timed = model.sample_time is not None
    rows: list[list[Cell]] = [
        [input.name, *[model.delays[j]] * timed, *(float(f"{m.widths[j]:.3g}") for _, m in maps)]
        for j, input in enumerate(model.inputs)
    ]
    headings = ["input", *["delay"] * timed, *(name for name, _ in maps)]
    note = "In standard deviations of the input. Along a wide one, the output is flat or straight."
    return TextTable("Bandwidths", headings, rows, note) if maps else None


def _candidates(found: Candidates, fit: Fit) -> TextTable:
    several = len(fit.model.outputs) > 1
    rows: list[list[Cell]] = [
        [
            *[fit.model.outputs[entry.output].name] * several,
            entry.title + f", {entry.undefined} undefined" * bool(entry.undefined),
            round(entry.w, 4),
            entry.rows,
            "chosen" * entry.chosen,
        ]
        for entry in found.entries
    ]
    note = (
        f"On {'blocks in time' if found.blocked else 'rows'} held out of the estimation data. W is "
        "the RMS error over the output's spread. One that is clearly beaten stops at fewer rows."
    )
    return TextTable(
        "Cross-validation", [*["output"] * several, "regressor", "W", "rows", ""], rows, note
    )


def _repairs(found: Repairs, fit: Fit) -> TextTable:
    several = len(fit.model.outputs) > 1
    rows: list[list[Cell]] = [
        [
            *[fit.model.outputs[exam.output].name] * several,
            *(exam.points, exam.rows, round(exam.w_before, 4), round(exam.w_after, 4)),
            *(exam.undefined_before, exam.undefined_after),
        ]
        for exam in found.exams
    ]
    headings = [*["output"] * several, "points", "rows", "W before", "W after", "A", "B"]
    note = (
        "Real points of the estimation data, each forecast without itself. A and B count the "
        "undefined forecasts before and after, which are scored as the mean."
    )
    return TextTable("Working sample", headings, rows, note)


KERNEL = Presenter(
    KernelModel,
    charts={
        "Slices": _slices,
        "Inputs' scatter": _scatter,
        "Forecast against measured": _agreement,
    },
    tables=[_bandwidths],
)
CANDIDATES = Presenter(Candidates, tables=[_candidates])
REPAIRS = Presenter(Repairs, charts={"Before and after": _before_and_after}, tables=[_repairs])
