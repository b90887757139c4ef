"""The columns of the model table."""

from collections.abc import Callable
from dataclasses import dataclass

from freerun.analysis.wording import number, percent
from freerun.export.tables import verdict
from freerun.session.ranking import Measure, mean_score
from freerun.session.workflow import Result

ESTIMATION_MARK = "*"
_FIT = "Fit in per cent: 100 is exact, and 0 is no better than the mean."


@dataclass(frozen=True)
class Column:
    title: str  # k stands for the horizon
    help: str
    text: Callable[[Result], str]
    order: Callable[[Result], float | str]  # best first
    tip: Callable[[Result], str]
    numeric: bool = True


def _score(title: str, help: str, field: str, order: Callable[[Result], float]) -> Column:
    def text(result: Result) -> str:
        values = getattr(result.scores, field)
        return (
            percent(sum(values) / len(values)) + ESTIMATION_MARK * result.scores.on_estimation_data
        )

    def tip(result: Result) -> str:
        scores = zip(result.fit.model.outputs, getattr(result.scores, field), strict=True)
        lines = [f"{output.name}: {percent(value)}" for output, value in scores]
        return "\n".join([*lines, f"On {result.scores.basis}"])

    return Column(title, f"{help} {_FIT}", text, order, tip)


def _measure(title: str, help: str, measure: Measure) -> Column:
    return _score(title, help, measure, lambda result: -mean_score(result, measure))


def _aic(result: Result) -> str:
    aic = result.fit.criteria.aic
    return (f"{aic:.1f}".replace("-", "−") if abs(aic) < 1e9 else number(aic)) + ESTIMATION_MARK


COLUMNS = {
    "model": Column(
        "Model",
        "Ticked models are drawn.",
        lambda r: r.fit.label,
        lambda r: r.fit.label,
        lambda r: r.method.equation,
        numeric=False,
    ),
    "fit_percent": _measure("Free run", "The model on the inputs alone.", "fit_percent"),
    "one_step_percent": _measure("1-step", "Prediction one sample ahead.", "one_step_percent"),
    "horizon_percent": _measure(
        "k-step",
        "Prediction as far ahead as the output's own past fails to tell.",
        "horizon_percent",
    ),
    "baseline_percent": _score(
        "No input",
        "The baseline: that same prediction by AR(4), which ignores the inputs.",
        "baseline_percent",
        lambda r: -sum(r.scores.baseline_percent),
    ),
    "parameters": Column(
        "Params",
        "Estimated parameters, offsets included.",
        lambda r: str(r.fit.criteria.parameters),
        lambda r: r.fit.criteria.parameters,
        lambda _: "",
    ),
    "aic": Column(
        "AIC",
        "Akaike's criterion. Lower is better.",
        _aic,
        lambda r: r.fit.criteria.aic,
        lambda _: "On estimation data",
    ),
    "verdict": Column(
        "Verdict",
        "Warnings, or else what the residuals say.",
        verdict,
        verdict,
        lambda r: "\n".join([*map(str, r.diagnostics), r.scores.advice]),
        numeric=False,
    ),
}
