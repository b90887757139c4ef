"""Charts against time. Each experiment has a column of its own, so none are joined."""

from collections.abc import Mapping, Sequence

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Mark, Plot, Region, Role
from freerun.analysis.charts.rows import agreement_chart, flagged
from freerun.analysis.charts.subjects import ALL, Channels, Subject, around, predicting
from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.numerics.regressors import runs_of
from freerun.scoring.split import Span, Split

_MOST_REGIONS = 200  # a record with more gaps than this would be all stripes


def signals_chart(data: Dataset, split: Split | None = None) -> Chart:
    """Each output and each input, over the estimation and validation ranges of `split`."""
    step, columns = data.sample_time or 1.0, []
    ranges: dict[Role, list[Span]] = (
        {"estimation": split.estimation, "validation": split.validation} if split else {}
    )
    for number, run in enumerate(data.experiments):
        time, first = run.time, run.first_rows[0]
        regions = [
            Region((first + span.start) * step, (first + span.stop) * step, colour=role, label=role)
            for role, spans in ranges.items()
            for span in spans
            if span.experiment == number
        ]
        strips = [
            (Axis(channel.label), [*regions, Line(time, y, colour="measured")])
            for channel, y in zip(data.outputs, run.y.T, strict=True)
        ]
        strips += [(axis, [*regions, line]) for axis, line in _input_lines(run, time)]
        columns.append(_column(data, number, strips))
    return Chart.grid(zip(*columns, strict=True))


def free_run_chart(
    subjects: Sequence[Subject],
    basis: str,
    *,
    horizon: int | None = None,
    bands: Mapping[int, tuple[Floats, Floats]] | None = None,
    with_inputs: bool = False,
    channels: Channels = ALL,
) -> Chart:
    """The measured outputs under each model's free run, and its prediction at `horizon`.

    `basis` names the data. `bands` has the edges of a band about the free run, by model colour.
    """
    first = subjects[0].validation
    data, columns = first.data, []
    if data.sample_time is None:
        return agreement_chart(subjects, basis, channels)
    curves = [(s, s.label, s.validation.simulated, False) for s in subjects]
    for subject in predicting(subjects) if horizon else ():
        label = f"{horizon}-step prediction"
        curves.append((subject, label, subject.validation.predicted(horizon or 1), True))
    banded = [(s, *bands[s.colour]) for s in subjects if bands and s.colour in bands]
    for number, (run, rows) in enumerate(zip(data.experiments, data.rows, strict=True)):
        time, strips = run.time, []
        unscored = _unscored(time, run.sample_time or 1.0, runs_of(~first.scored[rows]).tolist())
        for i, channel in channels.outputs(first.model):
            marks: list[Mark] = [
                Band(time, low[rows, i], high[rows, i], colour=s.colour, label="95 % band")
                for s, low, high in banded
            ]
            for s in subjects:
                if band := s.validation.noise_band:
                    low, high = (edge[rows, i] for edge in band)
                    marks.append(Band(time, low, high, colour=s.colour, label="95 % of outputs"))
            marks += [*unscored, Line(time, run.y[:, i], colour="measured", label="measured")]
            marks += [
                Line(time, y[rows, i], dashed, colour=s.colour, label=label)
                for s, label, y, dashed in curves
            ]
            for each in (subject.validation for subject in subjects):
                marks += flagged(time, each.simulated[rows, i], each.outside[rows, i])
            strips.append((Axis(channel.label, limits=around(data.y[:, i], 0.5)), marks))
        strips += [(axis, [line]) for axis, line in _input_lines(run, time) if with_inputs]
        columns.append(_column(data, number, strips))
    starts = dict.fromkeys(subject.validation.description for subject in subjects)
    return Chart.grid(zip(*columns, strict=True), f"Free run on {basis}; {'; or '.join(starts)}.")


def _unscored(time: Floats, step: float, runs: list[list[int]]) -> list[Region]:
    return [
        Region(time[start], time[stop - 1] + step, colour="guide", label="not scored")
        for start, stop in runs[:_MOST_REGIONS]
    ]


def _input_lines(run: Dataset, time: Floats) -> list[tuple[Axis, Line]]:
    return [
        (Axis(channel.label), Line(time, u, held=True, colour="input"))
        for channel, u in zip(run.inputs, run.u.T, strict=True)
    ]


def _column(
    data: Dataset, number: int, strips: Sequence[tuple[Axis, Sequence[Mark]]]
) -> list[Plot]:
    time = Axis(f"Time ({data.time_unit})", link=f"time {number}")
    first = data.first_rows[number]
    title = f"Part {number + 1}, rows {first}:{first + data.lengths[number]}"
    return [
        Plot(time, axis, tuple(marks), title if len(data.lengths) > 1 and not row else "")
        for row, (axis, marks) in enumerate(strips)
    ]
