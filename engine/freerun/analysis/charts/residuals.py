"""The residual tests as a chart."""

from collections.abc import Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Band, Chart, Line, Mark, Plot, Rule
from freerun.analysis.charts.rows import COLUMNS, row_errors_chart
from freerun.analysis.charts.subjects import ALL, Channels, Subject, pair_title, predicting
from freerun.analysis.residuals import residual_test
from freerun.core import Floats, Integers

_Correlation = tuple[Subject, Integers, Floats, float]  # with its lags, values and bound


def residuals_chart(subjects: Sequence[Subject], basis: str, channels: Channels = ALL) -> Chart:
    """A row for each output: its errors' autocorrelation, then correlation with each input."""
    if subjects[0].validation.data.sample_time is None:
        return row_errors_chart(subjects, basis, channels)
    tests = [(subject, residual_test(subject.validation)) for subject in predicting(subjects)]
    model, rows = subjects[0].model, []
    for i, output in channels.outputs(model):
        own = [
            (s, t.lags[t.lags > 0], t.autocorrelation[1:, i], t.autocorrelation_bound[i])
            for s, t in tests
        ]
        row = [_plot(own, f"{output.name} error, with itself", "own lags")]
        for j, input in channels.inputs(model):
            cross = [
                (s, t.lags, t.cross_correlation[:, i, j], t.cross_correlation_bound[i, j])
                for s, t in tests
            ]
            row.append(_plot(cross, f"{pair_title(output, input)} error", "cross lags"))
        rows.append(row)
    caption = (
        f"One-step errors on {basis}. A good model stays within its bounds. At positive lags the "
        "error follows the input; at negative lags, correlation suggests feedback."
    )
    return Chart.grid(rows, caption) if len(rows) > 1 else Chart.wrapped(rows[0], COLUMNS, caption)


def _plot(correlations: Sequence[_Correlation], title: str, link: str) -> Plot:
    """The narrowest bound is shaded. A model with a clearly wider one gets its own rules."""
    reach = np.concatenate([lags for _, lags, _, _ in correlations])
    ends = np.array([reach.min(), reach.max()])
    narrowest = np.full(2, min(bound for *_, bound in correlations))
    marks: list[Mark] = [Band(ends, -narrowest, narrowest, colour="guide", label="99 % bounds")]
    for subject, lags, values, bound in correlations:
        marks.append(Line(lags.astype(float), values, colour=subject.colour, label=subject.label))
        if bound > 1.1 * narrowest[0]:
            label = "its bounds"
            marks += [Rule("y", b, colour=subject.colour, label=label) for b in (-bound, bound)]
    return Plot(Axis("Lag (samples)", link=link), Axis("Correlation"), tuple(marks), title)
