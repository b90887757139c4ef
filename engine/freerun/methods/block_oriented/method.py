from dataclasses import replace
from typing import Any

import numpy as np

from freerun.core import Progress, Value
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays
from freerun.methods.base import Criteria, Fit
from freerun.methods.block_oriented.approximation import slowest_seen
from freerun.methods.block_oriented.assembly import Assembly
from freerun.methods.block_oriented.candidate import Block, Candidate
from freerun.methods.block_oriented.details import (
    BlockSplit,
    InnerDensity,
    NoiseVerdict,
    RankedSplits,
    Stages,
)
from freerun.methods.block_oriented.evidence import signs_of
from freerun.methods.block_oriented.findings import diagnose, diagnose_noise
from freerun.methods.block_oriented.likelihood import Likelihood
from freerun.methods.block_oriented.options import BlockOptions
from freerun.methods.block_oriented.plan import Plan
from freerun.methods.block_oriented.process_noise import (
    NoisyFit,
    expected_errors,
    maximum_likelihood,
)
from freerun.methods.block_oriented.record import Record, Scaling, rest_levels
from freerun.methods.block_oriented.search import ORDER_ROWS, Found, for_free_run, least_squares
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE
from freerun.numerics.threads import one_thread

_WORTH_TRYING = 0.01  # the chance of the signs, were there no process noise
_SPLITS_KEPT, _BINS = 12, 40


class WienerHammerstein(BlockOptions):
    """x = G1(q) u + w, y = G2(q) f(x) + e: a static nonlinearity between two linear blocks.

    For one input and one output. order_in = 0 is a Hammerstein model, and order_out = 0 a Wiener
    model. The data choose whatever is left unset. Drive the plant over its whole range, with noise
    or a multisine if you can. After Giordano and Sjöberg, with a filter for the likelihood.
    """

    kind = "wiener-hammerstein"
    title = "Wiener-Hammerstein"

    @property
    def label(self) -> str:
        orders = [
            "known" if known else "auto" if order is None else str(order)
            for known, order in zip(self.known_blocks, (self.order_in, self.order_out), strict=True)
        ]
        match orders:
            case ["0", order] if order != "0":
                name = f"Hammerstein {order}"
            case [order, "0"] if order != "0":
                name = f"Wiener {order}"
            case _:
                name = f"WH {'/'.join(orders)}".removesuffix(" auto/auto")
        return name + " ML" * bool(self.process_noise) + f", split {self.split}" * bool(self.split)

    @property
    def equation(self) -> str:
        inner = (
            "G1(q) " * (self.order_in != 0) + "u(t)" + " + w(t)" * (self.process_noise is not False)
        )
        return f"y(t) = {'G2(q) ' * (self.order_out != 0)}f({inner}) + e(t)"

    @one_thread()
    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        scaling = Scaling.of(data)
        progress.report(0, "looking at the data")
        plan = self._plan(data, scaling, progress)
        rough = Record.of(data, scaling, plan.delay, 0.0).pilot(ORDER_ROWS)
        record = Record.of(
            data, scaling, plan.delay, slowest_seen(rough, plan.delay, progress.silent())
        )
        share = 1.0 if self.process_noise is False else 0.4
        weighted = least_squares(record, plan, progress.part(0, share))
        squares = weighted.objective
        assert isinstance(squares, Squares)
        signs, noisy = signs_of(squares.on(record.pilot(ORDER_ROWS)), weighted.best.candidate), None
        if self.process_noise or (self.process_noise is None and signs.suggest(_WORTH_TRYING)):
            noisy = maximum_likelihood(
                weighted, plan, signs, bool(self.process_noise), progress.part(share, 1)
            )

        def assembled(candidate: Candidate, dither: float = 0.0) -> tuple[Assembly, float]:
            """And the mean square of its one-step errors."""
            plain = replace(squares, weights=ONE)
            errors = (expected_errors(plain, candidate) if len(candidate.noise) else plain).errors(
                candidate
            )
            (tail, left), size = (
                autoregression(errors),
                np.sqrt(np.mean(np.concatenate(errors) ** 2)),
            )
            assembly = Assembly(
                data, scaling, record, plan, candidate, np.array([size, 1, *tail]), dither
            )
            return assembly, float(left * (size * scaling.spread[1]) ** 2)

        found = (
            noisy.found if noisy and noisy.found else for_free_run(weighted, self.max_iterations)
        )
        candidate = found.best.candidate
        assembly, mean_square = assembled(candidate, noisy.dither if noisy else 0.0)
        covariance = assembly.covariance(found.objective.covariance(candidate))
        plain_model = assembled(weighted.best.candidate)[0].model if len(candidate.noise) else None
        stages = Stages(linear=assembly.linear(found.linear), least_squares=plain_model)
        resolved, entries = self._resolved(candidate), assembly.entries
        return Fit(
            model=assembly.model,
            method=resolved,
            label=resolved.label + f", split {self.split}" * bool(self.split),
            names=tuple(entry.name for entry in entries),
            arrays=tuple(entry.array for entry in entries),
            places=tuple(entry.index[0] for entry in entries),
            values=assembly.values(assembly.model),
            covariance=covariance,
            criteria=_criteria(found, mean_square, scaling),
            diagnostics=(
                *diagnose(data, found, covariance is not None, plan.forms.size != 2),
                *diagnose_noise(signs, noisy, self.process_noise),
            ),
            details=(stages, *self._details(found, assembly, noisy)),
            rest_levels=rest_levels(data),
        )

    def _plan(self, data: Dataset, scaling: Scaling, progress: Progress) -> Plan:
        given = self.delay is not None or all(self.known_blocks)
        seen = 0 if given else int(find_delays(data, progress=progress.silent()).samples[0, 0])
        limits, noise = self.limits(seen), self.measurement_noise
        first, second = (known and replace(known, delay=0) for known in self.known_blocks)
        return Plan(
            limits=limits,
            forms=self.forms,
            known=(first, second),
            delay=max(seen, limits.delays[0]),
            split=self.split,
            measurement_noise=None if noise is None else noise / scaling.spread[1],
            max_iterations=self.max_iterations,
        )

    def _resolved(self, candidate: Candidate) -> "WienerHammerstein":
        curve, noisy = candidate.curve, bool(len(candidate.noise))
        is_polynomial = curve.shape == "polynomial"
        chosen: dict[str, Any] = {
            "nonlinearity": curve.shape,
            "degree": len(curve.c) - 1 if is_polynomial else None,
            "knots": None if is_polynomial else len(curve.c),
            "delay": candidate.first.delay,
            "process_noise": noisy,
            "noise_order": len(candidate.noise) - 2 if noisy else None,
            "measurement_noise": self.measurement_noise if noisy else None,
            "split": None,  # a rank means nothing among the splits of other orders
        }
        for side, block in (("in", candidate.first), ("out", candidate.second)):
            if not block.known:
                chosen |= {f"order_{side}": len(block.f) - 1, f"zeros_{side}": len(block.b) - 1}
        return self.replace(**chosen)

    def _details(self, found: Found, assembly: Assembly, noisy: NoisyFit | None) -> list[Value]:
        counts, edges = np.histogram(assembly.inner(), _BINS)
        details: list[Value] = [InnerDensity(edges=edges, counts=counts)]
        if len(found.splits) > 1 and not found.best.candidate.curve.is_straight:
            least = found.splits[0].loss + 1e-300
            splits = [
                _split(s.candidate.first, s.candidate.second, (s.loss / least) ** 0.5)
                for s in found.splits[:_SPLITS_KEPT]
            ]
            # A poor split leaves errors that would pass for process noise, so that stays decided.
            has_noise = bool(len(found.best.candidate.noise))
            unused = {} if has_noise else {"noise_order": None, "measurement_noise": None}
            method = self.replace(split=None, process_noise=has_noise, **unused)
            details.append(
                RankedSplits(splits=tuple(splits), tried=len(found.splits), method=method)
            )
        if noisy:
            details.append(NoiseVerdict(process=noisy.verdict.process, other=noisy.verdict.other))
        return details


def _criteria(found: Found, mean_square: float, scaling: Scaling) -> Criteria:
    """With AIC and BIC from the likelihood, where that was maximised."""
    rows, counts = [found.best.rows], [found.best.parameters]
    criteria = Criteria.of([mean_square], rows, counts)
    if not isinstance(found.objective, Likelihood):
        return criteria
    exact = Criteria.of([found.best.loss / rows[0] * scaling.spread[1] ** 2], rows, counts)
    return criteria.replace(aic=exact.aic, bic=exact.bic)


def _split(first: Block, second: Block, error: float) -> BlockSplit:
    return BlockSplit(b_in=first.b, f_in=first.f, b_out=second.b, f_out=second.f, error=error)
