"""Signals from loose variables: vectors, matrices and records, and the scalars that time them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from freerun.readers.grid.settings import stated_step
from freerun.readers.grid.timebase import is_counter, ticks
from freerun.readers.grid.units import names_time, split_label
from freerun.readers.job import Job, listed, warning
from freerun.readers.limits import MAX_COLUMNS
from freerun.readers.signals.signal import Signal, Values

Place = tuple[str, ...]
Step = tuple[float, str]
_FEWEST_RISING = 20  # samples needed to take uneven rising numbers for time


@dataclass(frozen=True)
class Variable:
    place: Place  # the names that lead to it, its own last
    array: Any  # with a shape and a dtype; it is read only when sliced
    unit: str = ""
    labels: Sequence[str] = ()  # of a matrix's channels

    @property
    def title(self) -> str:
        return "/".join(self.place)

    @property
    def sizes(self) -> list[int]:
        return [size for size in self.array.shape if size != 1]


def signals_of(variables: Sequence[Variable], job: Job) -> Iterator[Signal]:
    arrays = [x for x in variables if x.sizes and all(x.sizes)]
    steps = _stated_steps([x for x in variables if not x.sizes], arrays, job)
    timed = {x.sizes[0] for x in arrays if len(x.sizes) == 1 and names_time(x.place[-1])}
    namesakes = Counter(x.place[-1] for x in arrays)
    neighbours = Counter(x.place[:-1] for x in arrays)
    for done, variable in enumerate(arrays):
        job.report(0.5 * done / len(arrays))
        place, sizes = variable.place, variable.sizes
        if len(sizes) > 2 or (len(sizes) == 2 and min(sizes) > MAX_COLUMNS):
            job.leave_out(variable.title, "it is neither a vector nor a matrix of channels")
            continue
        # 'force/data' and 'speed/data' are two channels, not two runs.
        alone = namesakes[place[-1]] > 1 and neighbours[place[:-1]] == 1
        above = (place[:depth] for depth in range(len(place), -1, -1))
        step = next((steps[scope] for scope in above if scope in steps), None)
        whole = Signal(
            name=variable.title if alone else place[-1],
            values=np.empty(0),
            unit=variable.unit,
            group="/".join(place[:-1]),
            step=step,
        )
        yield from _channels(variable, whole, timed, job.rows)


def numbered(name: str, count: int) -> list[str]:
    """Names for the columns of a matrix."""
    return [f"{name} {n}" if name and count > 1 else name for n in range(1, count + 1)]


def _channels(
    variable: Variable, whole: Signal, timed: set[int], rows: int | None
) -> Iterator[Signal]:
    shape = variable.array.shape
    # Samples run along the axis that has a time vector, or else the longest.
    axis = max(range(len(shape)), key=lambda n: (shape[n] in timed, shape[n]))
    first_rows = tuple(slice(rows if n == axis else None) for n in range(len(shape)))
    array = np.moveaxis(variable.array[first_rows], axis, 0)
    whole = replace(whole, full_length=shape[axis])
    if array.dtype.names:
        for field in array.dtype.names:
            columns = array[field].reshape(len(array), -1).T
            for name, values in zip(numbered(field, len(columns)), columns, strict=True):
                yield _labelled(replace(whole, group=variable.title), name, values)
        return
    columns = array.reshape(len(array), -1).T
    names = numbered(whole.name, len(columns))
    if len(variable.labels) == len(columns):
        names = list(variable.labels)
    elif len(columns) > 1 and shape[axis] not in timed and _is_time(columns[0], axis > 0):
        time = replace(whole, name="time", values=columns[0], unit="", step=None)
        whole, columns = replace(whole, time=time), columns[1:]
        names = [whole.name] if len(columns) == 1 else names[1:]
    for name, values in zip(names, columns, strict=True):
        yield _labelled(whole, name, values)


def _labelled(whole: Signal, label: str, values: Values) -> Signal:
    channel = split_label(label)
    return replace(whole, name=channel.name, unit=channel.unit or whole.unit, values=values)


def _is_time(values: Values, is_row: bool) -> bool:
    """Simulink saves the uneven steps of its solver as the first row of a matrix."""
    if values.dtype.kind not in "iuf" or is_counter(values := values.astype(float)):
        return False
    solver = is_row and len(values) >= _FEWEST_RISING and values[0] == 0
    return ticks(values) or bool(solver and (values[1:] > values[:-1]).all())


def _stated_steps(
    scalars: Sequence[Variable], arrays: Sequence[Variable], job: Job
) -> dict[Place, Step | None]:
    """Sample times from scalars such as fs and Ts, by the place that each holds for."""
    occupied = {x.place[:depth] for x in arrays for depth in range(len(x.place) + 1)} | {()}
    found: defaultdict[Place, list[Step]] = defaultdict(list)
    for scalar in scalars:
        if scalar.array.dtype.kind not in "iufU":
            continue
        words = f"{scalar.place[-1]} {np.asarray(scalar.array).item()} {scalar.unit}".strip()
        step = stated_step([[words]], "point")
        if step and words.startswith(step[1]):
            # A group of nothing but settings speaks for its neighbours.
            above = (scalar.place[:depth] for depth in range(len(scalar.place) - 1, -1, -1))
            found[next(scope for scope in above if scope in occupied)].append(step)
    steps: dict[Place, Step | None] = {}
    for scope, (first, *others) in found.items():
        agree = all(math.isclose(first[0], other[0], rel_tol=1e-4) for other in others)
        steps[scope] = first if agree else None
        if not agree:
            claims = listed([f"'{words}'" for _, words in found[scope]])
            message = f"These disagree on the sample time, so none is used: {claims}."
            job.notes.append(warning("conflicting-rates", message))
    return steps
