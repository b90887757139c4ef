"""The search for the orders and delays of an ARX model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from freerun.core import Array, FreerunError, Progress, Value
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.data.lineup import Lineup
from freerun.methods.polynomial import ARX
from freerun.methods.survey import survey
from freerun.search.bank import Bank, Rows
from freerun.search.contest import Contest
from freerun.search.grid import USUAL_ORDER, Grid, inclusive
from freerun.search.options import Measure, OrderOptions

_EARLIER, _LATER = 5, 4  # delays that are tried on each side of the estimate
_POOR_RUN = 0.4  # of the output's spread


class Orders(Value):
    """The structures that a search tried. Errors are in per cent of the outputs' spreads."""

    kind = "orders"

    options: OrderOptions
    structures: Array  # a row each: na, then nb for each input, then nk for each input
    sizes: Array  # the number of coefficients
    prediction_errors: Array
    errors: Array  # by `measure`; NaN for a structure that others of its size had beaten
    measure: Measure
    reason: str  # why not the free run; empty where it is, or where the user chose
    basis: str  # on which rows the errors were taken
    best_index: int
    recommended_index: int

    @property
    def recommended(self) -> ARX:
        """The smallest structure that is within the noise of the best."""
        return self.method(self.recommended_index)

    @property
    def best(self) -> ARX:
        return self.method(self.best_index)

    @property
    def frontier(self) -> list[int]:
        """The index of the best structure of each size, from the smallest."""
        order = np.lexsort((self.errors, self.sizes))
        return [int(i) for i in order[np.unique(self.sizes[order], return_index=True)[1]]]

    def method(self, index: int) -> ARX:
        na, *rest = map(int, self.structures[index])
        sides = {"nb": rest[: len(rest) // 2], "nk": rest[len(rest) // 2 :]} if rest else {}
        orders: dict[str, Any] = {
            name: each[0] if len(set(each)) == 1 else tuple(each) for name, each in sides.items()
        }
        return ARX(na=na, coupled=self.options.coupled, **orders)

    def label(self, index: int) -> str:
        return self.method(index).label_for(has_inputs=self.structures.shape[1] > 1)

    @property
    def summary(self) -> str:
        index, best = self.recommended_index, self.best_index
        verdict = "which has the lowest error"
        if index != best:
            verdict = (
                f"the smallest within the noise of the best ({self.label(best)}, "
                f"{self.errors[best]:.3g} %)"
            )
        return (
            f"Recommended: {self.label(index)} ({self.errors[index]:.3g} %), {verdict}. "
            f"{len(self.sizes):,} structures were {self.basis}. {self.reason}"
        ).strip()

    def __str__(self) -> str:
        return self.summary


def search_orders(
    data: Dataset | Sequence[Dataset], progress: Progress | None = None, **options: Any
) -> Orders:
    """Fit ARX structures to the first two thirds of each experiment, and judge them on the rest.

    Give it estimation data only. `na`, `nb` and `nk` are each one number or (lowest, highest).
    """
    return run_search(OrderOptions(**options), Dataset.combine(data), progress or Progress())


def run_search(options: OrderOptions, data: Dataset, progress: Progress) -> Orders:
    moving = (survey(data).spread[: len(data.inputs)] > 0).tolist()
    delays = _delays(options, data, progress.part(0, 0.2))
    progress.report(0.2, "forming the regressions")
    grid, rows = _plan(options, data, delays, moving)
    bank = Bank(rows, grid.na[-1], grid.lags, options.coupled, progress)
    reason = "" if options.measure != "auto" else _against_free_run(data, grid)
    progress.report(0.4, "scoring the structures")
    free = options.measure != "prediction" and not reason
    contest = Contest(bank, grid.in_step(), free, held_out=not rows.reason)
    if free and options.measure == "auto" and _drifts(contest):
        reason = "the plant seems to integrate or be unstable, so a free run drifts"
        contest = Contest(bank, grid.in_step(), free=False, held_out=not rows.reason)
    rounds = 2 * len(moving) + 2 if len(moving) > 1 else 0
    for done in range(rounds):
        progress.report(0.6 + 0.4 * done / rounds, "varying each input")
        centres = contest.structures[[contest.recommended, contest.best]].tolist()
        if not contest.enter(np.concatenate([grid.around(centre) for centre in centres])):
            break
    basis = "fitted to two thirds of the estimation data and judged on the rest"
    if rows.reason:
        basis = f"judged on the rows that they were fitted to, since {rows.reason}"
    return Orders(
        options=options,
        structures=contest.structures.astype(float),
        sizes=bank.sizes(contest.structures).astype(float),
        prediction_errors=100 * contest.predicted,
        errors=100 * (contest.errors if contest.free else contest.predicted),
        measure="free-run" if contest.free else "prediction",
        reason=reason and f"Ranked by prediction: {reason}.",
        basis=basis,
        best_index=contest.best,
        recommended_index=contest.recommended,
    )


def _delays(options: OrderOptions, data: Dataset, progress: Progress) -> list[range]:
    if options.nk:
        return [inclusive(options.nk)] * len(data.inputs)
    # No delay of 0 is tried unless it was seen: under feedback it would fit the controller.
    return [
        inclusive((max(delay - _EARLIER, min(delay, 1)), delay + _LATER))
        for delay in find_delays(data, progress=progress).per_input
    ]


def _plan(
    options: OrderOptions, data: Dataset, delays: list[range], moving: list[bool]
) -> tuple[Grid, Rows]:
    """Ranges that were left open shrink to what the data can bear."""
    outputs = len(data.outputs)
    grids = [Grid.of(options, delays, moving, top) for top in range(USUAL_ORDER, 0, -1)]
    grids[-1].refuse_excess(outputs)
    if not grids[0].na[-1] and not any(nb[-1] for nb in grids[0].nb):
        raise FreerunError("With na = 0 and no input to use, there is nothing to search. Raise na.")
    reach = max(grids[0].reach, grids[0].na[-1])
    rows = Rows(data, Lineup.of(data, min(reach, max(data.lengths) + USUAL_ORDER) + 1))
    grid = next((grid for grid in grids if grid.suits(rows, outputs, generously=True)), grids[-1])
    grid.refuse_excess(outputs)
    if not grid.suits(rows, outputs, generously=False):
        raise FreerunError(
            "Too few unbroken samples are left to compare these orders. "
            "Lower the orders or the delay, or use a longer range."
        )
    return grid, rows


def _against_free_run(data: Dataset, grid: Grid) -> str:
    if not any(nb[-1] for nb in grid.nb):
        return "with no moving input, nothing drives a free run"
    delayed = all(nk[0] for nk in grid.nk)
    if check_feedback(data, unbroken_stretches(data, data.u), delayed):
        return "under feedback, the free run favours biased models"
    return ""


def _drifts(contest: Contest) -> bool:
    """No model runs well, and the best predictor does not settle within the held-out rows."""
    if contest.errors[contest.best] < _POOR_RUN:
        return False
    bank, predictor = contest.bank, contest.structures[[contest.predicted.argmin()]]
    return bank.largest_pole(bank.solve(predictor)[0]) > 1 - 5 / bank.judged_rows
