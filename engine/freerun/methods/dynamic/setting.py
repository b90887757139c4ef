"""What is settled about the data before any search: stretches, starts, centres and scales."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.data.opening import is_step_test, opening_level, opens_steady
from freerun.methods.dynamic.options import DynamicOptions
from freerun.methods.survey import Survey, survey


@dataclass(frozen=True)
class Demands:
    """What a method asks of the inputs."""

    coefficients: list[int]  # that each input must determine; 0 where it is left out
    has_poles: bool
    delayed: bool  # no input acts within its own sample


@dataclass(frozen=True)
class Stretch:
    """Rows with no gap in the inputs, in physical units."""

    signals: list[Floats]
    complete: bool  # no output is missing
    rest: Floats | None = None  # each signal's level before the stretch, if it starts at rest

    def head(self, rows: int) -> Self:
        return replace(self, signals=[signal[:rows] for signal in self.signals])

    def __len__(self) -> int:
        return len(self.signals[0])


@dataclass(frozen=True)
class Frame:
    """The centre and the spread by which each signal is scaled."""

    centre: Floats
    spread: Floats
    has_constant: bool


@dataclass(frozen=True)
class Setting:
    """Channels are numbered as in the survey: the inputs, then the outputs."""

    data: Dataset
    seen: Survey
    rows: list[slice]  # of each stretch
    rests: list[Floats | None]  # each channel's level before each stretch that starts at rest
    knows_gain: bool
    doubts_rest: bool  # a start at rest is our guess, not the user's word
    input_offset: Floats | None  # where the user wants the operating point
    fixed_point: Floats | None  # each channel's operating point, if that is not estimated

    @classmethod
    def of(cls, method: DynamicOptions, data: Dataset, demands: Demands) -> Self:
        seen, inputs = survey(data), len(data.inputs)
        rows = data.rows if seen.complete else unbroken_stretches(data, data.u)
        if not rows:
            raise FreerunError("No sample has all of its inputs. Leave out the one with the gaps.")
        before, wanted = (method.levels(name, inputs) for name in ("input_before", "input_offset"))
        outputs, fixed = method.levels("output_offset", len(data.outputs)), None
        if outputs is not None or not method.offset:
            fixed = np.zeros(len(seen.mean))
            fixed[:inputs] = 0 if wanted is None else wanted
            fixed[inputs:] = 0 if outputs is None else outputs
        return cls(
            data=data,
            seen=seen,
            rows=rows,
            rests=[_rest(data, seen, r, _rest_level(method, data, r, before)) for r in rows],
            knows_gain=_knows_gain(data, seen, demands, before if before is not None else fixed),
            doubts_rest=before is None,
            input_offset=wanted,
            fixed_point=fixed,
        )

    @property
    def may_rest_by_chance(self) -> bool:
        """Short pieces of a busy input look like step tests, but not all of them open steady."""
        data, rested = self.data, sum(rest is not None for rest in self.rests)
        if not rested or not self.doubts_rest:
            return False
        return rested < len(data.rows) or not all(is_step_test(data.u[r]) for r in data.rows)

    def without_rest(self) -> Self:
        return replace(self, rests=[None] * len(self.rests))

    @property
    def centre(self) -> Floats:
        candidates = (self.fixed_point, *self.rests, self.seen.mean)
        return next(centre for centre in candidates if centre is not None)

    def frame(self, channels: list[int]) -> Frame:
        seen = self.seen
        spread = np.where(seen.spread > 0, seen.spread, np.abs(seen.mean - self.centre))
        spread[spread == 0] = 1
        return Frame(self.centre[channels], spread[channels], self.fixed_point is None)

    def stretches(self, channels: list[int]) -> list[Stretch]:
        signals = [*self.data.u.T, *self.data.y.T]
        return [
            Stretch(
                [signals[channel][rows] for channel in channels],
                self.seen.complete,
                None if rest is None else rest[channels],
            )
            for rows, rest in zip(self.rows, self.rests, strict=True)
        ]


def _knows_gain(data: Dataset, seen: Survey, demands: Demands, before: Floats | None) -> bool:
    """False for a step test recorded from just after the step. Other idle inputs are refused."""
    count, used = len(data.inputs), np.array(demands.coefficients) > 0
    idle = used & (seen.spread[:count] == 0)
    if before is not None:
        idle &= seen.mean[:count] == before[:count]
    if not idle.any():
        return True
    if (idle == used).all() and demands.has_poles and before is None and _shows_transient(data):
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
    method: DynamicOptions, data: Dataset, rows: slice, before: Floats | None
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
    known = method.levels("input_offset", u.shape[1])
    return known if known is not None else u[0] * method.offset


def _rest(data: Dataset, seen: Survey, rows: slice, level: Floats | None) -> Floats | None:
    """Each channel's level before a start at rest. An output's is its first known value."""
    if level is None:
        return None
    y = data.y[rows]
    first = y[np.isfinite(y).argmax(axis=0), np.arange(y.shape[1])]
    return np.append(level, np.where(np.isfinite(first), first, seen.mean[len(level) :]))
