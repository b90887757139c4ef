"""From a linear approximation to the least-squares model."""

from dataclasses import dataclass, replace

from freerun.core import FreerunError, Progress
from freerun.methods.block_oriented.approximation import COARSE, FINE, floor_matters, weights_for
from freerun.methods.block_oriented.candidate import Block, Candidate, Scored
from freerun.methods.block_oriented.curves import STRAIGHT
from freerun.methods.block_oriented.objective import FINAL, Objective
from freerun.methods.block_oriented.orders import best_form, best_orders
from freerun.methods.block_oriented.plan import Plan
from freerun.methods.block_oriented.record import Record
from freerun.methods.block_oriented.splits import fitted_curve
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.filters import ONE

ORDER_ROWS = 32_000
_SPLIT_ROWS = (3500, 16_000)
_ROUNDS = 3
_HEATS = ((10, 3), (3, 20))  # how many starts get how many iterations
_SHORT_HEATS = ((4, 3), (1, 12))
_FAINT_BEND, _PLAIN_BEND = 15, 1000  # residual variances
_CLEAR_LEAD = 10  # in BIC
_BEYOND_CHANCE = 6  # times the expected loss of fit


@dataclass(frozen=True)
class Found:
    best: Scored
    objective: Objective  # that `best` minimises
    splits: list[Scored]  # of its poles and zeros, each with only its curve fitted
    linear: Block  # the best linear approximation


def race(
    objective: Objective, starts: list[Candidate], heats: tuple[tuple[int, int], ...]
) -> Scored:
    """A few steps for many starts, and more for the few that lead."""
    for count, iterations in heats:
        field = [objective.refine(start, iterations) for start in starts[:count]]
        field.sort(key=lambda scored: scored.bic)
        starts = [scored.candidate for scored in field]
    return field[0]


def reweighted(squares: Squares, candidate: Candidate, floor: float) -> Squares:
    errors = replace(squares, weights=ONE, record=squares.record.sample).errors(candidate)
    return replace(squares, weights=weights_for(errors, squares.record.lags, floor))


def least_squares(record: Record, plan: Plan, progress: Progress) -> Found:
    """Weighted as far as the errors are noise.

    Weights make the most of the bands where the noise is faint, but a rig's small flaws, such as
    crosstalk, show just there. So a fit with milder weights overrules one that it contradicts.
    """
    found = _search(record, plan, FINE, progress.part(0, 0.5))
    squares, candidate = found.objective, found.best.candidate
    assert isinstance(squares, Squares)
    if floor_matters(squares.weights, COARSE):
        mild = _search(record, plan, COARSE, progress.part(0.5, 1, "with milder weights, "))
        assert isinstance(mild.objective, Squares)
        excess = sum(e @ e for e in mild.objective.errors(candidate)) - mild.best.loss
        if excess > _BEYOND_CHANCE * mild.objective.chance_gain(mild.best.candidate)[1]:
            return mild
    return found


def _search(record: Record, plan: Plan, floor: float, progress: Progress) -> Found:
    progress.report(0, "best linear approximation")
    larger = record.pilot(ORDER_ROWS)
    linear = plan.approximation(larger, floor, progress.silent())
    progress.report(0.1, "splitting the poles and zeros")
    for rows in _SPLIT_ROWS:  # a plain bend needs few rows to tell the splits apart
        small = Squares(record.pilot(rows), progress, linear.weights)
        splits = plan.splits(small, linear.block)
        top = splits[0]
        straight = fitted_curve(small, top.candidate.first, top.candidate.second, STRAIGHT)
        bend = top.rows * (straight.loss / (top.loss + 1e-300) - 1)
        if bend > _PLAIN_BEND or small.record is record:
            break
    # With no sign of a bend, all splits are one model.
    leader = race(small, plan.starts(splits if bend > _FAINT_BEND else splits[:1]), _HEATS)
    for number in range(_ROUNDS):
        progress.report(0.2 + 0.2 * number, "choosing the orders and the nonlinearity")
        best, squares = _settled(small.on(larger), leader.candidate, plan, floor)
        # Refined roots are far more accurate than the approximation's, so split them again.
        small, blocks = squares.on(small.record), (best.candidate.first, best.candidate.second)
        splits = plan.splits(small, *blocks)
        own = fitted_curve(small, *blocks, plan.forms.first(small.record.rows))
        rivals = [split for split in splits[:5] if abs(split.loss - own.loss) > 1e-6 * own.loss]
        if best.candidate.curve.is_straight or not rivals:
            break
        leader = race(small, plan.starts(rivals), _SHORT_HEATS)
        if leader.bic > small.refine(own.candidate, 10).bic - _CLEAR_LEAD:
            break
    if plan.split:
        picked = squares.refine(plan.starts([pick(splits, plan.split)])[0], plan.max_iterations)
        best = best_form(squares, picked, plan.forms)
    progress.report(0.8, "refining on all the data")
    squares = reweighted(squares.on(record), best.candidate, floor)
    if record is not larger:
        best = best_form(squares, squares.refine(best.candidate, 10), plan.forms)
    best = squares.refine(best.candidate, plan.max_iterations, FINAL)
    return Found(best, squares, splits, plan.whole(linear.block))


def pick(splits: list[Scored], rank: int) -> Scored:
    if rank > len(splits):
        raise FreerunError(f"split = {rank}, but these data have only {len(splits)} split(s).")
    return splits[rank - 1]


def for_free_run(found: Found, max_iterations: int) -> Found:
    """The unweighted fit instead, if the weighted one runs free worse than noise can explain."""
    assert isinstance(found.objective, Squares)
    if len(found.objective.weights) == 1:
        return found
    plain, candidate = replace(found.objective, weights=ONE), found.best.candidate
    gain, chance = plain.chance_gain(candidate)
    if gain <= _BEYOND_CHANCE * chance:
        return found
    return replace(found, best=plain.refine(candidate, max_iterations, FINAL), objective=plain)


def _settled(
    squares: Squares, start: Candidate, plan: Plan, floor: float
) -> tuple[Scored, Squares]:
    """The form and the orders are chosen in turn: each choice makes the other clearer."""
    for _ in range(_ROUNDS):
        squares = reweighted(squares, start, floor)
        formed = best_form(squares, squares.refine(start, 10), plan.forms)
        best = best_orders(squares, formed, plan.limits)
        if best is formed:
            break
        start = best.candidate
    return best, squares
