"""HDF5 files of no particular layout. Nothing outside the file is opened."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from freerun.core import FreerunError
from freerun.core.codec import SESSION_FORMAT
from freerun.readers.job import Job
from freerun.readers.limits import check_size, weight
from freerun.readers.signals.signal import Signal, Values
from freerun.readers.signals.variables import Place, Variable, signals_of

_ELSEWHERE = "its data lie in another file"
_UNIT_KEYS = ("unit", "units", "unit_string")
_LABEL_KEYS = ("columns", "column_names", "channels", "channel_names", "names", "labels")


def signals(path: Path, job: Job) -> Iterator[Signal]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        if _texts(_attributes(file), "format") == [SESSION_FORMAT]:
            raise FreerunError("It is a Freerun session, not a data file. Open it as a session.")
        links: list[tuple[str, Any]] = []
        file.visititems_links(lambda name, link: links.append((name, link)))
        variables, size, seen = list(_settings((), file)), 0.0, set()
        for name, link in links:
            job.progress.check()
            if isinstance(link, h5py.ExternalLink):
                job.leave_out(name, _ELSEWHERE)
            # A soft link is a second name for something in the file, or leads out of it.
            if not isinstance(link, h5py.HardLink) or (item := file[name]) in seen:
                continue
            seen.add(item)
            place = tuple(name.split("/"))
            variables += _settings(place, item)
            if not isinstance(item, h5py.Dataset) or item.shape is None:
                continue
            if lies_elsewhere(item):
                job.leave_out(name, _ELSEWHERE)
                continue
            check_size(size := size + claimed_size(item))
            if item.id.get_storage_size():
                variables.append(_variable(place, item))
            else:
                job.leave_out(name, "nothing was written to it")
        yield from signals_of(variables, job)


def lies_elsewhere(dataset: Any) -> bool:
    return bool(dataset.is_virtual or dataset.external)


def claimed_size(dataset: Any) -> float:
    """A chunk is unpacked whole, however little of it is in use."""
    count = max(math.prod(dataset.shape), math.prod(dataset.chunks or ()))
    return weight(count, dataset.dtype.itemsize)


class _Packed:
    """A data set with the scale, offset and fill value of the netCDF conventions applied."""

    dtype = np.dtype(float)

    def __init__(self, dataset: Any, attributes: dict[str, Values]) -> None:
        self.shape, self._dataset, self._attributes = dataset.shape, dataset, attributes

    def __getitem__(self, rows: tuple[slice, ...]) -> Values:
        raw, stated = self._dataset[rows], self._attributes.get
        values = raw.astype(float) * stated("scale_factor", 1) + stated("add_offset", 0)
        return np.where(raw == stated("_fillvalue", np.nan), np.nan, values)


def _variable(place: Place, dataset: Any) -> Variable:
    attributes = _attributes(dataset)
    packed = attributes.keys() & {"scale_factor", "add_offset", "_fillvalue"}
    array = dataset
    if packed and dataset.dtype.kind in "iuf" and dataset.size > 1:
        array = _Packed(dataset, attributes)
    units, labels = _texts(attributes, *_UNIT_KEYS), _texts(attributes, *_LABEL_KEYS)
    if len(units) == len(labels) > 1:
        labels = [f"{label} [{unit}]" for label, unit in zip(labels, units, strict=True)]
    unit = units[0].partition(" since ")[0] if len(set(units)) == 1 else ""
    return Variable(place, array, unit, labels)


def _settings(place: Place, owner: Any) -> Iterator[Variable]:
    for key, value in _attributes(owner).items():
        if value.size == 1:
            yield Variable((*place, key), value)


def _attributes(owner: Any) -> dict[str, Values]:
    """Those that are numbers or text, by their names in lower case."""
    import h5py

    found = {}
    for key in owner.attrs:
        stored = owner.attrs.get_id(key)
        if stored.shape is None:
            continue
        if h5py.check_string_dtype(stored.dtype):
            items = np.ravel(owner.attrs[key]).tolist()
            texts = [x.decode(errors="replace") if isinstance(x, bytes) else x for x in items]
            found[key.lower()] = np.array([x.encode(errors="replace").decode() for x in texts])
        elif stored.dtype.kind in "iuf":
            found[key.lower()] = np.ravel(owner.attrs[key])
    return found


def _texts(attributes: dict[str, Values], *keys: str) -> list[str]:
    found = (attributes[key] for key in keys if key in attributes)
    return next((list(map(str, value)) for value in found if value.dtype.kind == "U"), [])
