"""MATLAB files: a walk through their structs, cells and objects."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from freerun.readers.formats.libraries import warnings_as_notes
from freerun.readers.formats.matlab_checks import check_file
from freerun.readers.formats.matlab_records import fields_of, known_signals, text_of
from freerun.readers.job import Job
from freerun.readers.signals.signal import Signal
from freerun.readers.signals.variables import Place, Variable, signals_of

_ROUNDING = "get_row_times|mat_to_datetime|mat_to_duration"
_WRAPPERS = ("Values", "Data", "Storage", "Elements")  # steps that tell a user nothing


def signals(path: Path, job: Job) -> Iterator[Signal]:
    with warnings_as_notes(job, harmless=_ROUNDING):
        from matio import load_from_mat  # importing it warns, too

        check_file(path, job.progress)
        contents = load_from_mat(path, add_table_attrs=True)
    walk = _Walk(job)
    for name, value in contents.items():
        if not name.startswith("__"):
            walk.visit((name,), value)
    yield from walk.signals
    yield from signals_of(walk.variables, job)


class _Walk:
    def __init__(self, job: Job) -> None:
        self.signals: list[Signal] = []
        self.variables: list[Variable] = []
        self._job = job
        self._objects: set[int] = set()  # handles may refer to each other

    def visit(self, place: Place, value: Any) -> None:
        self._job.progress.check()
        if (known := known_signals(place, value)) is not None:
            self.signals += known
        elif (fields := fields_of(value)) is not None:
            self._visit_fields(place, value, fields)
        elif not isinstance(value, np.ndarray):
            self._job.leave_out("/".join(place), "it is of a class that Freerun does not read")
        elif value.dtype.names and all(_all_scalars(value[x]) for x in value.dtype.names):
            for name in value.dtype.names:
                self.visit((*place, name), value[name])
        elif value.dtype.names or (value.dtype.kind == "O" and not _all_scalars(value)):
            for number, item in enumerate(value.ravel(order="F"), 1):
                name = f"{place[-1]} {number}" if value.size > 1 else place[-1]
                self.visit((*place[:-1], name), item)
        else:
            array = (
                np.array(value.tolist()).reshape(value.shape) if value.dtype == object else value
            )
            self.variables.append(Variable(place, np.asarray(array)))

    def _visit_fields(self, place: Place, owner: Any, fields: Mapping[str, Any]) -> None:
        is_object = hasattr(owner, "properties")
        if is_object:
            if id(owner) in self._objects:
                return
            self._objects.add(id(owner))
            # Simulink wraps each logged signal in an object that bears its name.
            place = (*place[:-1], text_of(fields.get("Name")) or place[-1])
        for name, value in fields.items():
            self.visit(place if is_object and name in _WRAPPERS else (*place, name), value)


def _all_scalars(cells: Any) -> bool:
    return all(
        isinstance(x, np.ndarray) and x.shape == (1, 1) and x.dtype.kind in "biuf"
        for x in cells.flat
    )
