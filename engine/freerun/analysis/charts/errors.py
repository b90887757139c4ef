"""The distribution of free-run and prediction errors."""

from collections.abc import Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Bars, Chart, Line, Mark, Plot, Points
from freerun.analysis.charts.subjects import ALL, Channels, Subject, around, predicting, with_unit
from freerun.core import Floats, FreerunError

_OVERFLOW = 1e100
_WILD = 30  # times the narrowest scatter; a wider one would squeeze the others into one bar
_MOST_QUANTILES = 400


def errors_chart(
    subjects: Sequence[Subject], basis: str, horizon: int | None = None, channels: Channels = ALL
) -> Chart:
    """For each output, a histogram and a normal quantile plot. No `horizon` is the free run."""
    shown = predicting(subjects) if horizon else subjects
    errors = [(subject, subject.validation.errors(horizon)) for subject in shown]
    what, rows = f"{horizon}-step" if horizon else "Free-run", []
    if subjects[0].validation.data.sample_time is None:
        what = "Forecast"
    for i, output in channels.outputs(subjects[0].model):
        samples = usable([(subject, values[:, i]) for subject, values in errors])
        if not samples:
            raise FreerunError(f"No model has finite errors for '{output.name}'. Try other orders.")
        label = with_unit(f"{output.name} error", output.unit)
        bars = histograms(samples)
        quantiles = [mark for sample in samples for mark in _quantiles(*sample)]
        rows.append(
            [
                Plot(Axis(label), Axis("Share of samples (%)"), tuple(bars)),
                Plot(
                    Axis("Normal quantile (standard deviations)"),
                    Axis(label, limits=around(bars[0].edges, 1)),
                    tuple(quantiles),
                ),
            ]
        )
    caption = f"{what} errors, measured minus model, on {basis}. Normal errors follow the dashes."
    return Chart.grid(rows, caption)


def usable(samples: Sequence[tuple[Subject, Floats]]) -> list[tuple[Subject, Floats]]:
    """Without missing and overflowed values, and without the models that leaves empty."""
    kept = [(subject, values[np.abs(values) < _OVERFLOW]) for subject, values in samples]
    return [(subject, values) for subject, values in kept if len(values)]


def histograms(samples: Sequence[tuple[Subject, Floats]]) -> list[Bars]:
    """In per cent of each sample, on bins that all of them share."""
    ends = np.array([np.quantile(values, (0.0005, 0.9995)) for _, values in samples])
    sizes = np.abs(ends).max(axis=1)
    ends = ends[sizes <= _WILD * sizes.min()]
    low, high = ends.min(), ends.max()
    # A constant, such as a fixed parameter, still needs bins of some width.
    margin = max(0.02 * (high - low), 1e-9 * abs(high)) or 1.0
    count = int(np.clip(np.sqrt(2 * max(len(values) for _, values in samples)), 8, 80))
    edges = np.linspace(low - margin, high + margin, count + 1)
    return [
        Bars(edges, 100 * np.histogram(x, edges)[0] / len(x), colour=s.colour, label=s.label)
        for s, x in samples
    ]


def _quantiles(subject: Subject, errors: Floats) -> list[Mark]:
    from scipy.special import ndtr, ndtri

    count = len(errors)
    ranks = np.arange(count)
    if count > _MOST_QUANTILES:  # evenly spaced along the axis, which keeps the tails
        reach = ndtri(0.5 / count)
        ranks = np.unique((ndtr(np.linspace(reach, -reach, _MOST_QUANTILES)) * count).astype(int))
    normal = ndtri((ranks + 0.5) / count)
    ends = normal[[0, -1]]
    return [
        Line(ends, errors.mean() + errors.std() * ends, dashed=True, colour=subject.colour),
        Points(normal, np.sort(errors)[ranks], colour=subject.colour),
    ]
