"""The figures by which a model is judged, small enough to keep."""

import numpy as np

from freerun.analysis.residuals import residual_test
from freerun.analysis.validation import Validation
from freerun.core import FreerunError, Progress, Value
from freerun.data.dataset import Dataset
from freerun.methods.polynomial import ARX
from freerun.models.base import Model
from freerun.scoring.split import Split, own_trial

_HORIZONS = (2, 3, 5, 10, 20, 50, 100, 200)
_BASELINE_FAILS = 50.0  # fit %
_BASELINE_ROWS = 20_000


class Scores(Value):
    """Each tuple has a figure for each output."""

    kind = "scores"

    basis: str  # on which data, in words
    on_estimation_data: bool
    start: str  # how the run began, in words
    rmse: tuple[float, ...]
    fit_percent: tuple[float, ...]
    one_step_percent: tuple[float, ...]
    horizon: int  # where prediction from the output's own past fails
    horizon_percent: tuple[float, ...]
    baseline_percent: tuple[float, ...]  # of that prediction with no input, at the horizon
    verdict: str
    advice: str


def score(validation: Validation, split: Split, progress: Progress) -> Scores:
    if not validation.scored.any():
        raise FreerunError("No sample is left to score. Choose a longer validation range.")
    progress.report(0, "free run")
    rmse, fit_percent = validation.rmse, validation.fit_percent
    progress.report(0.25, "prediction")
    one_step = validation.prediction_percent(1)
    progress.report(0.5, "prediction")
    horizon, baseline = _baseline(split, validation, progress)
    at_horizon = validation.prediction_percent(horizon)
    progress.report(0.75, "residuals")
    test = residual_test(validation)
    return Scores(
        basis=split.basis,
        on_estimation_data=split.overlaps,
        start=validation.description,
        rmse=tuple(rmse),
        fit_percent=tuple(fit_percent),
        one_step_percent=tuple(one_step),
        horizon=horizon,
        horizon_percent=tuple(at_horizon),
        baseline_percent=baseline,
        verdict=test.verdict,
        advice=test.advice,
    )


def blind_model(data: Dataset, progress: Progress) -> tuple[Model | None, int]:
    """AR(4) of the outputs alone, and the first horizon at which it fails on these data.

    It depends on the data alone, so all models are compared at the same horizon.
    """
    outputs_only = _without_inputs(data[:_BASELINE_ROWS])
    try:
        model = ARX(na=4, nb=0, coupled=False).fit(outputs_only, progress.silent()).model
    except FreerunError:  # too few unbroken outputs
        return None, _HORIZONS[0]
    own = Validation(model, own_trial(outputs_only, ()))
    horizon = 1
    for horizon in (h for h in _HORIZONS if h <= max(max(outputs_only.lengths) // 10, 2)):
        if not own.prediction_percent(horizon).mean() > _BASELINE_FAILS:
            break
    return model, horizon


def _baseline(
    split: Split, validation: Validation, progress: Progress
) -> tuple[int, tuple[float, ...]]:
    model, horizon = blind_model(split.estimation_data, progress)
    if model is None:
        return horizon, (np.nan,) * len(split.data.outputs)
    progress.check()
    trial = validation.trial
    leads = tuple(lead.replace(rest_level=None) for lead in trial.leads)
    blind = trial.replace(data=_without_inputs(trial.data), leads=leads, start="auto")
    return horizon, tuple(Validation(model, blind).prediction_percent(horizon))


def _without_inputs(data: Dataset) -> Dataset:
    return data.replace(u=None, inputs=())
