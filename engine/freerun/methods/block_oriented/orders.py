"""The choice of the blocks' orders and of the nonlinearity's form, one change at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import SIDES, Block, Candidate, Scored
from freerun.methods.block_oriented.curves import Forms, normalised, reshaped
from freerun.methods.block_oriented.objective import Objective
from freerun.numerics.filters import stabilised

_PAIR_PLACES = (0.0, 0.7, 0.95)
_MATTERS = 0.002  # of the loss; a long record makes any trifle significant
_TRIED_A_CHANGE, _ITERATIONS = 2, 12
_REDUCTION_ROWS, _PAST = 3000, 16


@dataclass(frozen=True)
class Limits:
    """The counts that the options allow, for each block."""

    poles: tuple[range, range]
    zeros: tuple[range, range]
    delays: range
    noise_orders: range

    def allow(self, candidate: Candidate) -> bool:
        blocks = zip((candidate.first, candidate.second), self.poles, self.zeros, strict=True)
        fits_noise = not len(candidate.noise) or len(candidate.noise) - 2 in self.noise_orders
        return (
            fits_noise
            and candidate.first.delay in self.delays
            and all(
                len(block.f) - 1 in poles and len(block.b) - 1 in zeros
                for block, poles, zeros in blocks
            )
        )


def is_better(new: Scored, old: Scored) -> bool:
    more = new.parameters - old.parameters
    return new.bic < old.bic - 1 and (more <= 0 or new.loss < (1 - _MATTERS) * old.loss)


def padded(candidate: Candidate, limits: Limits) -> Candidate:
    """The same model, written with as many poles and zeros as the options ask for."""
    for side, poles, zeros in zip(SIDES, limits.poles, limits.zeros, strict=True):
        block = getattr(candidate, side)
        if block.known:
            continue
        while len(block.f) <= poles[0] and len(block.b) <= zeros[-1]:
            block = _with_pair(block, 0.6 / len(block.f))
        b, f = (
            np.pad(p, (0, max(n[0] + 1 - len(p), 0)))
            for p, n in ((block.b, zeros), (block.f, poles))
        )
        candidate = replace(candidate, **{side: replace(block, b=b, f=f)})
    return candidate


def best_orders(objective: Objective, best: Scored, limits: Limits, changes: int = 20) -> Scored:
    """Add or drop a pole, a zero, both, or a sample of delay, for as long as BIC falls."""
    for _ in range(changes):
        changed = filter(limits.allow, _neighbours(best.candidate, objective, limits))
        hopes = sorted(map(objective.promise, changed), key=lambda hope: hope.bic)
        for hope in [hope for hope in hopes if is_better(hope, best)][:_TRIED_A_CHANGE]:
            if is_better(tried := objective.refine(hope.candidate, _ITERATIONS), best):
                best = tried
                break
        else:
            break
    return best


def best_form(objective: Objective, best: Scored, forms: Forms) -> Scored:
    """The form with the lowest BIC. Each shape grows until two larger sizes promise no more."""
    start = normalised(best.candidate, objective.record)
    x, hopes = objective.values(start), []
    for family in forms.families(x[: objective.record.rows]):
        tried: list[Scored] = []
        for form in family:
            curve = reshaped(start.curve.function, x, form)
            tried.append(objective.promise(replace(start, curve=curve)))
            if len(tried) - np.argmin([hope.bic for hope in tried]) > 2 and form[1] > 6:
                break
        hopes += tried
    hopes.sort(key=lambda hope: hope.bic)
    # A promise is unreliable where corners must move, so they always get their turn.
    cornered = [hope for hope in hopes[2:] if len(hope.candidate.curve.free_knots)][:1]
    found = [objective.refine(hope.candidate, _ITERATIONS) for hope in hopes[:2] + cornered]
    return min(found + [best] * forms.allow(start.curve, x), key=lambda scored: scored.bic)


def _neighbours(candidate: Candidate, objective: Objective, limits: Limits) -> Iterator[Candidate]:
    first, second = candidate.first, candidate.second
    if len(candidate.noise):
        yield replace(candidate, noise=np.append(candidate.noise, 0))
        yield replace(candidate, noise=candidate.noise[:-1])
    u = max((piece.u for piece in objective.record.pieces), key=len)[-_REDUCTION_ROWS:]
    sides = zip(SIDES, (first, second), (second, first), limits.poles, strict=True)
    for side, block, other, poles in sides:
        if block.known:
            continue
        signal = replace(other, delay=0)(u, objective.emphasis(candidate))
        smaller = _smaller(replace(block, delay=0), signal, poles[0])
        for changed, later in (*_larger(block), *smaller):
            both = {"first": first, "second": second, side: changed}
            both["first"] = replace(both["first"], delay=first.delay + later)
            yield replace(candidate, first=both["first"], second=both["second"])


def _larger(block: Block) -> Iterator[tuple[Block, int]]:
    """Each with the change of the delay that goes with it."""
    yield replace(block, b=np.append(block.b, 0)), 0
    yield replace(block, b=np.append(0, block.b)), -1
    yield replace(block, f=np.append(block.f, 0)), 0
    for place in _PAIR_PLACES:
        yield _with_pair(block, place), 0


def _with_pair(block: Block, place: float) -> Block:
    """A pole and a zero just apart, since an exact pair could not tell which way to part."""
    zero, pole = np.array([1, -place]), np.array([1, -place - 1e-3 * (1 - place)])
    return replace(block, b=np.convolve(block.b, zero), f=np.convolve(block.f, pole))


def _smaller(block: Block, signal: Floats, fewest_poles: int) -> Iterator[tuple[Block, int]]:
    zeros, poles = len(block.b) - 1, len(block.f) - 1
    for fewer_zeros, fewer_poles, later in ((1, 0, 0), (1, 0, 1), (0, 1, 0), (1, 1, 0), (2, 2, 0)):
        if zeros >= fewer_zeros and poles - fewer_poles >= fewest_poles:
            yield _reduced(block, signal, zeros - fewer_zeros, poles - fewer_poles, later), later


def _reduced(block: Block, signal: Floats, zeros: int, poles: int, delay: int) -> Block:
    """The smaller block that responds most alike to a signal, by Steiglitz and McBride's steps."""
    response, f, b = block(signal), block.f, block.b
    for _ in range(3):
        x, y = (Block(np.ones(1), f)(np.append(np.zeros(_PAST), s)) for s in (signal, response))
        columns = [x[_PAST - lag : len(x) - lag] for lag in range(delay, delay + zeros + 1)]
        columns += [-y[_PAST - lag : len(y) - lag] for lag in range(1, poles + 1)]
        solution = np.asarray(np.linalg.lstsq(np.array(columns).T, y[_PAST:])[0], float)
        b, f = solution[: zeros + 1], np.append(1.0, stabilised(solution[zeros + 1 :]))
    return Block(b, f)
