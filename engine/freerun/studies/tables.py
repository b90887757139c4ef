"""A study's tables. Each has a row for every case and estimator, or several."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.studies import statistics as over_runs
from freerun.studies.base import SHARE
from freerun.studies.measures import COVERED, ERROR, ESTIMATE, FREE_RUN, NORM, UNCONVERGED
from freerun.studies.results import Results
from freerun.studies.statistics import Statistic
from freerun.studies.study import setting_text

Cell = str | int | Statistic
_MONTE_CARLO = "± is the Monte Carlo error: one standard error of the figure over these runs."
_MOST_MESSAGES = 5


@dataclass(frozen=True)
class Table:
    title: str
    headings: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str

    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.headings, row, strict=True)) for row in self.rows]

    def texts(self) -> tuple[list[str], list[list[str]]]:
        """The headings and the rows, without the columns that have no figure at all."""
        rows = [list(map(str, row)) for row in self.rows]
        blank = str(over_runs.NOTHING)
        kept = [i for i in range(len(self.headings)) if any(row[i] != blank for row in rows)]
        return [self.headings[i] for i in kept], [[row[i] for i in kept] for row in rows]

    def __str__(self) -> str:
        headings, rows = self.texts()
        widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *rows))
        return "\n".join([self.title, *lines])


@dataclass(frozen=True)
class Sample:
    """The runs of one estimator in one case."""

    results: Results
    estimator: str
    case: int

    def __getitem__(self, figure: str) -> Floats:
        if figure in self.results.figures:
            return self.results.values(figure, self.estimator, self.case)
        return np.full(self.runs, np.nan)

    @property
    def runs(self) -> int:
        return len(range(self.case, len(self.results.table), len(self.results.study.cases)))

    def has(self, figure: str) -> bool:
        return not np.isnan(self[figure]).all()

    def average(self, figure: str) -> Statistic:
        return (over_runs.share if figure.endswith(SHARE) else over_runs.mean)(self[figure])


def parameter_names(results: Results, prefix: str = ESTIMATE) -> list[str]:
    """Those that have this figure, with the gains last."""
    names = [name.removeprefix(prefix) for name in results.figures if name.startswith(prefix)]
    return sorted(names, key=lambda name: name.startswith("gain"))


def other_figures(results: Results) -> list[str]:
    """Those that no table has a column for."""
    own = (ESTIMATE, ERROR, COVERED, NORM, FREE_RUN, UNCONVERGED)
    return [name for name in results.figures if not name.startswith(own)]


def baseline_of(results: Results, name: str | None) -> str:
    names = list(results.study.estimators)
    if name and name not in names:
        raise FreerunError(f"There is no estimator '{name}'. Choose {', '.join(names)}.")
    return name or names[0]


def study_tables(results: Results, baseline: str | None = None) -> dict[str, Table]:
    """Those that have rows, by name. The first estimator is the baseline unless one is named."""
    tables = {name: make(results, baseline) for name, make in TABLES.items()}
    return {name: table for name, table in tables.items() if table.rows}


def _accuracy(results: Results, _: str | None) -> Table:
    def rows(sample: Sample) -> Iterable[Sequence[Cell]]:
        failed = len(results.failures(sample.estimator, sample.case))
        figures = (sample[NORM], sample[FREE_RUN])
        centres = (centre(x) for x in figures for centre in (over_runs.mean, over_runs.median))
        yield sample.runs, failed, *centres

    centres = (f"{centre} {name}" for name in (NORM, FREE_RUN) for centre in ("mean", "median"))
    headings = ("runs", "failed", *centres)
    note = (
        "The norm is that of the errors of the plant's parameters. The free run is on fresh "
        "inputs, against the true response. Failed runs have neither."
    )
    return _table(results, "Accuracy", headings, rows, note)


def _ratios(results: Results, baseline: str | None) -> Table:
    baseline = baseline_of(results, baseline)

    def rows(sample: Sample) -> Iterable[Sequence[Cell]]:
        other = Sample(results, baseline, sample.case)
        if sample.estimator != baseline and (other.has(NORM) or other.has(FREE_RUN)):
            norms = sample[NORM], other[NORM]
            yield (
                over_runs.ratio_of_means(*norms),
                over_runs.median_ratio(*norms),
                over_runs.share_below(*norms),
                over_runs.median_ratio(sample[FREE_RUN], other[FREE_RUN]),
            )

    note = (
        f"Below 1 is better than {baseline}. REEF is the ratio of the mean error norms. REEI, "
        "which for IV is called RIV, is their ratio in one run; its median is given, as for the "
        "free run. Only runs in which both fits succeeded count."
    )
    headings = ("REEF", "REEI or RIV", f"smaller norm{SHARE}", "free-run ratio")
    return _table(results, f"Ratios to {baseline}", headings, rows, note)


def _parameters(results: Results, _: str | None) -> Table:
    names = parameter_names(results)

    def rows(sample: Sample) -> Iterable[Sequence[Cell]]:
        for name in (name for name in names if sample.has(ESTIMATE + name)):
            estimates, errors = sample[ESTIMATE + name], sample[ERROR + name]
            with np.errstate(invalid="ignore"):
                true = round(over_runs.median(estimates - errors).value, 14)
            yield (
                name,
                int((~np.isnan(estimates)).sum()),
                Statistic(true + 0.0, 0.0),
                over_runs.mean(estimates),
                over_runs.mean(errors),
                over_runs.spread(estimates),
                over_runs.root_mean_square(errors),
                int((~np.isnan(sample[COVERED + name])).sum()),
                over_runs.share(sample[COVERED + name]),
            )

    headings = ("parameter", "runs", "true", "mean", "bias", "spread", "RMS error")
    note = "Coverage is the share of the fits' own 95 % intervals that hold the true value."
    return _table(results, "Parameters", (*headings, "intervals", "coverage (%)"), rows, note)


def _others(results: Results, _: str | None) -> Table:
    names = other_figures(results)

    def rows(sample: Sample) -> Iterable[Sequence[Cell]]:
        for name in filter(sample.has, names):
            shape = [over_runs.median(sample[name]), over_runs.spread(sample[name])]
            shape = [over_runs.NOTHING] * 2 if name.endswith(SHARE) else shape
            yield name, int((~np.isnan(sample[name])).sum()), sample.average(name), *shape

    return _table(
        results, "Other figures", ("figure", "runs", "mean", "median", "spread"), rows, ""
    )


def _failures(results: Results, _: str | None) -> Table:
    def rows(sample: Sample) -> Iterable[Sequence[Cell]]:
        runs_of: dict[str, list[int]] = {}
        for run, message in results.failures(sample.estimator, sample.case).items():
            runs_of.setdefault(message, []).append(run)
        commonest = sorted(runs_of.items(), key=lambda item: -len(item[1]))
        if rest := sorted(run for _, runs in commonest[_MOST_MESSAGES:] for run in runs):
            commonest[_MOST_MESSAGES:] = [("Failed for other reasons.", rest)]
        if unsettled := np.flatnonzero(sample[UNCONVERGED] > 0).tolist():
            commonest.append(("Did not converge. These fits count in all figures.", unsettled))
        return [(len(runs), runs[0], message) for message, runs in commonest]

    table = _table(results, "Failures", ("runs", "first", "message"), rows, "")
    return Table(table.title, table.headings, table.rows, "Runs are numbered from 0.")


def _table(
    results: Results,
    title: str,
    headings: tuple[str, ...],
    rows: Callable[[Sample], Iterable[Sequence[Cell]]],
    note: str,
) -> Table:
    study = results.study
    body = tuple(
        (*map(setting_text, case.settings.values()), name, *row)
        for place, case in enumerate(study.cases)
        for name in study.estimators
        for row in rows(Sample(results, name, place))
    )
    return Table(
        title, (*study.sweep, "estimator", *headings), body, f"{note} {_MONTE_CARLO}".strip()
    )


TABLES = {
    "accuracy": _accuracy,
    "ratios": _ratios,
    "parameters": _parameters,
    "figures": _others,
    "failures": _failures,
}
