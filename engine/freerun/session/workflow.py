"""The one work flow: prepare, split, fit, validate and record."""

from collections.abc import Mapping
from concurrent.futures import Executor

import numpy as np

from freerun.analysis.scores import Scores, score
from freerun.analysis.validation import Validation
from freerun.core import Diagnostic, FreerunError, Progress, Value
from freerun.data.health import check_health
from freerun.data.preparation import Step
from freerun.data.recording import Recording
from freerun.methods.base import Fit, Method
from freerun.methods.saved import Saved
from freerun.models.lagged import LaggedModel
from freerun.session.health import is_artefact
from freerun.session.setup import Prepared, Setup, prepare
from freerun.studies.refits import RUNS, Refits, refit


class Result(Value):
    """A fit, with the choices that led to it and its scores."""

    kind = "result"

    data: int  # the session's key for the data set
    setup: Setup  # as it was at the time
    method: Method  # as it was asked for
    fit: Fit
    scores: Scores
    diagnostics: tuple[Diagnostic, ...]  # of the data, the fit and the validation
    steps: tuple[Step, ...] = ()  # the preparation, with the constants that it learnt
    refits: Refits | None = None

    def validation(self, prepared: Prepared) -> Validation:
        """The curves behind the scores. `prepared` comes from this result's own setup."""
        return _validation(self.fit, self.setup, prepared)


def identify(
    data: int, setup: Setup, recordings: Mapping[int, Recording], method: Method, progress: Progress
) -> Result:
    """Models that the method finds on its way go to `progress.receiver`, each as a result."""
    progress.report(0, "preparing")
    prepared = prepare(setup, recordings, progress.part(0, 0.05), method)
    fitting = progress.part(0.05, 0.8)
    if receiver := progress.receiver:
        fitting.receiver = lambda early: receiver(
            _result(data, setup, recordings, prepared, early.method, early, progress.silent())
        )
    fit = method.fit(prepared.split.estimation_data, fitting)
    return _result(data, setup, recordings, prepared, method, fit, progress)


def _result(
    data: int,
    setup: Setup,
    recordings: Mapping[int, Recording],
    prepared: Prepared,
    method: Method,
    fit: Fit,
    progress: Progress,
) -> Result:
    validation = _validation(fit, setup, prepared)
    scores = score(validation, prepared.split, progress.part(0.8, 0.95))
    own = [d for d in fit.diagnostics if not is_artefact(d, setup, recordings)]
    checked = prepared.data if isinstance(method, Saved) else prepared.estimation
    health = check_health(checked, prepared.notes, progress.part(0.95, 1))
    # A fit knows its orders, and so judges the inputs better than the health check can.
    judged = {"poor-input", "collinear-inputs", "feedback", "constant"}
    if fit.method.static:  # these are about dynamics
        judged |= {"missing-values", "oversampled"}
    if isinstance(fit.model, LaggedModel) and np.isfinite(fit.model.limits).any():
        judged |= {"clipping"}  # the model saturates there too
    return Result(
        data=data,
        setup=setup,
        method=method,
        fit=fit,
        scores=scores,
        diagnostics=(
            *(f.diagnostic for f in health if f.diagnostic.name not in judged),
            *own,
            *validation.diagnostics,
        ),
        steps=prepared.steps,
    )


def with_refits(
    result: Result,
    recordings: Mapping[int, Recording],
    progress: Progress,
    *,
    runs: int = RUNS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Result:
    if isinstance(result.method, Saved):
        raise FreerunError("This model was fitted to other data. Run its refits there.")
    prepared = prepare(result.setup, recordings, progress.silent(), result.method)
    refits = refit(
        result.fit,
        prepared.split.estimation_data,
        result.validation(prepared),
        runs=runs,
        seed=seed,
        progress=progress,
        executor=executor,
    )
    return result.replace(refits=refits)


def _validation(fit: Fit, setup: Setup, prepared: Prepared) -> Validation:
    return Validation(fit.model, prepared.split.trial(fit.rest_levels, setup.start, setup.warm_up))
