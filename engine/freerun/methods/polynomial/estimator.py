"""From options and data to an estimate, one output's equation at a time."""

from dataclasses import replace

from freerun.core import FreerunError, Progress
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.assembly import Plan, assemble, named_parameters
from freerun.methods.polynomial.equation import Equation, estimate_equation
from freerun.methods.polynomial.options import PolynomialOptions
from freerun.methods.polynomial.structure import Structure, Term

MAX_PARAMETERS = 2000  # for one output


def estimate(method: PolynomialOptions, setting: Setting, progress: Progress) -> Estimate:
    data, equations = setting.data, []
    inputs, outputs = len(data.inputs), len(data.outputs)
    layouts = [layout(method, inputs, outputs, i, setting.knows_gain) for i in range(outputs)]
    for i, (structure, sources) in enumerate(layouts):
        name = data.outputs[i].name
        equation = estimate_equation(
            structure,
            setting.stretches(sources),
            setting.frame(sources),
            name=name,
            doubt_rest=setting.doubts_rest,
            max_iterations=method.max_iterations,
            progress=progress.part(i / outputs, (i + 1) / outputs, f"{name}, " * (outputs > 1)),
        )
        equations.append(equation)
    return conclude(method, Plan(setting, [sources for _, sources in layouts]), equations)


def doubt_of_rest(method: PolynomialOptions, setting: Setting, progress: Progress) -> float:
    """As least squares sees it, for the methods that solve the same equation another way."""
    if not setting.doubts_rest or all(rest is None for rest in setting.rests):
        return 0.0
    return estimate(method, setting, progress.silent()).doubt_of_rest


def conclude(method: PolynomialOptions, plan: Plan, equations: list[Equation]) -> Estimate:
    inputs, outputs = len(plan.setting.data.inputs), len(equations)
    model = assemble(plan, equations)
    rivals = [replace(e, theta=e.rival.theta) for e in equations if e.rival]
    return Estimate(
        model=model,
        label=method.label_for(bool(inputs)),
        parameters=named_parameters(plan, equations),
        mean_squares=[e.mean_square * e.frame.spread[0] ** 2 for e in equations],
        counts=[e.structure.size - (not e.frame.has_constant) for e in equations],
        converged=all(e.converged for e in equations),
        doubt_of_rest=max(e.rival.doubt_of_rest if e.rival else 0 for e in equations),
        free_state_gain=assemble(plan, rivals).gain() if len(rivals) == outputs else None,
        can_rest=not model.bias.any(),
    )


def layout(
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
