"""Box plots, histograms and statistics with error bars, for all the estimators of a study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Bars, Line, Mark, Plot, Points, Rule
from freerun.core import Floats
from freerun.studies.results import Results
from freerun.studies.statistics import Statistic
from freerun.studies.study import setting_text
from freerun.studies.tables import Sample

_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
_OVERFLOW = 1e99
_WIDE = 30  # positive values that span more than this factor get a log scale
_DECADES = 6  # the most that are shown above the typical value
_WILD = 8  # times the span of all boxes; a whisker beyond it runs off the plot


@dataclass(frozen=True)
class _Scale:
    log: bool

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = values[np.abs(values) < _OVERFLOW]
        return cls(bool(len(known) and 0 < _WIDE * known.min() < known.max()))

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.log10(np.maximum(values, 1e-300)) if self.log else values

    def ceiling(self, scaled: Floats) -> float:
        """Free runs that diverge would leave no room for the rest."""
        known = _known(scaled.ravel())
        return float(np.median(known)) + _DECADES if self.log and len(known) else np.inf

    def axis(self, label: str, shown: Floats) -> Axis:
        """`shown` is what must be in view, on this scale."""
        shown = shown[np.abs(shown) < self(np.array(_OVERFLOW))]
        if not len(shown):
            return Axis(label)
        low, high = float(shown.min()), float(shown.max())
        if not self.log:
            return Axis(label, limits=(low, high))
        steps = (1, 3) if high - low < 3 else (1,)
        values = [step * 10.0**k for k in range(int(low) - 1, int(high) + 2) for step in steps]
        ticks = tuple((float(np.log10(v)), f"{v:g}".replace("-", "−")) for v in values)
        return Axis(label, limits=(low, high), ticks=ticks)


@dataclass(frozen=True)
class _Places:
    """Along x: the cases, with the estimators side by side in each; or only the estimators."""

    axis: Axis
    x: Floats  # (estimators, cases)
    half_width: float
    ends: Line  # draws nothing, and keeps room beside the outer places

    @classmethod
    def of(cls, results: Results) -> Self:
        study, count = results.study, len(results.study.estimators)
        if len(study.cases) == 1:
            label, names = "Estimator", list(study.estimators)
            x, width = np.arange(count, dtype=float)[:, None], 0.25
        else:
            label = ", ".join(study.sweep)
            names = [", ".join(map(setting_text, case.settings.values())) for case in study.cases]
            shifts = (np.arange(count) - (count - 1) / 2) * 0.7 / count
            x, width = shifts[:, None] + np.arange(len(names)), 0.28 / count
        ends = Line(np.array([-0.4, len(names) - 0.6]), np.full(2, np.nan), colour="guide")
        return cls(Axis(label, ticks=tuple(enumerate(names))), x, width, ends)


def _samples(results: Results) -> list[list[Sample]]:
    cases = range(len(results.study.cases))
    return [[Sample(results, name, case) for case in cases] for name in results.study.estimators]


def _known(values: Floats) -> Floats:
    return np.clip(values[~np.isnan(values)], -_OVERFLOW, _OVERFLOW)


def _quantiles(values: Floats) -> Floats:
    known = _known(values)
    return np.quantile(known, _QUANTILES) if len(known) else np.full(len(_QUANTILES), np.nan)


def _strokes(*corners: Floats) -> Floats:
    """One stroke for each place, with a break after it."""
    return np.column_stack([*corners, corners[-1] * np.nan]).ravel()


def _across(*corners: Floats) -> Floats:
    return np.column_stack([*corners, corners[-1]]).ravel()


def _guides(scale: _Scale, guide: float | None) -> tuple[list[Mark], Floats]:
    levels = scale(np.array([] if guide is None else [guide], float))
    return [Rule("y", level, colour="guide") for level in levels], levels


def box_plot(results: Results, figure: str, label: str, guide: float | None = None) -> Plot:
    places = _Places.of(results)
    quantiles = np.array([[_quantiles(s[figure]) for s in row] for row in _samples(results)])
    scale = _Scale.of(quantiles if guide is None else np.zeros(1))
    quantiles, (marks, levels) = scale(quantiles), _guides(scale, guide)
    for i, name in enumerate(results.study.estimators):
        x, (bottom, low, middle, high, top) = places.x[i], quantiles[i].T
        left, right = x - places.half_width, x + places.half_width
        if not np.isnan(middle).all():
            marks += [
                Band(_across(left, right), _strokes(low, low), _strokes(high, high), colour=i),
                Line(
                    _across(left, right, right, left, left),
                    _strokes(low, low, high, high, low),
                    colour=i,
                    label=name,
                ),
                Line(_across(left, right), _strokes(middle, middle), colour=i),
                Line(_across(x, x), _strokes(bottom, low), colour=i),
                Line(_across(x, x), _strokes(high, top), colour=i),
            ]
    shown = np.append(_tamed(quantiles, scale), levels)
    return Plot(places.axis, scale.axis(label, shown), (places.ends, *marks))


def _tamed(quantiles: Floats, scale: _Scale) -> Floats:
    """On the scale already."""
    boxes = _known(quantiles[..., 1:-1].ravel())
    if not len(boxes):
        return boxes
    room = 2 if scale.log else _WILD * np.ptp(boxes) or np.inf
    top = min(boxes.max() + room, scale.ceiling(boxes))
    return np.clip(quantiles, boxes.min() - room, top).ravel()


def statistic_plot(
    results: Results,
    label: str,
    take: Callable[[Sample], Statistic],
    guide: float | None = None,
    *,
    is_share: bool = False,
) -> Plot:
    places = _Places.of(results)
    found = [list(map(take, row)) for row in _samples(results)]
    values = np.array([[each.value for each in row] for row in found])
    reach = 2 * np.array([[each.error for each in row] for row in found])
    scale = (
        _Scale(False) if is_share else _Scale.of(np.append(values, [] if guide is None else guide))
    )
    with np.errstate(invalid="ignore"):
        lows = np.maximum(values - reach, values / _WIDE) if scale.log else values - reach
        lows, highs, values = scale(lows), scale(values + reach), scale(values)
    if is_share:
        lows, highs = lows.clip(0, 100), highs.clip(0, 100)
    marks, levels = _guides(scale, guide)
    top = scale.ceiling(values)
    beyond = np.where(values > top, top, np.nan)
    values, lows, highs = (np.where(values > top, np.nan, each) for each in (values, lows, highs))
    # A line joins the cases only where they follow one setting.
    joined = len(results.study.sweep) == 1
    for i, name in enumerate(results.study.estimators):
        if not np.isnan(values[i]).all():
            x = places.x[i]
            marks += [Line(x, values[i], dashed=True, colour=i)] * joined
            marks.append(Line(_across(x, x), _strokes(lows[i], highs[i]), colour=i))
            marks.append(Points(x, values[i], "ring", colour=i, label=name))
        if not np.isnan(beyond[i]).all():
            marks.append(
                Points(places.x[i], beyond[i], "cross", colour=i, label=f"{name}, off the scale")
            )
    shown = np.append([lows, highs, values, beyond], levels)
    return Plot(places.axis, scale.axis(label, shown), (places.ends, *marks))


def histogram_plot(results: Results, figure: str, case: int, label: str, *guides: Rule) -> Plot:
    names = list(results.study.estimators)
    samples = {i: _known(Sample(results, name, case)[figure]) for i, name in enumerate(names)}
    samples = {i: values for i, values in samples.items() if len(values)}
    if not samples:
        return Plot(Axis(label), Axis("Runs (%)"), guides)
    quantiles = np.array([_quantiles(values) for values in samples.values()])
    scale = _Scale.of(np.zeros(1) if guides else quantiles)
    ends = _tamed(scale(quantiles), scale)
    margin = max(0.1 * np.ptp(ends), 1e-9 * np.abs(ends).max()) or 0.5
    # Freedman and Diaconis's width, for the narrowest of the samples.
    middles = np.diff(scale(quantiles[:, [1, 3]]))
    width = 2 * middles.min() / max(map(len, samples.values())) ** (1 / 3)
    count = int(np.clip((np.ptp(ends) + 2 * margin) / (width + 1e-3 * margin), 8, 70))
    edges = np.linspace(ends.min() - margin, ends.max() + margin, count + 1)
    bars = [
        Bars(
            edges,
            100 * np.histogram(np.clip(scale(x), edges[0], edges[-1]), edges)[0] / len(x),
            colour=i,
            label=names[i],
        )
        for i, x in samples.items()
    ]
    shown = np.append(edges, [guide.value for guide in guides])
    return Plot(scale.axis(label, shown), Axis("Runs (%)"), (*bars, *guides))
