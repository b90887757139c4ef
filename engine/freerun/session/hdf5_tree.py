"""The codec's trees in HDF5: a dict is a group, an array a dataset, and a scalar an attribute.

HDF5 keeps checksums of its own structure and of small attributes. Arrays and large attributes get
ours, and text has a fixed length, since variable-length text would have none.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np

from freerun.core import Floats, FreerunError, Progress, frozen

MAX_VALUES = 400_000_000  # in one array
_LIST = "list"
_SLAB = 500_000  # values moved between two reports of progress
_MAX_DEPTH = 40
_LARGE_ATTRIBUTE, _CHECKSUM = 2048, ".crc32"


def write(group: h5py.Group, tree: dict[str, Any], progress: Progress) -> None:
    progress.check()
    for name, item in tree.items():
        if isinstance(item, np.ndarray):
            _write_array(group, name, item, progress)
        elif isinstance(item, dict):
            write(group.create_group(name), item, progress)
        elif isinstance(item, list) and not _is_vector(item):
            entries = {str(i): entry for i, entry in enumerate(item)}
            write(group.create_group(name), {"kind": _LIST, **entries}, progress)
        else:
            group.attrs[name] = value = _attribute_value(item)
            if item is not None and np.asarray(value).nbytes > _LARGE_ATTRIBUTE:
                group.attrs[name + _CHECKSUM] = _checksum(group, name)


def _checksum(group: h5py.Group, name: str) -> int:
    return zlib.crc32(np.asarray(group.attrs[name]).tobytes())


def _is_vector(items: list[Any]) -> bool:
    types = {type(item) for item in items}
    return len(types) == 1 and types <= {str, int, float, bool}


def _attribute_value(item: Any) -> Any:
    if item is None:
        return h5py.Empty("f8")
    if not isinstance(item[0] if isinstance(item, list) else item, str):
        return item
    # Python marks the undecodable bytes of a file name with lone surrogates.
    text = np.char.encode(np.array(item), "utf-8", "surrogatepass")
    return text.astype(h5py.string_dtype("utf-8", max(text.dtype.itemsize, 1)))


def _write_array(group: h5py.Group, name: str, array: Floats, progress: Progress) -> None:
    dataset, checksum = group.create_dataset(name, array.shape, "<f8"), 0
    for rows in _slabs(array, progress, "writing samples"):
        dataset[rows] = slab = np.ascontiguousarray(array[rows], "<f8")
        checksum = zlib.crc32(slab.data, checksum)
    dataset.attrs["crc32"] = checksum


def read(group: h5py.Group, progress: Progress) -> Any:
    return _read(group, progress, set(), 0)


def _read(group: h5py.Group, progress: Progress, seen: set[Any], depth: int) -> Any:
    progress.check()
    if group.id in seen or depth > _MAX_DEPTH:
        raise FreerunError("its groups form a loop")
    seen.add(group.id)
    tree = {name: attribute(group, name) for name in group.attrs}
    for name in [name for name in tree if name.endswith(_CHECKSUM)]:
        if tree.pop(name) != _checksum(group, name.removesuffix(_CHECKSUM)):
            raise FreerunError("an attribute does not match its checksum")
    for name in group:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise FreerunError("it links to other places")
        item = group[name]
        is_group = isinstance(item, h5py.Group)
        tree[name] = _read(item, progress, seen, depth + 1) if is_group else _array(item, progress)
    if tree.get("kind") == _LIST:
        return [tree[str(i)] for i in range(len(tree) - 1)]
    return tree


def attribute(owner: h5py.HLObject, name: str) -> Any:
    value = owner.attrs.get(name)
    if value is None or isinstance(value, h5py.Empty):
        return None
    array = np.asarray(value)
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "surrogatepass")
    return array.tolist()


def _array(dataset: h5py.Dataset, progress: Progress) -> Floats:
    if dataset.external or dataset.is_virtual:
        raise FreerunError("it links to other places")
    if dataset.id.get_storage_size() != 8 * dataset.size or dataset.size > MAX_VALUES:
        raise FreerunError("an array is not of the size that it claims")
    array, checksum = np.empty(dataset.shape, order="F"), 0
    for rows in _slabs(array, progress, "reading samples"):
        array[rows] = slab = dataset[rows]
        checksum = zlib.crc32(slab.data, checksum)
    if checksum != attribute(dataset, "crc32"):
        raise FreerunError("an array does not match its checksum")
    return frozen(array)


def _slabs(array: Floats, progress: Progress, message: str) -> Iterator[slice]:
    rows = max(_SLAB * len(array) // max(array.size, 1), 1)
    for start in range(0, len(array) if array.size else 0, rows):
        if start:
            progress.report(start / len(array), message)
        yield slice(start, start + rows)
