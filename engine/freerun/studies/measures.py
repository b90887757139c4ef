"""The figures that are taken of each fit."""

from functools import lru_cache

import numpy as np

from freerun.core import Floats
from freerun.models.base import HasBasis, Model
from freerun.models.linear import LinearModel
from freerun.models.text import channel_suffix
from freerun.studies.base import SHARE, Attempt, Measure

# A parameter has up to three figures, named by one of these and then by the parameter.
ESTIMATE, ERROR, COVERED = "estimate of ", "error of ", "interval holds "
NORM, FREE_RUN = "error norm", "free-run error (%)"
UNCONVERGED = f"not converged{SHARE}"


class Parameters(Measure):
    """Each parameter and gain against the truth, and the norm of the plant parameters' errors."""

    kind = "parameters-measure"
    title = "Parameters"

    def take(self, attempt: Attempt) -> dict[str, float]:
        fit, truth = attempt.fit, attempt.truth
        model, true_model, plant = fit.model, truth.true_model(), truth.true_arrays(fit)
        errors = fit.standard_errors
        if plant and isinstance(model, HasBasis):
            # Its standard errors belong to its own basis, and another order has no true values.
            model, errors = fit.model.in_basis_of(true_model), None  # type: ignore[attr-defined]
            if any(getattr(model, name).shape != array.shape for name, array in plant.items()):
                plant = {}
        known = plant | attempt.design.noise_arrays(truth, fit)
        misses = {name: _difference(getattr(model, name), true) for name, true in known.items()}
        figures, reach = {}, _reach(max(fit.criteria.samples - fit.criteria.parameters, 1))
        for name, field, place in zip(fit.names, fit.arrays, fit.places, strict=True):
            array = getattr(model, field)
            figures[ESTIMATE + name] = array.flat[place]
            if field in misses:
                error = figures[ERROR + name] = misses[field][np.unravel_index(place, array.shape)]
                if errors and errors[name] > 0:
                    figures[COVERED + name] = 100.0 * (abs(error) <= reach * errors[name])
        if plant:
            figures[NORM] = sum(np.vdot(misses[name], misses[name]) for name in plant) ** 0.5
        return figures | _gains(fit.model, truth.gain)


def _difference(fitted: Floats, true: Floats) -> Floats:
    """A coefficient that one of them lacks is zero there."""
    if fitted.shape == true.shape:
        return fitted - true
    difference = np.zeros(np.maximum(fitted.shape, true.shape))
    difference[tuple(map(slice, fitted.shape))] = fitted
    difference[tuple(map(slice, true.shape))] -= true
    return difference


@lru_cache(64)
def _reach(degrees: int) -> float:
    """Of a 95 % interval, in standard errors."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))


def _gains(model: Model, true: Floats | None) -> dict[str, float]:
    figures: dict[str, float] = {}
    if true is not None and true.size and isinstance(model, LinearModel):
        fitted = model.gain()
        for i, j in zip(*np.nonzero(np.isfinite(true)), strict=True):
            name = "gain" + channel_suffix(model, [model.outputs[i], model.inputs[j]])
            figures |= {ESTIMATE + name: fitted[i, j], ERROR + name: fitted[i, j] - true[i, j]}
    return figures


class FreeRun(Measure):
    """The RMS error on fresh inputs, against the true response and in per cent of it."""

    kind = "free-run-measure"
    title = "Free-run error"

    def take(self, attempt: Attempt) -> dict[str, float]:
        fresh, model = attempt.draw.fresh, attempt.fit.model
        if fresh is None or not getattr(model, "knows_gain", True):
            return {}
        if "initial_outputs" in fresh.start and isinstance(model, LinearModel):
            # These outputs are exact, and so must set the state in full.
            model = model.replace(noise_variance=1e-20 * fresh.size**2)
        errors = ((model.simulate(fresh.u, **fresh.start) - fresh.y) / fresh.size).ravel("K")
        error = 100 * float(np.sqrt(errors @ errors / len(errors)))
        return {FREE_RUN: np.inf if np.isnan(error) else error}


class Choices(Measure):
    """Whether the search converged, and the numbers that a method chose for itself."""

    kind = "choices-measure"
    title = "Choices"

    def take(self, attempt: Attempt) -> dict[str, float]:
        fit, asked = attempt.fit, attempt.method.fields()
        figures = {UNCONVERGED: 100.0 * any(d.name == "not-converged" for d in fit.diagnostics)}
        for name, value in fit.method.fields().items():
            is_automatic = asked.get(name, 0) in (None, "auto")
            if is_automatic and isinstance(value, int | float) and name not in _NOT_CHOICES:
                is_switch = isinstance(value, bool)
                figures[f"chosen {name}{SHARE * is_switch}"] = 100.0 * value if is_switch else value
        return figures


_NOT_CHOICES = {"prior_weight"}
