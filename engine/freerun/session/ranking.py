"""Which score decides between models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from freerun.session.workflow import Result

Measure = Literal["fit_percent", "one_step_percent", "horizon_percent"]


@dataclass(frozen=True)
class Ranking:
    measure: Measure  # a field of `Scores`
    reason: str  # why not the free run; empty where it is
    order: list[int]  # result keys, best first


def mean_score(result: Result, measure: Measure) -> float:
    """Over the outputs; minus infinity where there is no score."""
    mean = sum(getattr(result.scores, measure)) / len(result.scores.rmse)
    return -np.inf if np.isnan(mean) else float(mean)


def rank(results: Mapping[int, Result]) -> Ranking:
    """Rank models of the same data: by free run, except where that would mislead."""

    def ranked(measure: Measure, reason: str) -> Ranking:
        order = sorted(results, key=lambda key: -mean_score(results[key], measure))
        return Ranking(measure, reason, order)

    def finds(result: Result, *names: str) -> bool:
        return any(diagnostic.name in names for diagnostic in result.diagnostics)

    if not results:
        return ranked("fit_percent", "")
    if not any(result.fit.model.inputs for result in results.values()):
        return ranked(
            "one_step_percent", "Ranked by prediction: with no input, nothing drives a free run."
        )
    by_horizon = ranked(
        "horizon_percent",
        "Ranked by prediction: the plant seems to integrate or be unstable, so a free run drifts.",
    )
    best = results[by_horizon.order[0]]
    # One wild model among good ones says more about that model than about the plant.
    runs_well = any(mean_score(result, "fit_percent") > 60 for result in results.values())
    if any(finds(result, "feedback") for result in results.values()):
        return ranked(
            "one_step_percent",
            "Ranked by prediction: under feedback, the free run favours biased models.",
        )
    if finds(best, "unstable", "integrating", "diverges") and not runs_well:
        return by_horizon
    return ranked("fit_percent", "")
