"""The groups of rows behind a grouped or a subset estimate, and the noise level along time."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Mark, Offer, Plot, Points, Rule
from freerun.analysis.charts.subjects import Channels, Subject, with_unit
from freerun.analysis.details.along_time import estimation_data, time_axis
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.core import Floats, Integers
from freerun.methods.base import Fit
from freerun.methods.regression.choice import GroupChoice
from freerun.methods.regression.grouping import Groups
from freerun.methods.regression.noise import NoiseLevel
from freerun.methods.regression.subset import SnrGroups

_COLOURS = 8
_MOST_POINTS = 6000
_WORST = 2


def _shown(labels: Floats) -> Integers:
    """Rows to draw: an even sample, and one of each group so that no small one is lost."""
    rows = np.flatnonzero(~np.isnan(labels))
    firsts = np.unique(labels[rows], return_index=True)[1][:_MOST_POINTS]
    return np.union1d(rows[:: len(rows) // _MOST_POINTS + 1], rows[firsts])


def _groups(found: Groups, subject: Subject, channels: Channels) -> Chart:
    data, plots = estimation_data(subject), []
    axis, time = time_axis(data)
    for i, output in channels.outputs(subject.model):
        (source, lag), y = found.first_regressors[i], data.y[:, i]
        channel, labels = (data.inputs + data.outputs)[source], found.labels[:, i]
        signal = [*data.u.T, *data.y.T][source]
        opening = np.repeat([rows.start for rows in data.rows], data.lengths)
        x = signal[np.maximum(np.arange(len(data)) - lag, opening)]
        used, shown = ~np.isnan(labels), _shown(labels)
        members = labels[used].astype(int)
        means = [(np.bincount(members, s[used]) / np.bincount(members)) for s in (x, y)]
        colours = [(k, shown[labels[shown] % _COLOURS == k]) for k in range(_COLOURS)]
        space, along = (
            [Points(across[rows], y[rows], colour=k) for k, rows in colours if len(rows)]
            for across in (x, time)
        )
        step = len(means[0]) // _MOST_POINTS + 1
        space.append(
            Points(
                means[0][::step], means[1][::step], "cross", colour="measured", label="group mean"
            )
        )
        earlier = f"{channel.name}, {lag} sample{'s' * (lag > 1)} earlier" if lag else channel.name
        regressor = Axis(with_unit(earlier, channel.unit))
        plots.append(
            [
                Plot(regressor, Axis(output.label), tuple(space), "In regressor space"),
                Plot(axis, Axis(output.label), tuple(along), "Along time"),
            ]
        )
    caption = (
        f"Estimation data, coloured by group; colours repeat after {_COLOURS} groups. The model is "
        "fitted to the group means."
    )
    return Chart.grid(plots, caption)


def _choice(found: GroupChoice, subject: Subject, _channels: Channels) -> Chart:
    counts, errors = np.array(found.groups, float), np.minimum(found.errors, _WORST)
    chosen = counts == found.chosen
    marks: list[Mark] = [
        Rule("y", 1.0, colour="guide", label="ordinary least squares"),
        Line(counts, errors, colour="measured"),
        Points(counts[~chosen], errors[~chosen], "ring", colour="measured", label="tried"),
    ]
    if chosen.any():
        marks.append(
            Points(counts[chosen], errors[chosen], "cross", colour=subject.colour, label="chosen")
        )
    offers = tuple(
        Offer(count, error, found.method.replace(groups=count))
        for count, error in zip(found.groups, errors.tolist(), strict=True)
    )
    y = Axis(f"Free-run error, relative (cut off at {_WORST})")
    caption = "Free runs on estimation data. Click a point to fit that number of groups."
    return Chart.grid([[Plot(Axis("Groups", log=True), y, tuple(marks), offers=offers)]], caption)


def _choice_table(found: GroupChoice, _fit: Fit) -> TextTable:
    tried = zip((*found.groups, None), (*found.errors.tolist(), 1.0), strict=True)
    return TextTable(
        "Groupings tried",
        ["groups", "free-run error", ""],
        [
            [count or "ungrouped", error, "chosen" * (count == found.chosen)]
            for count, error in tried
        ],
        "On estimation data, relative to ordinary least squares.",
    )


def _subset(found: SnrGroups, subject: Subject, channels: Channels) -> Chart:
    assert subject.fit is not None
    data, method = estimation_data(subject), subject.fit.method
    axis, time = time_axis(data)
    plots = []
    for i, output in channels.outputs(subject.model):
        shown, y = _shown(found.ranks[:, i]), data.y[:, i]
        kept = np.isin(found.ranks[shown, i], found.kept)
        out, used = shown[~kept], shown[kept]
        marks = (
            Points(time[out], y[out], colour="guide", label="left out"),
            Points(time[used], y[used], colour=subject.colour, label="fitted"),
        )
        plots.append([Plot(axis, Axis(output.label), marks)])
    known = np.isfinite(found.expected_errors)
    counts = np.flatnonzero(known).astype(float) + 1
    errors = 20 * np.log10(found.expected_errors[known] + 1e-300)
    path = (
        Rule("x", found.kept[-1] + 1, colour=subject.colour),
        Line(counts, errors, colour="measured"),
        Points(counts, errors, "ring", colour="measured"),
    )
    offers = tuple(
        Offer(x, y, method.replace(keep=int(x), alone=False))
        for x, y in zip(counts, errors, strict=True)
    )
    x_axis, y_axis = Axis("Groups kept, best SNR first"), Axis("Expected error (dB, all rows 0)")
    caption = "Estimation data. Click a point below to fit that many groups."
    return Chart.grid([*plots, [Plot(x_axis, y_axis, path, offers=offers)]], caption)


def _subset_table(found: SnrGroups, fit: Fit) -> TextTable:
    rows = zip(found.decibels.T[0], found.sizes.T[0], found.expected_errors.tolist(), strict=True)
    return TextTable(
        f"Groups by the SNR of {fit.model.outputs[0].name}",
        ["rank", "SNR (dB)", "rows", "expected error", ""],
        [
            [
                i + 1,
                float(snr) if size else None,
                int(size),
                error if error < np.inf else None,
                "fitted" * (i in found.kept),
            ]
            for i, (snr, size, error) in enumerate(rows)
        ],
        "The error is that of a fit to this group and all better ones, relative to all the rows.",
    )


def _noise_level(found: NoiseLevel, subject: Subject, channels: Channels) -> Chart:
    axis, time = time_axis(estimation_data(subject))
    plots = [
        Plot(
            axis,
            Axis(with_unit(f"Noise level of {output.name}", output.unit)),
            (
                Rule("y", 0.0, colour="guide"),
                Line(time, found.deviations[:, i], held=True, colour=subject.colour),
            ),
        )
        for i, output in channels.outputs(subject.model)
    ]
    caption = "The standard deviation of the one-step errors, as estimated on estimation data."
    return Chart.wrapped(plots, 1, caption)


GROUPS = Presenter(Groups, charts={"Groups": _groups})
GROUP_CHOICE = Presenter(GroupChoice, charts={"Groupings tried": _choice}, tables=[_choice_table])
SNR_GROUPS = Presenter(SnrGroups, charts={"Groups by SNR": _subset}, tables=[_subset_table])
NOISE_LEVEL = Presenter(NoiseLevel, charts={"Noise level": _noise_level})
