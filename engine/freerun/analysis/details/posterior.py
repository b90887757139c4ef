"""A posterior: its densities, its path along the record, and its predictions."""

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Plot, Rule
from freerun.analysis.charts.subjects import Channels, Subject, around, with_unit
from freerun.analysis.details.along_time import estimation_data, time_axis
from freerun.analysis.details.presenter import Cell, Presenter, TextTable
from freerun.core import Floats
from freerun.methods.base import Fit
from freerun.methods.bayesian.design import Design
from freerun.methods.bayesian.details import Trajectory
from freerun.methods.bayesian.posterior import Posterior

_MOST_PARAMETERS = 23
_SETTLED = 0.05  # of the record; before that, wide bounds would set the axis


def _shown(design: Design, channels: Channels) -> tuple[list[int], str]:
    """Places among the marginals, and a word on those that are left out."""
    entries, outputs = design.entries, range(len(design.outputs))
    places = [
        place
        for place, entry in enumerate(entries)
        if channels.output in (None, entry.index[0])
        and (entry.array == "a" or channels.input in (None, entry.index[1]))
    ]
    if design.has_constant:
        places += [len(entries) + i for i in outputs if channels.output in (None, i)]
    left_out = len(places) - _MOST_PARAMETERS
    return places[:_MOST_PARAMETERS], f" The last {left_out} are not shown." * (left_out > 0)


def _along_time(found: Trajectory, subject: Subject, channels: Channels) -> Chart:
    axis, time = time_axis(estimation_data(subject))
    x, marginals = time[found.rows.astype(int)], found.marginals
    later = slice(max(int(_SETTLED * len(x)), min(found.design.size + 8, len(x) // 2)), None)

    def strip(label: str, middle: Floats, low: Floats, high: Floats) -> Plot:
        marks = (
            Band(x, low, high, colour=subject.colour, label="95 % interval"),
            Line(x, middle, colour=subject.colour, label="posterior mean"),
        )
        return Plot(
            axis, Axis(label, limits=around(np.append(low[later], high[later]), 0.1)), marks
        )

    places, remark = _shown(found.design, channels)
    curves = (marginals.means, *marginals.parameters.interval())
    plots = [strip(marginals.names[k], *(curve[:, k] for curve in curves)) for k in places]
    noise = (np.sqrt(marginals.noise_variance), *marginals.noise_interval())
    for i, output in channels.outputs(subject.model):
        name = "noise" + f"[{output.name}]" * (len(subject.model.outputs) > 1)
        plots.append(strip(with_unit(name, output.unit), *(curve[:, i] for curve in noise)))
    memory = "all earlier samples; lower forgetting to follow a plant that changes"
    if found.forgetting < 1:
        memory = f"about the last {1 / (1 - found.forgetting):.0f} samples"
    caption = f"Estimation data. Each estimate rests on {memory}.{remark}"
    return Chart.wrapped(plots, 2 if len(plots) <= 6 else 3 if len(plots) <= 12 else 4, caption)


def _densities(found: Posterior, subject: Subject, channels: Channels) -> Chart:
    marginals, degrees = found.marginals, found.degrees
    steps = np.linspace(-4.5, 4.5, 181)
    shape = (1 + steps**2 / degrees) ** (-(degrees + 1) / 2)
    low, high = (ends[0] for ends in marginals.parameters.interval())

    def density(label: str, x: Floats, height: Floats, ends: tuple[float, float]) -> Plot:
        inside = (ends[0] <= x) & (x <= ends[1])
        marks = (
            Band(
                x[inside],
                0 * x[inside],
                height[inside],
                colour=subject.colour,
                label="95 % interval",
            ),
            Line(x, height, colour=subject.colour, label=subject.label),
        )
        zero = (Rule("x", 0.0, colour="guide"),) * int(x[0] < 0 < x[-1])
        return Plot(Axis(label), Axis("Relative density"), (*zero, *marks))

    places, remark = _shown(found.design, channels)
    means, scales = marginals.means[0], marginals.scales[0]
    plots = [
        density(marginals.names[k], means[k] + scales[k] * steps, shape, (low[k], high[k]))
        for k in places
    ]
    (low, high), (first, last) = (marginals.noise_interval(level) for level in (0.95, 0.9999))
    for i, output in channels.outputs(subject.model):
        x = np.linspace(first[0, i], last[0, i], len(steps))
        logs = -(degrees + 1) * np.log(x) - marginals.scatter[0, i] / (2 * x**2)
        label = with_unit(f"Noise level of {output.name}", output.unit)
        plots.append(density(label, x, np.exp(logs - logs.max()), (low[0, i], high[0, i])))
    caption = f"The posterior at the end of the estimation data, if the noise is white.{remark}"
    return Chart.wrapped(plots, 3 if len(plots) <= 9 else 4, caption)


def _predictions(found: Posterior, subject: Subject, channels: Channels) -> Chart:
    data = subject.validation.data
    (axis, time), predicted = time_axis(data), found.predict(data)
    (low, high), plots, shares = predicted.interval(), [], []
    for i, output in channels.outputs(subject.model):
        y, mean = data.y[:, i], predicted.mean[:, i]
        marks = (
            Band(time, low[:, i], high[:, i], colour=subject.colour, label="95 % interval"),
            Line(time, y, colour="measured", label="measured"),
            Line(time, mean, dashed=True, colour=subject.colour, label="1-step prediction"),
        )
        plots.append(Plot(axis, Axis(output.label, limits=around(y, 0.5)), marks))
        about_zero = (
            Band(time, low[:, i] - mean, high[:, i] - mean, colour=subject.colour),
            Line(time, y - mean, colour="measured"),
        )
        plots.append(Plot(axis, Axis(with_unit("1-step error", output.unit)), about_zero))
        inside, known = (low[:, i] <= y) & (y <= high[:, i]), np.isfinite(y + mean)
        shares.append(f"{100 * inside.sum() / (known.sum() or 1):.1f} %")
    caption = (
        f"Student-t intervals on the scored range. They hold {', '.join(shares)} of the samples."
    )
    return Chart.wrapped(plots, 1, caption)


def _table(found: Posterior, _fit: Fit) -> TextTable:
    intervals, marginals = found.intervals(), found.marginals
    rows: list[list[Cell]] = [[name, mean, *intervals[name]] for name, mean in found.means.items()]
    noise = np.vstack([np.sqrt(marginals.noise_variance), *marginals.noise_interval()]).T.tolist()
    rows += [[f"noise[{c.name}]", *row] for c, row in zip(found.design.outputs, noise, strict=True)]
    note = f"{found.degrees:.0f} degrees of freedom; log evidence {found.log_evidence:.1f}."
    return TextTable("Posterior", ["", "mean", "2.5 %", "97.5 %"], rows, note)


TRAJECTORY = Presenter(Trajectory, charts={"Parameters along time": _along_time})
POSTERIOR = Presenter(
    Posterior,
    charts={"Posterior": _densities, "Predictive intervals": _predictions},
    tables=[_table],
)
