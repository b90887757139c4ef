"""Which candidates are tried, in what order, and by which measure they are judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.analysis.scores import blind_model
from freerun.core import FreerunError, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.methods.base import Method
from freerun.methods.block_oriented import WienerHammerstein
from freerun.methods.continuous import Process
from freerun.methods.kernel import Kernel
from freerun.methods.narx import NARX
from freerun.methods.polynomial import ARMAX, BJ, OE
from freerun.methods.state_space import StateSpace
from freerun.models.base import Linear, Model, slowest_time_constant
from freerun.search.auto.curvature import shows_curvature
from freerun.search.auto.searched import SearchedARX
from freerun.search.auto.tournament import BLIND, Measure, Tournament
from freerun.search.orders import Orders, search_orders

_DRIFTS = 75.0  # per cent; a free run that is this far off says nothing about a model
_FEW_PAIRS = 4  # up to which a transfer function for each pair is worth its time
_HIGHEST = 8


@dataclass(frozen=True)
class Plan:
    data: Dataset
    delays: tuple[int, ...]
    orders: Orders | None  # None where too few unbroken outputs are left for ARX
    measure: Measure

    @classmethod
    def of(cls, data: Dataset, progress: Progress) -> Self:
        delays = find_delays(data, progress=progress.part(0, 0.3)).per_input
        try:
            orders = search_orders(data, progress.part(0.3, 0.8))
        except FreerunError:
            orders = None
        measure = Measure()
        if not data.inputs:
            measure = Measure(1, "with no input, nothing drives a free run")
        elif check_feedback(data, unbroken_stretches(data, data.u), min(delays) > 0):
            measure = Measure(1, "under feedback, the free run favours biased models")
        elif orders and orders.measure == "prediction":
            free = search_orders(data, progress.part(0.8, 1), measure="free-run")
            if free.errors[free.best_index] > _DRIFTS:
                reason = "the plant seems to integrate or be unstable, so a free run drifts"
                measure = Measure(blind_model(data, progress)[1], reason)
            else:
                orders = free
        return cls(data, delays, orders, measure)

    def linear(self, so_far: Tournament) -> Iterator[Method]:
        """The cheapest first. What has been found sets the orders of what follows."""
        if self.orders:
            yield SearchedARX(measure=self.orders.measure, simplest=True)
            yield SearchedARX(measure=self.orders.measure, simplest=False)
        yield BLIND
        predicts, nk = self.measure.horizon is not None, self.delays or 1
        pairs = len(self.data.inputs) * len(self.data.outputs)
        if pairs:
            yield (
                Process(focus="prediction" if predicts else "auto")
                if pairs <= _FEW_PAIRS
                else OE(nb=1, nf=1, nk=nk)
            )
        yield (free := StateSpace(focus="prediction" if predicts else "auto"))
        found = next((each.fit.method for each in so_far.entrants if each.method == free), None)
        order = found.order or 2 if isinstance(found, StateSpace) else 2
        # With several outputs, each sees only some of the states.
        order = min(-(-order // len(self.data.outputs)), _HIGHEST)
        for n in sorted({max(order - 1, 1), order, order + 1, 2}):
            yield ARMAX(na=n, nb=n, nc=min(n, 3), nk=nk)
            if 0 < pairs <= _FEW_PAIRS or (pairs and n <= 2):
                yield BJ(nb=n, nf=n, nc=2, nd=2, nk=nk) if predicts else OE(nb=n, nf=n, nk=nk)

    def nonlinear(self, so_far: Tournament) -> Iterator[Method]:
        """Only where a linear model leaves a pattern that they could explain."""
        linear = so_far.simplest(linear=True)
        if (
            linear
            and self.data.inputs
            and np.isfinite(linear.error)
            and shows_curvature(linear.validation)
        ):
            if self.orders is None or _has_no_memory(linear.fit.model):
                yield Kernel()
            yield NARX()
            if len(self.data.inputs) == len(self.data.outputs) == 1:
                # Held-out errors judge the mean output, which least squares fits in any case.
                yield WienerHammerstein(process_noise=False)


def _has_no_memory(model: Model) -> bool:
    """Each input acts in one sample, or in none."""
    if not isinstance(model, Linear) or slowest_time_constant(model.poles()) > 2:
        return False
    pairs = np.ndindex(len(model.outputs), len(model.inputs))
    energy = model.impulse_response(max(model.delay(*pair) for pair in pairs) + 20) ** 2
    return bool(energy.max(axis=0).sum() >= 0.9 * energy.sum())
