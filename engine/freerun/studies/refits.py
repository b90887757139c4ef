"""How wrong a fit may be: the scatter of refits to data re-simulated from it."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Array, Complexes, Floats, FreerunError, Progress, Value
from freerun.data.dataset import Dataset
from freerun.methods.base import Fit
from freerun.models.base import Linear, NoiseGenerating
from freerun.scoring.split import own_trial
from freerun.studies.resimulation import ResampledNoise, Resimulation, Scatter, probe_rows
from freerun.studies.runner import run_each
from freerun.studies.study import Outcome, Study
from freerun.studies.truths import Fitted

RUNS = 200
_TAILS = (0.025, 0.975)  # taken by Weibull's rule, which covers the stated share with few runs


class Refits(Value):
    """Each array's first axis is the runs that succeeded. Scatter leaves out any bias."""

    kind = "refits"

    seed: int
    failures: tuple[str, ...]  # a message for each run that failed
    names: tuple[str, ...]
    parameters: Array
    gains: Array | None  # (runs, outputs, inputs)
    pole_parts: Array | None  # (runs, poles, real and imaginary)
    margins: Array  # (2, rows, outputs): the 95 % band about the free run, at evenly spread rows

    @property
    def runs(self) -> int:
        return len(self.parameters) + len(self.failures)

    @property
    def poles(self) -> Complexes | None:
        """(runs, poles); each column follows one pole of the fitted model."""
        parts = self.pole_parts
        return None if parts is None else parts[..., 0] + 1j * parts[..., 1]

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The central 95 % of each parameter."""
        low, high = np.quantile(self.parameters, _TAILS, axis=0, method="weibull").tolist()
        return dict(zip(self.names, zip(low, high, strict=True), strict=True))

    def band(self, simulated: Floats) -> tuple[Floats, Floats]:
        """The lower and upper edges of the 95 % band about the fit's own free run."""
        rows, known = np.arange(len(simulated)), probe_rows(len(simulated))
        low, high = (
            simulated + np.column_stack([np.interp(rows, known, margin) for margin in side.T])
            for side in self.margins
        )
        return low, high


def refit(
    fit: Fit,
    data: Dataset | Sequence[Dataset],
    validation: Validation | None = None,
    *,
    runs: int = RUNS,
    seed: int = 0,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Refits:
    """Refit to `runs` re-simulations of `data`, the data that `fit` came from.

    The noise is resampled from the fit's own errors, with their colour. The band is for the free
    run of `validation`, or else for the one over `data`.
    """
    if runs < 2:
        raise FreerunError("A scatter needs at least 2 runs.")
    if fit.method.static:  # its errors on its own data are far below the noise
        raise FreerunError(
            "A kernel model has no parameters to scatter. Its errors on validation data tell how "
            "wrong it may be."
        )
    data = Dataset.combine(data)
    own = Validation(fit.model, own_trial(data, fit.rest_levels))
    if own.diverges:
        raise FreerunError(
            "This model's free run diverges, so no data can be re-simulated from it."
        )
    validation = validation or own
    errors = own.errors(1 if isinstance(fit.model, NoiseGenerating) else None)
    fitted_share = fit.criteria.parameters / len(data.outputs) / fit.criteria.samples
    study = Study(
        truth=Fitted(model=fit.model),
        design=Resimulation(
            clean=data.replace(y=np.where(np.isfinite(data.y), own.simulated, np.nan)),
            noise=ResampledNoise.like(errors, data.rows, (1 - fitted_share) ** -0.5),
        ),
        estimators={fit.label: fit.method},
        runs=runs,
        seed=seed,
        measures=(Scatter(probe=validation.trial),),
    )
    outcomes: list[Outcome] = []
    run_each(study, 0, outcomes.extend, progress or Progress(), executor)
    estimates = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    failures = tuple(outcome for outcome in outcomes if isinstance(outcome, str))
    if len(estimates) < 2:
        raise FreerunError(f"The refits failed: {failures[0]}")
    gains = pole_parts = None
    if isinstance(fit.model, Linear):
        gains = _about(fit.model.gain(), [estimate["gain"] for estimate in estimates])
        own_poles = fit.model.poles()
        poles = np.array([_matched(estimate["poles"], own_poles) for estimate in estimates])
        pole_parts = _about(_parts(own_poles), _parts(poles))
    free_runs = _about(0.0, [estimate["free run"] for estimate in estimates])
    with np.errstate(all="ignore"):
        margins = np.quantile(free_runs, _TAILS, axis=0, method="weibull")
    return Refits(
        seed=seed,
        failures=failures,
        names=fit.names,
        parameters=_about(fit.values, [[e["parameters"][n] for n in fit.names] for e in estimates]),
        gains=gains,
        pole_parts=pole_parts,
        margins=margins,
    )


def _about(centre: Floats | float, runs: Sequence[Any] | Floats) -> Floats:
    """The runs, moved so that their median is the fit's own value.

    A biased method, such as ARX under coloured noise, would otherwise add its bias a second time.
    """
    values = np.array(runs, float)
    with np.errstate(all="ignore"):
        moved: Floats = values - np.quantile(values, 0.5, axis=0) + centre
    return moved


def _parts(poles: Complexes) -> Floats:
    return np.stack([poles.real, poles.imag], axis=-1)


def _matched(poles: Complexes | None, reference: Complexes) -> Complexes:
    from scipy.optimize import linear_sum_assignment

    matched = np.zeros(len(reference), complex)  # a pole that is not listed lies at the origin
    if poles is not None:
        places, chosen = linear_sum_assignment(np.abs(reference[:, None] - poles) ** 2)
        matched[places] = poles[chosen]
    return matched
