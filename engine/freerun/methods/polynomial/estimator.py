"""From options and data to a fit, one output's equation at a time."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError, Progress
from freerun.data.dataset import Dataset
from freerun.data.excitation import check_excitation, unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.data.opening import is_step_test, opening_level, opens_steady
from freerun.methods.base import Criteria, Fit
from freerun.methods.findings import check_dynamics
from freerun.methods.polynomial import findings
from freerun.methods.polynomial.assembly import Plan, assemble, named_parameters
from freerun.methods.polynomial.equation import Equation, estimate_equation
from freerun.methods.polynomial.options import PolynomialOptions, spread
from freerun.methods.polynomial.problem import Frame, Stretch
from freerun.methods.polynomial.structure import Structure, Term
from freerun.methods.survey import Survey, survey

MAX_PARAMETERS = 2000  # for one output


@dataclass(frozen=True)
class Start:
    rows: slice
    level: Floats | None  # of the inputs, if the stretch starts at rest


def estimate(method: PolynomialOptions, data: Dataset, progress: Progress) -> Fit:
    seen = survey(data)
    stretches = unbroken_stretches(data, data.u) if not seen.complete else data.rows
    if not stretches:
        raise FreerunError("No sample has all of its inputs. Leave out the input with the gaps.")
    before = _levels(method, "input_before", len(data.inputs))
    knows_gain = _knows_gain(method, data, seen, before)
    starts = [Start(rows, _rest_level(method, data, rows, before)) for rows in stretches]
    doubt_rest = before is None
    plan, equations = _equations(method, data, seen, starts, knows_gain, doubt_rest, progress)
    if method.initial_state == "auto" and _refutes_rest(equations, data):
        starts = [Start(rows, None) for rows in stretches]
        plan, equations = _equations(method, data, seen, starts, knows_gain, False, progress)

    model = assemble(plan, equations)
    names, values, covariance = named_parameters(plan, equations)
    nbs, nfs, nks = (method.per_input(name, len(data.inputs)) for name in ("nb", "nf", "nk"))
    wanted = [nb and nb + nf + method.order("na") for nb, nf in zip(nbs, nfs, strict=True)]
    diagnostics = check_excitation(data, stretches, wanted) if knows_gain else []
    diagnostics += findings.check_search(plan, equations, explained=bool(diagnostics))
    diagnostics += check_feedback(data, stretches, delayed=all(nks))
    dynamics = check_dynamics(model, max(rows.stop - rows.start for rows in stretches))
    diagnostics += dynamics
    if all(found.name == "short-record" for found in dynamics):  # or the gain means nothing anyway
        diagnostics += findings.check_starts(plan, equations, model)

    rested = {start.level is not None for start in starts}
    if len(rested) == 1:
        method = method.replace(initial_state="rest" if rested.pop() else "estimate")
    level_at = {s.rows.start: tuple(s.level.tolist()) for s in starts if s.level is not None}
    settles = not model.bias.any()
    return Fit(
        model=model,
        method=method,
        label=method.label_for(bool(data.inputs)),
        names=names,
        values=values,
        covariance=covariance,
        criteria=Criteria.of(
            [e.mean_square * e.frame.spread[0] ** 2 for e in equations],
            seen.observed,
            [e.structure.size - (not e.frame.has_constant) for e in equations],
        ),
        diagnostics=tuple(diagnostics),
        rest_levels=tuple(level_at.get(rows.start) if settles else None for rows in data.rows),
    )


def _refutes_rest(equations: list[Equation], data: Dataset) -> bool:
    """A busy input may hold at first by chance, so a little evidence against rest will do.

    A step test holds by design, and it needs the rest to pin its gain. A free state would also
    soak up a real rig's model error there, so the evidence must be overwhelming.
    """
    doubt = max(equation.doubt_of_rest for equation in equations)
    return doubt > 100 or (doubt > 5 and not all(is_step_test(data.u[rows]) for rows in data.rows))


def _levels(method: PolynomialOptions, name: str, count: int) -> Floats | None:
    value = getattr(method, name)
    return None if value is None else np.array(spread(name, value, count, name.split("_")[0]))


def _knows_gain(
    method: PolynomialOptions, data: Dataset, seen: Survey, before: Floats | None
) -> bool:
    """False for a step test recorded from just after the step. Other idle inputs are refused."""
    count = len(data.inputs)
    used = np.array(method.per_input("nb", count)) > 0
    if "nf" in method.orders and not used.any():
        raise FreerunError(
            f"{type(method).__name__} needs an input with nb ≥ 1. For a signal with no input, "
            "use ARX, ARARX or ARMAX."
        )
    idle = used & (seen.spread[:count] == 0)
    if before is None and (not method.offset or method.output_offset is not None):
        before = _levels(method, "input_offset", count)
        before = np.zeros(count) if before is None else before
    if before is not None:
        idle &= seen.mean[:count] == before
    if not idle.any():
        return True
    has_poles = method.order("na") or any(method.per_input("nf", count))
    if (idle == used).all() and has_poles and before is None and _shows_transient(data):
        return False
    raise FreerunError(
        f"Input '{data.inputs[idle.argmax()].name}' is constant in the estimation range, so its "
        "effect cannot be found. Leave it out, choose a range in which it moves, or give its "
        "level before the record as input_before."
    )


def _shows_transient(data: Dataset) -> bool:
    y = data.y[data.rows[0]]
    y = y[np.isfinite(y).all(axis=1)]
    if len(y) < 10:
        return False
    end = y[-len(y) // 3 :]
    return bool((np.abs(y[: len(y) // 3] - end.mean(axis=0)) > 6 * end.std(axis=0)).any())


def _rest_level(
    method: PolynomialOptions, data: Dataset, rows: slice, before: Floats | None
) -> Floats | None:
    opens_experiment = any(rows.start == experiment.start for experiment in data.rows)
    if not opens_experiment or method.initial_state == "estimate":
        return None
    u, y = data.u[rows], data.y[rows]
    if before is not None:
        return before
    if opens_steady(u, y):
        return opening_level(u)
    if method.initial_state == "auto":
        return None
    known = _levels(method, "input_offset", u.shape[1])
    return known if known is not None else u[0] * method.offset


def _equations(
    method: PolynomialOptions,
    data: Dataset,
    seen: Survey,
    starts: list[Start],
    knows_gain: bool,
    doubt_rest: bool,
    progress: Progress,
) -> tuple[Plan, list[Equation]]:
    """Channels are numbered as in the survey: the inputs, then the outputs."""
    count, outputs = len(data.inputs), len(data.outputs)
    channels = [*data.u.T, *data.y.T]
    rests = [_rest_levels(data, seen, start) for start in starts]
    centre = next((rest for rest in rests if rest is not None), seen.mean).copy()
    wanted_inputs = _levels(method, "input_offset", count)
    fixed_outputs = _levels(method, "output_offset", outputs)
    has_constant = method.offset and fixed_outputs is None
    if not has_constant:
        centre[:count] = 0 if wanted_inputs is None else wanted_inputs
        centre[count:] = 0 if fixed_outputs is None else fixed_outputs
    scale = np.where(seen.spread > 0, seen.spread, np.abs(seen.mean - centre))
    scale[scale == 0] = 1

    layouts = [_layout(method, count, outputs, i, knows_gain) for i in range(outputs)]
    plan = Plan(data, [s for _, s in layouts], centre, wanted_inputs, knows_gain)
    equations = []
    for i, (structure, sources) in enumerate(layouts):
        stretches = [
            Stretch(
                [channels[s][start.rows] for s in sources],
                seen.complete,
                None if rest is None else rest[sources],
            )
            for start, rest in zip(starts, rests, strict=True)
        ]
        name = data.outputs[i].name
        equation = estimate_equation(
            structure,
            stretches,
            Frame(centre[sources], scale[sources], has_constant),
            name=name,
            doubt_rest=doubt_rest,
            max_iterations=method.max_iterations,
            progress=progress.part(i / outputs, (i + 1) / outputs, f"{name}, " * (outputs > 1)),
        )
        equations.append(equation)
    return plan, equations


def _rest_levels(data: Dataset, seen: Survey, start: Start) -> Floats | None:
    """Each channel's level before a start at rest. An output's is its first known value."""
    if start.level is None:
        return None
    y = data.y[start.rows]
    first = y[np.isfinite(y).argmax(axis=0), np.arange(y.shape[1])]
    return np.append(
        start.level, np.where(np.isfinite(first), first, seen.mean[len(start.level) :])
    )


def _layout(
    method: PolynomialOptions, inputs: int, outputs: int, output: int, knows_gain: bool
) -> tuple[Structure, list[int]]:
    """One output's structure, and the channel that each of its signals is."""
    sources, terms = [inputs + output], []
    if na := method.order("na"):
        if getattr(method, "coupled", False):
            sources += [inputs + other for other in range(outputs) if other != output]
        terms += [Term(s, 1, na, is_output=True) for s in range(len(sources))]
    orders = zip(*(method.per_input(name, inputs) for name in ("nk", "nb", "nf")), strict=True)
    for j, (nk, nb, nf) in enumerate(orders):
        if nb and (knows_gain or nf):
            terms.append(Term(len(sources), nk, nb * knows_gain, nf))
            sources.append(j)
    structure = Structure(tuple(terms), method.order("nc"), method.order("nd"), len(sources))
    if not 1 < structure.size <= MAX_PARAMETERS:
        raise FreerunError(
            f"These orders give {structure.size - 1} parameters for one output. "
            f"Choose orders that give between 1 and {MAX_PARAMETERS - 1}."
        )
    return structure, sources
