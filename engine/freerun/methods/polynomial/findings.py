"""What the search itself has to report."""

from dataclasses import replace

import numpy as np

from freerun.core import Diagnostic
from freerun.methods.polynomial.assembly import Plan, assemble
from freerun.methods.polynomial.equation import Equation
from freerun.models.polynomial import PolynomialModel

_GAINS_DIFFER = 0.25


def check_search(plan: Plan, equations: list[Equation], explained: bool) -> list[Diagnostic]:
    """`explained` says that another finding already blames the input for what is undetermined."""
    found = []
    if not plan.knows_gain:
        message = (
            "The input never moves in this record, so the model has time constants but no gain. "
            "What was the input's level before the record? Give it as input_before."
        )
        found.append(Diagnostic(name="input-level-needed", message=message))
    if not all(equation.converged for equation in equations):
        message = (
            "The search did not converge, which usually means more parameters than the data "
            "can tell apart. Lower the orders, or raise max_iterations."
        )
        found.append(Diagnostic(name="not-converged", message=message))
    if not explained and any(equation.covariance is None for equation in equations):
        message = (
            "Many sets of parameters fit these data equally well, so there are no standard "
            "errors. Lower the orders, or record with a richer input."
        )
        found.append(Diagnostic(name="undetermined", message=message))
    return found


def check_starts(plan: Plan, equations: list[Equation], model: PolynomialModel) -> list[Diagnostic]:
    rivals = [
        replace(e, theta=e.free_state_theta) for e in equations if e.free_state_theta is not None
    ]
    if len(rivals) < len(equations) or not model.inputs:
        return []
    gain, other = model.gain(), assemble(plan, rivals).gain()
    data = plan.data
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
