"""From the least-squares model to the one of maximum likelihood under process noise."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from freerun.core import Floats, Progress
from freerun.methods.block_oriented.approximation import COARSE, FINE, floor_matters
from freerun.methods.block_oriented.blurred import BlurredSquares
from freerun.methods.block_oriented.candidate import Block, Candidate, Scored
from freerun.methods.block_oriented.curves import STRAIGHT, Form, normalised, reshaped
from freerun.methods.block_oriented.evidence import SURE, Signs, output_noise_bics, response_of
from freerun.methods.block_oriented.likelihood import Likelihood
from freerun.methods.block_oriented.objective import FINAL
from freerun.methods.block_oriented.orders import best_form, best_orders
from freerun.methods.block_oriented.plan import Plan
from freerun.methods.block_oriented.record import Record
from freerun.methods.block_oriented.search import ORDER_ROWS, Found
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.filters import ONE, filtered

_RACE_ROWS, _FORM_ROWS = 6000, 100_000
_RIVAL_SPLITS, _CHANGES = 6, 6
_HEATS = ((12, 6), (3, 12), (2, 20))
_COLOURS = (0.0, 0.6, 0.9)  # w's correlation from one sample to the next
_MEASURED_SHARES = (0.0, 0.1, 0.4, 0.8)  # of the errors' standard deviation
_OTHER_LEVELS = (0.6, 1.5)
_FALSE_ALARMS, _ALLOWANCE = 1e-4, 1.3  # of the test of the mean output; some directions vary more
_TIE, _HOPELESS = 10, 40  # in BIC; the second before the orders and the form are chosen
_REPAIR_KNOTS = 19


@dataclass(frozen=True)
class Verdict:
    """BICs on a common part of the data, less that of Gaussian noise at the output."""

    process: float
    other: float  # the best output noise with heavy tails or a varying spread

    @property
    def for_process_noise(self) -> bool:
        return self.process < min(0, self.other + _TIE)

    @property
    def is_close(self) -> bool:
        return self.process < 0 and abs(self.process - self.other) < _TIE


@dataclass(frozen=True)
class NoisyFit:
    found: Found | None  # None where the verdict is against process noise and may decide
    verdict: Verdict
    dither: float = 0.0  # the deviation of the noise that was added to the output
    misfit: float = 0.0  # of the likelihood's expected output, beside the most that chance gives

    @property
    def repaired(self) -> bool:
        return self.misfit > 1


def maximum_likelihood(
    plain: Found, plan: Plan, signs: Signs, insist: bool, progress: Progress
) -> NoisyFit:
    """The likelihood's optimum, checked against least squares on the expected output.

    Like weights, the likelihood dwells on the bands where the noise is faint and a rig's flaws
    show. White noise added to the output masks them and biases nothing, since it is modelled.
    """
    squares = plain.objective
    assert isinstance(squares, Squares)
    size = float(np.concatenate(replace(squares, weights=ONE).errors(plain.best.candidate)).std())
    attempts: list[tuple[float, float, Likelihood, Scored, Verdict]] = []
    floors = (FINE, COARSE) if floor_matters(squares.weights, 2 * COARSE) else (FINE,)
    for number, floor in enumerate(floors):
        stage = progress.part(0.35 * number, 0.35 * number + 0.35, "process noise: ")
        likelihood, dither = _likelihood(squares, plan, floor * size, progress)
        best = _leader(likelihood, plain, plan, size, stage)
        verdict = _verdict(squares.on(likelihood.record.pilot(_RACE_ROWS)), plain.best, best)
        if insist or verdict.process < min(0, verdict.other + 0.1 * best.rows) + _HOPELESS:
            stage.report(0.4, "choosing the orders and the nonlinearity")
            best = _settled(likelihood, best, plan)
            verdict = _verdict(squares.on(likelihood.record.pilot(ORDER_ROWS)), plain.best, best)
        if insist or verdict.for_process_noise:
            misfit = _misfit(squares.on(squares.record.pilot(ORDER_ROWS)), best.candidate)
            attempts.append((misfit, dither, likelihood, best, verdict))
            if misfit <= 1:
                break
        elif not signs.suggest(SURE, by_shape=False):
            break
    if not attempts:
        return NoisyFit(None, verdict)
    _, dither, likelihood, best, verdict = min(attempts, key=lambda attempt: attempt[0])
    progress.report(0.7, "process noise: refining on all the data")
    if (most := likelihood.on(likelihood.record.pilot(_FORM_ROWS))).record.rows > best.rows:
        best = best_form(most, most.refine(best.candidate, 15, FINAL), plan.forms)
    best = likelihood.refine(best.candidate, plan.max_iterations, FINAL)
    found = replace(plain, best=best, objective=likelihood)
    fit = NoisyFit(found, verdict, dither, _misfit(squares, best.candidate))
    return replace(fit, found=_repaired(found, squares, plan)) if fit.repaired else fit


def expected_errors(squares: Squares, candidate: Candidate) -> BlurredSquares:
    return BlurredSquares(squares.record, squares.progress, squares.weights, candidate)


def _verdict(squares: Squares, plain: Scored, noisy: Scored) -> Verdict:
    gaussian, other = output_noise_bics(squares, plain)
    return Verdict(noisy.bic - gaussian, other - gaussian)


def _misfit(squares: Squares, candidate: Candidate) -> float:
    from scipy.special import chdtri

    blurred = expected_errors(squares, candidate)
    (gain, chance), count = blurred.chance_gain(candidate), blurred.freedom(candidate).shape[1]
    chance = max(chance, blurred.uneven_chance(candidate))
    return float(gain / (chance * _ALLOWANCE * chdtri(count, _FALSE_ALARMS) / count))


def _repaired(found: Found, squares: Squares, plan: Plan) -> Found:
    """The noise as found, and all else by least squares on the expected output."""
    anchor = normalised(found.best.candidate, squares.record)
    if plan.forms.shape is None:
        form: Form = ("spline", max(_REPAIR_KNOTS, len(anchor.curve.c)))
        anchor = replace(
            anchor, curve=reshaped(anchor.curve.function, found.objective.values(anchor), form)
        )
    noise = found.best.candidate.places["noise"]
    spread = found.objective.covariance(found.best.candidate)[noise, noise]
    blurred = replace(expected_errors(squares, anchor), noise_covariance=spread).tied_by_evidence()
    return replace(
        found, best=blurred.refine(anchor, plan.max_iterations, FINAL), objective=blurred
    )


def _likelihood(
    squares: Squares, plan: Plan, floor: float, progress: Progress
) -> tuple[Likelihood, float]:
    known = plan.measurement_noise
    least = max(floor, known or 0.0)
    dither = (least**2 - (known or 0.0) ** 2) ** 0.5
    record = _dithered(squares.record, dither)
    return Likelihood(record, progress, squares.weights, least, known is not None), dither


def _dithered(record: Record, deviation: float) -> Record:
    def noise(samples: int, seed: float) -> Floats:
        return np.random.default_rng(int(1e3 * abs(seed))).normal(size=samples)

    # Seeded by each piece's own input, so that the order of the experiments does not matter.
    pieces = [replace(p, y=p.y + deviation * noise(len(p.y), p.u.sum())) for p in record.pieces]
    return replace(record, pieces=pieces)


def _leader(
    likelihood: Likelihood, plain: Found, plan: Plan, size: float, progress: Progress
) -> Scored:
    progress.report(0, "trying splits and noise levels")
    small = likelihood.on(likelihood.record.pilot(_RACE_ROWS))
    own = plain.best.candidate
    # Least squares ranks the splits poorly here, so each way to share the poles gets its turn.
    by_poles = {_first_poles(split.candidate): split for split in reversed(plain.splits)}
    by_poles.pop(_first_poles(own), None)
    others = sorted(by_poles.values(), key=lambda split: split.loss)[:_RIVAL_SPLITS]
    rivals = [] if plan.split else plan.starts(others)
    shapes = [*_minimum_phase(own), *rivals]
    # The least-squares curve says nothing of where only the noise takes x, and may be wild there.
    if own.curve.is_straight:
        shapes = [_straightened(shape, small.record) for shape in shapes]
    else:
        shapes.append(_straightened(own, small.record))
    first = _with_noise(small, own, plan, size)
    starts = [first, *(_at_level(first, factor) for factor in _OTHER_LEVELS)]
    starts += [_with_noise(small, c, plan, size) for c in shapes]
    form = _first_form(plan, small.record.rows)
    for count, iterations in _HEATS:
        best, *rest = sorted(
            (small.refine(_laid_out(small, start, form), iterations) for start in starts[:count]),
            key=lambda scored: scored.bic,
        )
        starts = [scored.candidate for scored in (best, *rest)]
    return best


def _settled(likelihood: Likelihood, best: Scored, plan: Plan) -> Scored:
    part = likelihood.on(likelihood.record.pilot(ORDER_ROWS))
    start = _laid_out(part, best.candidate, _first_form(plan, best.rows))
    best = best_form(part, part.refine(start, 15), plan.forms)
    ordered = best_orders(part, best, plan.limits, _CHANGES)
    return best if ordered is best else best_form(part, ordered, plan.forms)


def _first_form(plan: Plan, rows: int) -> Form:
    """Noisy rows tell less, but a straight f could not show the noise at all."""
    return plan.forms.first(max(rows // 8, 180))


def _with_noise(likelihood: Likelihood, candidate: Candidate, plan: Plan, size: float) -> Candidate:
    """The likeliest of a few noises that each explain errors of this size."""
    candidate, orders = normalised(candidate, likelihood.record), plan.limits.noise_orders
    slope = np.mean(candidate.curve.function.slope(candidate.inner(likelihood.record)) ** 2)
    response, options = np.pad(response_of(candidate), (0, 60)), []
    shares = _MEASURED_SHARES[:1] if likelihood.knows_noise else _MEASURED_SHARES
    for colour, share in product(_COLOURS if orders[-1] else (0.0,), shares):
        measured = max(
            share * size, likelihood.least_noise * (1 if likelihood.knows_noise else 1.5)
        )
        passed = (
            slope * (1 - colour**2) * np.sum(filtered(ONE, np.array([1, -colour]), response) ** 2)
        )
        process = np.sqrt(max(size**2 - measured**2, 0.01 * size**2) / (passed + 1e-300))
        reflections = np.zeros(min(max(2 * bool(colour), 1, orders[0]), orders[-1]))
        reflections[:1] = -colour
        noise = np.append(np.log([min(process, 20), measured]), np.arctanh(reflections))
        options.append(replace(candidate, noise=noise))
    return min(options, key=likelihood.loss)


def _straightened(candidate: Candidate, record: Record) -> Candidate:
    curve = reshaped(candidate.curve.function, candidate.inner(record), STRAIGHT)
    return replace(candidate, curve=curve)


def _at_level(candidate: Candidate, factor: float) -> Candidate:
    return replace(
        candidate, noise=candidate.noise + np.log(factor) * np.eye(len(candidate.noise))[0]
    )


def _laid_out(likelihood: Likelihood, candidate: Candidate, form: Form) -> Candidate:
    """With knots over all the values that the noise gives x."""
    candidate = normalised(candidate, likelihood.record)
    return replace(
        candidate, curve=reshaped(candidate.curve.function, likelihood.values(candidate), form)
    )


def _minimum_phase(candidate: Candidate) -> list[Candidate]:
    """With the second block's outer zeros mirrored, so that each output tells most about its x."""
    second = candidate.second
    outer = np.abs(second.zeros) > 1.05
    if second.known or not outer.any():
        return []
    b = Block.of(np.where(outer, 1 / second.zeros.conj(), second.zeros), second.poles).b
    b = np.pad(b, (0, len(second.b) - len(b))) * np.linalg.norm(second.b) / np.linalg.norm(b)
    b *= np.sign(b.sum() * second.b.sum()) or 1
    return [replace(candidate, second=replace(second, b=b))]


def _first_poles(candidate: Candidate) -> tuple[float, ...]:
    return tuple(np.trim_zeros(candidate.first.f.round(5)).tolist())
