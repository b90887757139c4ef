"""A study's charts. An estimator has one colour in all of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Plot, Rule
from freerun.core import FreerunError
from freerun.studies import statistics as over_runs
from freerun.studies.base import SHARE
from freerun.studies.measures import COVERED, ERROR, FREE_RUN, NORM
from freerun.studies.plots import box_plot, histogram_plot, statistic_plot
from freerun.studies.results import Results
from freerun.studies.statistics import Statistic
from freerun.studies.tables import Sample, baseline_of, other_figures, parameter_names

_MOST_PLOTS = 24
_BOXES = "Boxes hold the middle half of the runs, with the median; whiskers reach 95 % of them."
_BARS = "Bars reach two Monte Carlo errors to each side."


@dataclass(frozen=True)
class StudyChart:
    make: Callable[[Results, int, str | None], Chart]  # from a case and a baseline
    by_case: bool = False  # it shows one case at a time
    has_baseline: bool = False


def study_charts(results: Results) -> dict[str, StudyChart]:
    """Those that these results have figures for, by title."""
    charts, swept = {}, len(results.study.cases) > 1
    for figure, title in ((NORM, "Error norm"), (FREE_RUN, "Free-run error")):
        if figure in results.figures:
            charts[title] = StudyChart(partial(_figure, figure))
    if charts and len(results.study.estimators) > 1:
        charts["Ratios"] = StudyChart(_ratios, has_baseline=True)
    if parameter_names(results, ERROR):
        charts["Parameter errors: box plots"] = StudyChart(_error_boxes)
        charts["Parameter errors: histograms"] = StudyChart(_error_histograms, swept)
        charts["Bias"] = StudyChart(partial(_each, ERROR, "Bias of", over_runs.mean, 0))
        charts["Spread"] = StudyChart(partial(_each, ERROR, "Spread of", over_runs.spread, None))
    if parameter_names(results, COVERED):
        coverage = partial(_each, COVERED, "Coverage (%) of", over_runs.share, 95)
        charts["Coverage of 95 % intervals"] = StudyChart(coverage)
    for figure in other_figures(results)[:_MOST_PLOTS]:
        charts[_capital(figure)] = StudyChart(partial(_figure, figure))
    return charts | {"One record": StudyChart(_record, swept)}


def _figure(figure: str, results: Results, _case: int, _baseline: str | None) -> Chart:
    label = _capital(figure)
    if figure.endswith(SHARE):
        shares = statistic_plot(results, label, lambda s: s.average(figure), is_share=True)
        return _chart(results, [shares], _BARS)
    boxes = box_plot(results, figure, label)
    if len(results.study.cases) == 1:
        return _chart(results, [boxes, histogram_plot(results, figure, 0, label)], _BOXES)
    means = statistic_plot(results, f"Mean {figure}", lambda sample: sample.average(figure))
    return _chart(results, [boxes, means], f"{_BOXES} {_BARS}")


def _ratios(results: Results, _case: int, baseline: str | None) -> Chart:
    name = baseline_of(results, baseline)

    def against(figure: str, ratio: Callable[..., Statistic], sample: Sample) -> Statistic:
        if sample.estimator == name:
            return over_runs.NOTHING
        return ratio(sample[figure], Sample(results, name, sample.case)[figure])

    plots = [
        statistic_plot(results, label, partial(against, figure, ratio), guide=1)
        for label, figure, ratio in (
            ("REEF: ratio of mean error norms", NORM, over_runs.ratio_of_means),
            ("REEI or RIV: median ratio", NORM, over_runs.median_ratio),
            ("Free run: median ratio", FREE_RUN, over_runs.median_ratio),
        )
        if figure in results.figures
    ]
    return _chart(results, plots, f"Below 1 is better than {name}. {_BARS}")


def _error_boxes(results: Results, _case: int, _baseline: str | None) -> Chart:
    names = parameter_names(results, ERROR)
    plots = [box_plot(results, ERROR + n, f"Error of {n}", guide=0) for n in names[:_MOST_PLOTS]]
    return _chart(results, plots, f"Estimate minus true value. {_BOXES}", len(names))


def _error_histograms(results: Results, case: int, _baseline: str | None) -> Chart:
    names, truth = parameter_names(results, ERROR), Rule("x", 0, colour="guide", label="No error")
    plots = [
        histogram_plot(results, ERROR + name, case, f"Error of {name}", truth)
        for name in names[:_MOST_PLOTS]
    ]
    caption = "Estimate minus true value. The outer bins also hold all that lies beyond them."
    return _chart(results, plots, caption, len(names))


def _each(
    prefix: str,
    label: str,
    statistic: Callable[..., Statistic],
    guide: float | None,
    results: Results,
    _case: int,
    _baseline: str | None,
) -> Chart:
    def plot(name: str) -> Plot:
        return statistic_plot(
            results,
            f"{label} {name}",
            lambda sample: statistic(sample[prefix + name]),
            guide,
            is_share=prefix == COVERED,
        )

    names = parameter_names(results, prefix)
    return _chart(results, list(map(plot, names[:_MOST_PLOTS])), _BARS, len(names))


def _record(results: Results, case: int, _baseline: str | None) -> Chart:
    if not 0 <= case < len(results.study.cases):
        raise FreerunError(f"There is no case {case}.")
    chosen = results.study.cases[case]
    data = chosen.design.draw(chosen.truth, results.study.random(0)).data
    time = Axis(f"Time ({data.time_unit})" if data.sample_time else "Row", link="record")
    lines = [Line(data.time, np.array(y), colour="measured") for y in data.y.T]
    lines += [Line(data.time, np.array(u), held=True, colour="input") for u in data.u.T]
    channels = zip(data.outputs + data.inputs, lines, strict=True)
    rows = [[Plot(time, Axis(channel.label), (line,))] for channel, line in channels]
    return Chart.grid(rows, "The data of the first run, as the estimators get them.")


def _chart(results: Results, plots: list[Plot], caption: str, parameters: int = 0) -> Chart:
    if parameters > _MOST_PLOTS:
        caption += f" The last {parameters - _MOST_PLOTS} parameters are only in the tables."
    if failed := int((results.failed >= 0).sum()):
        caption += f" {failed} of {results.failed.size} fits failed, and are not drawn."
    return Chart.wrapped(plots, 2 if len(plots) == 4 else 3, caption)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
