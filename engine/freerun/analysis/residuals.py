"""Whether a model's one-step errors are white, and independent of the inputs."""

from dataclasses import dataclass

import numpy as np

from freerun.analysis.row_errors import followed_input
from freerun.analysis.validation import Validation
from freerun.core import Floats, Integers, Mask
from freerun.models.base import Linear
from freerun.models.forecast import Forecasting
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.least_squares import factorise
from freerun.numerics.regressors import Regressors, lagged, runs_from, runs_of

LAGS = 25
_MOST_ROWS = 200_000  # more would only tighten bounds that are already too tight to matter
_Z_99 = 2.576
_SIGNIFICANT = 1e-3
_MATTERS = 0.02  # of the errors' variance; a long record makes any trifle significant


@dataclass(frozen=True)
class ResidualTest:
    """Correlations with their 99 % bounds. The verdict tests all lags together."""

    lags: Integers  # from -L to L; at positive lags the error follows the input
    autocorrelation: Floats  # (L + 1, outputs), from lag 0
    autocorrelation_bound: Floats  # (outputs,)
    cross_correlation: Floats  # (2 L + 1, outputs, inputs)
    cross_correlation_bound: Floats  # (outputs, inputs), allowing for both signals' colour
    white: bool
    independent: bool
    verdict: str  # a few words
    advice: str


def residual_test(validation: Validation) -> ResidualTest:
    from scipy.special import chdtrc

    data, model = validation.data, validation.model
    if data.sample_time is None:
        return _static_test(validation)
    pairs = list(np.ndindex(len(data.outputs), len(data.inputs)))
    delays = {pair: model.delay(*pair) if isinstance(model, Linear) else 0 for pair in pairs}
    count = int(validation.scored.sum())
    reach = max(min(LAGS + min(max(delays.values(), default=0), 200), count // 5), 1)
    errors, known = _apart(validation, _one_step_errors(validation), reach)
    inputs = _apart(validation, data.u, reach)[0]
    rows = np.maximum(known.sum(axis=1), 1)
    own = np.array([_correlation(e, e, reach) for e in errors])
    cross = np.zeros((2 * reach + 1, len(errors), len(inputs)))
    bound = np.zeros(cross.shape[1:])
    taper = 1 - np.abs(np.arange(-reach, reach + 1)) / (reach + 1)
    for i, j in pairs:
        cross[:, i, j] = _correlation(errors[i], inputs[j], reach)
        bartlett = (own[i] * taper) @ _correlation(inputs[j], inputs[j], reach)
        bound[i, j] = _Z_99 * np.sqrt(max(bartlett, 0.0) / rows[i])

    # Errors at rounding level have a pattern, but it says nothing about the model.
    spreads = np.fmax.reduce(data.y) - np.fmin.reduce(data.y)
    real = np.abs(errors).max(axis=1) > 1e-9 * spreads
    white = True
    for count in (min(reach, 2), min(reach, LAGS)):  # colour at the first lags drowns among many
        power = (own[:, reach + 1 : reach + 1 + count] ** 2).sum(axis=1)
        significant = chdtrc(count, rows * power) < _SIGNIFICANT / len(errors)
        white &= not (real & significant & (power > _MATTERS)).any()
    verdict, advice = _WHITE if white else _COLOURED
    independent = True
    for i, j in (pair for pair in pairs if real[pair[0]]):
        signals = (errors[i], inputs[j], known[i], _SIGNIFICANT / len(pairs))
        name = data.inputs[j].name
        # An input that opposes the error in the same sample is a controller's answer to it.
        first = int(
            isinstance(model, Linear) and cross[reach, i, j] * np.sign(model.gain()[i, j]) < 0
        )
        early = range(first, min(delays[i, j], reach + 1))
        late, used = range(1, reach + 1), range(0)
        if isinstance(model, Forecasting):  # an error in its function is no sign of dynamics
            late, used = range(reach + 1), range(model.delays[j], model.delays[j] + 1)
        if _explains(*signals, early, range(delays[i, j], reach + 1)):
            verdict, advice = "delay too long?", _EARLY.format(name)
        elif independent and _explains(*signals, late, used):
            verdict, advice = "dynamics missed", _MISSED.format(name)
        else:
            continue
        independent = False
    if isinstance(model, Forecasting) and not (white and independent):
        advice = _HAS_MEMORY if not independent else _DRIFTS
    elif not isinstance(model, Linear) and not (white and independent):
        advice = _NONLINEAR_MISSED if not independent else _DRIFTS
    return ResidualTest(
        lags=np.arange(-reach, reach + 1),
        autocorrelation=own[:, reach:].T,
        autocorrelation_bound=_Z_99 / np.sqrt(rows),
        cross_correlation=cross,
        cross_correlation_bound=bound,
        white=white,
        independent=independent,
        verdict=verdict,
        advice=advice,
    )


def _static_test(validation: Validation) -> ResidualTest:
    """Rows in no order have no lags, so the errors are only tried against each input."""
    name, data = followed_input(validation), validation.data
    verdict, advice = ("effect missed", _UNEXPLAINED.format(name)) if name else _PATTERNLESS
    none = np.empty((0, len(data.outputs), len(data.inputs)))
    return ResidualTest(
        lags=np.arange(0),
        autocorrelation=none.sum(axis=2),
        autocorrelation_bound=np.full(none.shape[1], np.nan),
        cross_correlation=none,
        cross_correlation_bound=np.full(none.shape[1:], np.nan),
        white=True,
        independent=name is None,
        verdict=verdict,
        advice=advice,
    )


_PATTERNLESS = ("residuals fine", "The errors follow none of the inputs.")
_UNEXPLAINED = (
    "The errors still follow '{}', so the model misses some of its effect. Try another regressor, "
    "a bandwidth for each input, or more rows."
)
_HAS_MEMORY = (
    "The errors follow earlier inputs, which this model does not remember. Try other delays, or a "
    "dynamic model."
)
_DRIFTS = (
    "The inputs explain none of the errors, but the errors are not white: something that was "
    "not recorded acts on the output, or the noise is coloured. Judge this model by its free run."
)
_NONLINEAR_MISSED = (
    "The errors still follow the inputs, so the model misses some of their effect. Try more lags "
    "or higher orders, another delay, or a record with more input levels."
)
_WHITE = ("residuals fine", "The errors are white and independent of the inputs.")
_COLOURED = (
    "noise is coloured",
    "The inputs explain none of the errors, but the errors are not white. In open loop that does "
    "the free run no harm. A richer noise model, as in BJ, would predict better.",
)
_EARLY = (
    "The errors follow '{}' sooner than the model's delay allows. Try a smaller nk. If that does "
    "not help, the input may be under feedback."
)
_MISSED = (
    "The errors still follow '{}', so the model misses some of its effect. Try higher orders or "
    "another delay; if nothing helps, the plant may be nonlinear."
)


def _one_step_errors(validation: Validation) -> Floats:
    """Without those just after a missing output, which span several steps, if enough remain."""
    errors = validation.errors(1)
    for column, measured in zip(errors.T, validation.data.y.T, strict=True):
        if not (known := np.isfinite(measured)).all():
            after_gap = filtered(np.ones(8), ONE, ~known * 1.0) > 0.5
            if (~after_gap).sum() > 0.2 * known.sum():
                column[after_gap] = np.nan
    return errors


def _apart(validation: Validation, signal: Floats, gap: int) -> tuple[Floats, Mask]:
    """Centred channels as rows, with zeros for missing values and between experiments."""
    spacer = np.full((gap, signal.shape[1]), np.nan)
    share = _MOST_ROWS // len(validation.data.rows)
    parts = [part for rows in validation.data.rows for part in (spacer, signal[rows][:share])]
    joined = np.concatenate(parts).T.copy()
    known = np.abs(joined) < 1e100
    joined[~known] = 0
    joined -= joined.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return joined * known, known


def _correlation(x: Floats, y: Floats, reach: int) -> Floats:
    """Of x(t) with y(t - lag), for lags from -reach to reach."""
    products = np.correlate(np.pad(x, reach), y, "valid")
    return products / (np.sqrt(x @ x) * np.sqrt(y @ y) or 1.0)


def _explains(
    errors: Floats, u: Floats, known: Mask, level: float, lags: range, besides: range
) -> bool:
    """An F test of these lags of u, beyond what the other lags explain, after whitening both."""
    from scipy.special import fdtrc

    if not len(lags) or not u.any():
        return False
    whitener = np.append(1.0, autoregression([errors[known]])[0])
    signals = np.array([filtered(whitener, ONE, x / np.abs(x).max()) for x in (u, errors)])
    runs = runs_from(runs_of(known), int(known.argmax()) + max(lags.stop, besides.stop))
    if not len(runs):
        return False
    with_lags, without = (
        factorise([Regressors(signals, lagged(*groups, (1, [0])), runs)])
        for groups in ([(0, lags), (0, besides)], [(0, besides)])
    )
    added = len(with_lags.singular) - len(without.singular)
    spare = with_lags.rows - len(with_lags.singular)
    explained, left = with_lags.reducible - without.reducible, with_lags.loss - with_lags.reducible
    if added < 1 or spare < 5 or explained <= _MATTERS * with_lags.loss:
        return False
    return bool(left <= 0 or fdtrc(added, spare, explained / added / (left / spare)) < level)
