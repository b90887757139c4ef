"""The codec's trees in HDF5: a dict is a group, an array a dataset, and a scalar an attribute.

Text is stored with a fixed length, because HDF5 keeps no checksum of variable-length text.
"""

from typing import Any

import h5py
import numpy as np

from freerun.core import Floats, FreerunError, Progress, frozen

MAX_VALUES = 400_000_000  # in one array
_LIST = "list"
_SLAB = 500_000  # values moved between two reports of progress
_MAX_DEPTH = 40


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
            group.attrs[name] = _attribute_value(item)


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
    if not array.size:
        group.create_dataset(name, array.shape, "f8")
        return
    rows = _slab_rows(array)
    pieces = -(-len(array) // max(rows // 4, 1))  # of equal size, so that the last wastes nothing
    chunks = (-(-len(array) // pieces), *array.shape[1:])
    dataset = group.create_dataset(name, array.shape, "f8", chunks=chunks, fletcher32=True)
    for start in range(0, len(array), 4 * chunks[0]):
        if start:
            progress.report(start / len(array), "writing samples")
        dataset[start : start + 4 * chunks[0]] = array[start : start + 4 * chunks[0]]


def read(group: h5py.Group, progress: Progress) -> Any:
    return _read(group, progress, set(), 0)


def _read(group: h5py.Group, progress: Progress, seen: set[Any], depth: int) -> Any:
    progress.check()
    if group.id in seen or depth > _MAX_DEPTH:
        raise FreerunError("its groups form a loop")
    seen.add(group.id)
    tree = {name: attribute(group, name) for name in group.attrs}
    for name in group:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise FreerunError("it links to other places")
        item = group[name]
        is_group = isinstance(item, h5py.Group)
        tree[name] = _read(item, progress, seen, depth + 1) if is_group else _array(item, progress)
    if tree.get("kind") == _LIST:
        return [tree[str(i)] for i in range(len(tree) - 1)]
    return tree


def attribute(owner: h5py.Group, name: str) -> Any:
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
    if dataset.size > MAX_VALUES or dataset.id.get_storage_size() * 1000 < dataset.nbytes:
        raise FreerunError("an array claims more values than it can hold")
    array = np.empty(dataset.shape, order="F")
    rows = _slab_rows(array)
    for start in range(0, len(array) if array.size else 0, rows):
        if start:
            progress.report(start / len(array), "reading samples")
        array[start : start + rows] = dataset[start : start + rows]
    return frozen(array)


def _slab_rows(array: Floats) -> int:
    return max(_SLAB * len(array) // max(array.size, 1), 1)
