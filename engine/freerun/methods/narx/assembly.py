"""From scaled weights to a model and a fit in physical units."""

from typing import Any, TypeVar

import numpy as np

from freerun.core import Diagnostic, Floats, Progress, Value
from freerun.methods.base import Criteria, Fit
from freerun.methods.narx.candidate import Candidate
from freerun.methods.narx.estimate import estimate, term_shares
from freerun.methods.narx.names import in_order, names_of
from freerun.methods.narx.options import NARXOptions
from freerun.methods.narx.record import Record
from freerun.models.lagged import LaggedModel
from freerun.models.narx import NARXModel

Lagged = TypeVar("Lagged", bound=LaggedModel)


def lagged_model(
    kind: type[Lagged], record: Record, fed_back: bool, errors: Floats, **fields: Any
) -> Lagged:
    """At rest at the mean input. `errors` are scaled one-step errors, as (outputs, rows)."""
    data, inputs = record.data, record.inputs
    mean = np.nanmean(record.signals, axis=1) * record.spread + record.origin
    model = kind(
        inputs=data.inputs,
        outputs=data.outputs,
        sample_time=data.sample_time or 1.0,
        time_unit=data.time_unit,
        input_offset=mean[:inputs],
        output_offset=mean[inputs:],
        origin=record.origin,
        covered=record.covered,
        limits=record.limits,
        limits_fed_back=fed_back,
        noise_variance=np.mean(errors**2, axis=1) * record.spread[inputs:] ** 2,
        **fields,
    )
    rest = model.steady_state(mean[None, :inputs])[0]
    return model.replace(output_offset=rest) if np.isfinite(rest).all() else model


def resolved_limits(model: LaggedModel) -> dict[str, Any]:
    if not np.isfinite(model.limits).any():
        return {"saturation": "off", "output_low": None, "output_high": None}
    low, high = (tuple(x if np.isfinite(x) else "none" for x in e) for e in model.limits.tolist())
    where = "plant" if model.limits_fed_back else "sensor"
    return {"saturation": where, "output_low": low, "output_high": high}


def polynomial_fit(
    options: NARXOptions, members: list[Candidate], details: tuple[Value, ...], progress: Progress
) -> Fit:
    first, record = members[0], members[0].record
    estimates = [estimate(member, progress) for member in members]
    entries = [
        (m, i, term)
        for m, member in enumerate(members)
        for i, terms in enumerate(member.equations)
        for term in terms
    ]
    terms, spread = in_order([term for *_, term in entries]), record.spread
    regressors = sorted({variable for term in terms for variable in term})
    units = np.array(
        [spread[record.inputs + i] / spread[[s for s, _ in t]].prod() for _, i, t in entries]
    )
    values = units * np.concatenate([found.weights for found in estimates])
    coefficients = np.zeros((len(members), len(record.y), len(terms)))
    places = np.ravel_multi_index(
        tuple(np.array([(m, i, terms.index(term)) for m, i, term in entries]).T), coefficients.shape
    )
    coefficients.flat[places] = values
    pairs = zip(members, estimates, strict=True)
    errors = np.median([m.one_step_errors(found.weights, progress) for m, found in pairs], axis=0)
    powers = np.array([[term.count(v) for v in regressors] for term in terms], float)
    model = lagged_model(
        NARXModel,
        record,
        first.fed_back,
        errors,
        regressors=regressors,
        powers=powers,
        coefficients=coefficients,
    )
    names = names_of([member.equations for member in members], record.data)
    scaled = estimates[0].covariance if len(members) == 1 else None
    counts = np.mean([list(map(len, member.equations)) for member in members], axis=0).tolist()
    return Fit(
        model=model,
        method=type(options)(
            terms=names,
            origin="mean" if record.origin.any() else "zero",
            refine=first.refined,
            focus=options.focus,
            linearise_at=options.linearise_at,
            **resolved_limits(model),
        ),
        label=_label(model, first.size),
        names=names,
        values=values,
        arrays=("coefficients",) * len(names),
        places=tuple(places.tolist()),
        covariance=None if scaled is None else scaled * np.outer(units, units),
        criteria=Criteria.of(
            model.noise_variance.tolist(), [errors.shape[1]] * len(errors), counts
        ),
        diagnostics=_findings(
            all(e.converged for e in estimates), scaled is None and len(members) == 1
        ),
        details=(term_shares(members, progress), *details),
    )


def _label(model: NARXModel, size: int) -> str:
    if model.members > 1:
        return f"NARX median of {model.members}"
    shape = f"degree {model.degree}" if model.degree > 1 else "linear"
    return f"NARX {shape}, {size} term{'s' * (size > 1)}"


def _findings(converged: bool, undetermined: bool) -> tuple[Diagnostic, ...]:
    if not converged:
        message = (
            "The refinement of the free run did not converge, which usually means more terms "
            "than the data can tell apart. Lower max_terms, or set refine to false."
        )
        return (Diagnostic(name="not-converged", message=message),)
    message = (
        "Some of the terms move together in these data, so there are no standard errors. "
        "Use fewer terms, or record with more input levels."
    )
    return (Diagnostic(name="undetermined", message=message),) * undetermined
