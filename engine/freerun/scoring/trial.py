"""A range of data, with the rule by which every model starts its run on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeVar

import numpy as np

from freerun.core import Floats, FreerunError, Mask, Value
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.models.base import Model, Predicting
from freerun.models.disturbed import Disturbed
from freerun.models.forecast import Forecasting
from freerun.numerics.regressors import runs_of

Start = Literal["auto", "warm-up", "rest", "quiet"]
WARM_UP = 50
_QUIET_SHARE, _QUIET_SAMPLES = 0.15, 3
Level = tuple[float, ...] | None
Row = TypeVar("Row", np.float64, np.bool_)


class Lead(Value):
    """How one experiment of a trial begins."""

    kind = "lead"

    hidden: int = 0  # estimation rows that only carry the state in; not part of the result
    known: int = 0  # rows whose outputs may set the state; under the warm-up, the warm-up does
    rest_level: Level = None  # the input level of a start at rest, which needs no outputs


@dataclass(frozen=True)
class _Piece:
    rows: slice
    known: int
    unscored: int
    rest_at: Level


class Trial(Value):
    kind = "trial"

    data: Dataset  # hidden rows included
    leads: tuple[Lead, ...]
    start: Start
    warm_up: int

    @classmethod
    def of(
        cls,
        data: Dataset,
        leads: tuple[Lead, ...] | None = None,
        start: Start = "auto",
        warm_up: int | None = None,
    ) -> Self:
        if data.sample_time is None:
            start, warm_up = "auto", 0
        if warm_up is None:
            longest = max((r.stop - r.start for r in unbroken_stretches(data, data.u)), default=0)
            warm_up = min(WARM_UP, longest // 5)
        if warm_up < 0:
            raise FreerunError("The warm-up cannot be negative.")
        leads = leads or (Lead(),) * len(data.lengths)
        return cls(data=data, leads=leads, start=start, warm_up=warm_up)

    @property
    def target(self) -> Dataset:
        """The data that results line up with."""
        runs = zip(self.data.experiments, self.leads, strict=True)
        return Dataset.combine([run[lead.hidden :] for run, lead in runs])

    @property
    def description(self) -> str:
        if self.data.sample_time is None:
            return "each row forecast from its own inputs"
        if self.start == "rest":
            return "started at rest at the operating point"
        if self.start == "quiet":
            return "started from zero state at the first quiet stretch of the output"
        ways = {
            "state carried on from the estimation range"
            if lead.hidden
            else "started at rest"
            if lead.rest_level is not None
            else "initial state estimated"
            if lead.known
            else f"state from a warm-up of {self.warm_up} samples, which are not scored"
            for lead in self.leads
        }
        return "; or ".join(sorted(ways))

    def simulate(self, model: Model) -> Floats:
        """The free run; NaN where the model does not run."""

        def run(u: Floats, y: Floats, piece: _Piece) -> Floats:
            return model.simulate(
                u, y[: piece.known] if piece.known else None, rest_at=piece.rest_at
            )

        return self._run(model, run)

    def predict(self, model: Model, horizon: int) -> Floats:
        if not isinstance(model, Predicting):
            raise FreerunError("This kind of model can run free but cannot predict.")
        predict = model.predict
        return self._run(
            model, lambda u, y, p: predict(u, y, horizon, warm_up=p.known, rest_at=p.rest_at)
        )

    def deviation(self, model: Disturbed) -> Floats:
        """The standard deviation of each output about the model's mean."""
        spread = model.output_deviation
        assert isinstance(model, Model)
        return self._run(model, lambda u, _y, piece: spread(u, rest_at=piece.rest_at))

    def scored(self, model: Model) -> Mask:
        """The rows of `target` that count."""
        scored = np.zeros(len(self.data), bool)
        for piece in self.pieces(model):
            scored[piece.rows][piece.unscored :] = True
            if isinstance(model, Forecasting):
                scored[piece.rows] &= model.answerable(self.data.u[piece.rows])
        return self._without_hidden(scored)

    def outside(self, model: Forecasting) -> Mask:
        """The forecasts for `target` that lie outside the model's data."""
        runs = [model.outside(self.data.u[rows]) for rows in self.data.rows]
        return self._without_hidden(np.concatenate(runs))

    def _run(self, model: Model, run: Callable[[Floats, Floats, _Piece], Floats]) -> Floats:
        result = np.full(self.data.y.shape, np.nan, order="F")
        for piece in self.pieces(model):
            with np.errstate(all="ignore"):
                outputs = run(self.data.u[piece.rows], self.data.y[piece.rows], piece)
            if not isinstance(model, Forecasting):
                outputs[np.isnan(outputs)] = np.inf  # an overflow, not a row that was left out
            result[piece.rows] = outputs
        return self._without_hidden(result)

    def _without_hidden(self, rows: np.typing.NDArray[Row]) -> np.typing.NDArray[Row]:
        shown = zip(self.data.rows, self.leads, strict=True)
        parts = [rows[span][lead.hidden :] for span, lead in shown]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def pieces(self, model: Model) -> Iterator[_Piece]:
        """A gap in the inputs ends a run, and the next one starts afresh."""
        for run, span, lead in zip(self.data.experiments, self.data.rows, self.leads, strict=True):
            stateless = isinstance(model, Forecasting)
            for rows in [slice(0, len(run))] if stateless else unbroken_stretches(run, run.u):
                first, length = rows.start, rows.stop - rows.start
                if rows.stop <= lead.hidden:
                    continue
                known = unscored = 0
                rest_at = lead.rest_level if first == 0 else None
                if self.start == "quiet":
                    first += _first_quiet_row(run.y[rows], model)
                elif self.start != "rest" and rest_at is None:
                    known = min(max(lead.known - first, self.warm_up), length)
                    unscored = known if first + known > lead.known else 0
                yield _Piece(
                    slice(span.start + first, span.start + rows.stop), known, unscored, rest_at
                )


def _first_quiet_row(y: Floats, model: Model) -> int:
    near = np.abs(y - model.output_offset) <= _QUIET_SHARE * np.nanstd(y, axis=0)
    quiet = runs_of(near.all(axis=1))
    long_enough = quiet[quiet[:, 1] - quiet[:, 0] >= _QUIET_SAMPLES]
    if not len(long_enough):
        raise FreerunError(
            "The output has no quiet stretch near the operating point. Start with a warm-up."
        )
    return int(long_enough[0, 0])
