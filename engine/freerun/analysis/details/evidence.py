"""Choices that the evidence ranks: subsets of regressors, and forgetting factors."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Offer, Plot, Points, Rule
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.core import Floats
from freerun.methods.base import Fit
from freerun.methods.bayesian.details import ForgettingChoice, Subsets

_DRAWN, _LISTED, _MOST_CHANNELS = 10, 8, 3


def _subsets(found: Subsets, subject: Subject, _channels: Channels) -> Chart:
    count = min(len(found.members), _DRAWN)
    ranks, percent = np.arange(1.0, count + 1), 100 * found.probabilities[:count]
    methods = [found.method_for(rank) for rank in range(count)]
    decibels = 10 * np.log10(np.maximum(percent / percent[0], 1e-30))
    by_rank = Axis("Rank of the subset")

    def ranking(label: str, heights: Floats) -> Plot:
        marks = (
            Line(ranks, heights, colour=subject.colour),
            Points(ranks, heights, "ring", colour=subject.colour),
        )
        offers = tuple(map(Offer, ranks.tolist(), heights.tolist(), methods))
        return Plot(by_rank, Axis(label), marks, offers=offers)

    sources, lags = np.array(found.design.lags, float).T
    channels = found.design.inputs + found.design.outputs
    members, inclusion = [ranking("Probability (%)", percent)], [ranking("Odds (dB)", decibels)]
    for source in list(dict.fromkeys(sources.astype(int).tolist()))[:_MOST_CHANNELS]:
        own, name = sources == source, channels[source].name
        taken = [(r, k) for r in range(count) for k in found.members[r] if own[k]]
        x, y = np.array([(rank + 1, lags[k]) for rank, k in taken]).reshape(-1, 2).T
        grid = np.repeat(ranks, own.sum()), np.tile(lags[own], count)
        marks = (
            Points(*grid, colour="guide", label="left out"),
            Points(x, y, "ring", colour=subject.colour, label="in the subset"),
        )
        offers = tuple(Offer(a, b, methods[int(a) - 1]) for a, b in zip(*grid, strict=True))
        members.append(Plot(by_rank, Axis(f"Lag of {name}"), marks, offers=offers))
        heights = 100 * found.inclusion[own]
        stems = np.column_stack([0 * heights, heights, np.nan * heights]).ravel()
        chances = (
            *(Rule("y", level, colour="guide") for level in (0.0, 100.0)),
            Line(np.repeat(lags[own], 3), stems, colour=subject.colour),
            Points(lags[own], heights, "ring", colour=subject.colour),
        )
        inclusion.append(Plot(Axis(f"Lag of {name} (samples)"), Axis("Inclusion (%)"), chances))
    caption = f"{_basis(found)} Click a subset to fit it."
    caption += " The tables have the other channels." * (len(set(sources)) > _MOST_CHANNELS)
    return Chart.grid([members, inclusion], caption)


def _basis(found: Subsets) -> str:
    searched = "every subset" if found.exact else "the subsets that a local search reached"
    return f"From the evidence of {searched}, on estimation data."


def _ranking(found: Subsets, _fit: Fit) -> TextTable:
    return TextTable(
        "Subsets of regressors",
        ["rank", "probability", "regressors"],
        [
            [rank + 1, f"{100 * chance:.1f} %", ", ".join(found.named(rank)) or "none"]
            for rank, chance in enumerate(found.probabilities[:_LISTED].tolist())
        ],
        f"{_basis(found)} structure=best fits the first.",
    )


def _inclusion(found: Subsets, _fit: Fit) -> TextTable:
    pairs = zip(found.design.terms, found.inclusion.tolist(), strict=True)
    rows = [[term, f"{100 * chance:.1f} %"] for term, chance in pairs]
    return TextTable("Inclusion probabilities", ["regressor", "probability"], rows)


def _forgetting(found: ForgettingChoice, subject: Subject, _channels: Channels) -> Chart:
    assert subject.fit is not None
    # The last factor is 1, whose window has no end.
    factors, gains = np.array(found.factors[:-1]), found.log_evidence - found.log_evidence[-1]
    windows, chosen = 1 / (1 - factors), factors == found.chosen
    marks = (
        Rule("y", 0.0, colour="guide", label="no forgetting"),
        Line(windows, gains[:-1], colour="measured"),
        Points(windows[~chosen], gains[:-1][~chosen], "ring", colour="measured", label="tried"),
        Points(windows[chosen], gains[:-1][chosen], "cross", colour=subject.colour, label="chosen"),
    )
    offers = tuple(
        Offer(window, gain, subject.fit.method.replace(forgetting=factor))
        for window, gain, factor in zip(windows, gains, found.factors, strict=False)
    )
    x, y = Axis("Window, 1 / (1 − f) (samples)", log=True), Axis("Log evidence gained")
    caption = "The sum of the log predictives on estimation data. Click a point to fit its factor."
    return Chart.grid([[Plot(x, y, marks, offers=offers)]], caption)


def _factors(found: ForgettingChoice, _fit: Fit) -> TextTable:
    pairs = zip(
        found.factors, (found.log_evidence - found.log_evidence.max()).tolist(), strict=True
    )
    rows = [[f"{f:g}", f"{score:.1f}", "chosen" * (f == found.chosen)] for f, score in pairs]
    return TextTable("Forgetting factors", ["factor", "log evidence less the best", ""], rows)


SUBSETS = Presenter(Subsets, charts={"Structure": _subsets}, tables=[_ranking, _inclusion])
FORGETTING = Presenter(ForgettingChoice, charts={"Forgetting": _forgetting}, tables=[_factors])
