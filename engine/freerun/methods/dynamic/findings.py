"""The diagnostics of a linear fit."""

import numpy as np

from freerun.core import Diagnostic, Floats
from freerun.data.dataset import Dataset
from freerun.data.excitation import check_excitation
from freerun.data.feedback import check_feedback
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.setting import Demands, Setting
from freerun.models.base import slowest_time_constant
from freerun.models.linear import LinearModel

_GAINS_DIFFER = 0.25


def diagnose(setting: Setting, demands: Demands, estimate: Estimate) -> list[Diagnostic]:
    data, rows = setting.data, setting.rows
    wanted = estimate.coefficients or demands.coefficients
    found = check_excitation(data, rows, wanted) if setting.knows_gain else []
    found += _check_search(setting, estimate, explained=bool(found))
    found += check_feedback(data, rows, demands.delayed)
    dynamics = _check_dynamics(estimate.model, max(r.stop - r.start for r in rows))
    has_gain = data.inputs and all(diagnostic.name == "short-record" for diagnostic in dynamics)
    if has_gain and estimate.free_state_gain is not None:
        dynamics += _check_starts(data, estimate.model.gain(), estimate.free_state_gain)
    # A method's own finding takes the place of the general one of the same name.
    own = {diagnostic.name for diagnostic in estimate.diagnostics}
    return [*(d for d in found + dynamics if d.name not in own), *estimate.diagnostics]


def _check_search(setting: Setting, estimate: Estimate, explained: bool) -> list[Diagnostic]:
    """`explained` says that another finding already blames the input for what is undetermined."""
    found = []
    if not setting.knows_gain:
        message = (
            "The input never moves in this record, so the model has time constants but no gain. "
            "What was the input's level before the record? Give it as input_before."
        )
        found.append(Diagnostic(name="input-level-needed", message=message))
    if not estimate.converged:
        message = (
            "The search did not converge, which usually means more parameters than the data "
            "can tell apart. Lower the orders, or raise max_iterations."
        )
        found.append(Diagnostic(name="not-converged", message=message))
    if not explained and estimate.parameters.covariance is None and estimate.has_errors:
        message = (
            "Many sets of parameters fit these data equally well, so there are no standard "
            "errors. Lower the orders, or record with a richer input."
        )
        found.append(Diagnostic(name="undetermined", message=message))
    return found


def _check_starts(data: Dataset, gain: Floats, other: Floats) -> list[Diagnostic]:
    # A gain that barely moves its output may differ by any share.
    ranges = [np.ptp(x[np.isfinite(x)]) for x in (*data.u.T, *data.y.T)]
    reach = np.outer(1 / np.array(ranges[len(data.inputs) :]), ranges[: len(data.inputs)])
    with np.errstate(all="ignore"):
        excess = np.abs(other - gain) * reach / np.maximum(np.abs(gain) * reach, 0.4)
    i, j = np.unravel_index(np.nan_to_num(excess).argmax(), excess.shape)
    if not excess[i, j] > _GAINS_DIFFER:
        return []
    message = (
        f"The record does not determine the gain from '{data.inputs[j].name}' to "
        f"'{data.outputs[i].name}': it is {gain[i, j]:.3g} from a start at rest, as taken here, "
        f"and {other[i, j]:.3g} with a free initial state. Hold the steps until the output settles."
    )
    return [Diagnostic(name="gain-depends-on-start", message=message)]


def _check_dynamics(model: LinearModel, samples: int) -> list[Diagnostic]:
    """`samples` is the length of the longest unbroken stretch of the estimation data."""
    poles = model.poles()
    radius, slowest = float(np.abs(poles).max(initial=0)), slowest_time_constant(poles)
    if radius > 1 + 1 / samples:
        message = (
            f"The model is unstable (a pole at radius {radius:.4g}), so its free run diverges. "
            "If the plant is too, judge it by prediction; if not, try OE or other orders."
        )
        return [Diagnostic(name="unstable", message=message)]
    if slowest > samples:
        message = (
            "The model integrates: it does not settle within the record, so its gain means little "
            "and its free run drifts. If the plant does too, judge it by prediction, with ARX or "
            "ARMAX; if not, lower the orders or record for longer."
        )
        return [Diagnostic(name="integrating", message=message)]
    if 5 * slowest > samples:
        message = (
            f"The record is only {samples / slowest:.1f} times as long as the slowest time "
            f"constant ({slowest * model.sample_time:.3g} {model.time_unit}), so the gain and the "
            "error bars are rough. Record for at least five time constants."
        )
        return [Diagnostic(name="short-record", message=message)]
    return []
