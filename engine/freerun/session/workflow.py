"""The one work flow: prepare, split, fit, validate and record."""

from collections.abc import Mapping
from concurrent.futures import Executor

from freerun.analysis.scores import Scores, score
from freerun.analysis.validation import Validation
from freerun.core import Diagnostic, Progress, Value
from freerun.data.recording import Recording
from freerun.methods.base import Fit, Method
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
    refits: Refits | None = None

    def validation(self, prepared: Prepared) -> Validation:
        """The curves behind the scores. `prepared` comes from this result's own setup."""
        return _validation(self.fit, self.setup, prepared)


def identify(
    data: int, setup: Setup, recordings: Mapping[int, Recording], method: Method, progress: Progress
) -> Result:
    progress.report(0, "preparing")
    prepared = prepare(setup, recordings)
    fit = method.fit(prepared.split.estimation_data, progress.part(0.05, 0.8))
    validation = _validation(fit, setup, prepared)
    return Result(
        data=data,
        setup=setup,
        method=method,
        fit=fit,
        scores=score(validation, prepared.split, progress.part(0.8, 1)),
        diagnostics=prepared.notes + fit.diagnostics + validation.diagnostics,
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
    prepared = prepare(result.setup, recordings)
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
