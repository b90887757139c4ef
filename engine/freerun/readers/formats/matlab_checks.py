"""Checks of a MAT-file before it is loaded, since the library loads it whole and on trust."""

import io
import math
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.readers.formats.hdf5 import claimed_size, lies_elsewhere
from freerun.readers.limits import VALUE_BYTES, check_size

_HEADER_BYTES = 128
_PIECE = 1 << 20
_MATRIX, _COMPRESSED = 14, 15  # types of element
_PLAIN_TYPES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)
_CHARACTERS, _SPARSE, _LAST_NUMERIC, _OPAQUE = 4, 5, 15, 17  # classes of array
_MOST_BARE_STRUCTS = 1000
_COMPLEX = 1 << 11


def check_file(path: Path, progress: Progress) -> None:
    with path.open("rb") as stream:
        header = stream.read(_HEADER_BYTES)
        if 0 in header[:4]:  # version 4 has neither a header nor compression
            from matio import whosmat

            check_size(sum(math.prod(shape) for shape, _ in whosmat(path).values()))
        elif header[-4:] in (b"\0\2IM", b"\2\0MI"):
            _check_version_7_3(path, progress)
        else:
            order = "<" if header.endswith(b"IM") else ">"
            (objects_at,) = struct.unpack(f"{order}Q", header[-12:-4])
            _Version5(order, progress).check(stream, objects_at)


def _check_version_7_3(path: Path, progress: Progress) -> None:
    import h5py

    sizes: dict[Any, float] = {}

    def size_of(item: Any) -> float:
        """What loading it takes: anything that is referred to twice is loaded twice."""
        progress.check()
        if item not in sizes:
            own, members = 1.0, []
            if isinstance(item, h5py.Group):
                if not all(isinstance(item.get(x, getlink=True), h5py.HardLink) for x in item):
                    raise _leads_out()
                members = [item[name] for name in item if name != "#refs#"]
            elif lies_elsewhere(item):
                raise _leads_out()
            else:
                check_size(own := claimed_size(item))
                if item.attrs.get("MATLAB_empty"):  # it holds the shape of the array
                    own = math.prod(np.ravel(item).tolist())
                elif h5py.check_ref_dtype(item.dtype):
                    members = [file[reference] for reference in np.ravel(item)]
            if isinstance(fields := item.attrs.get("MATLAB_fields"), h5py.Reference):
                members.append(file[fields])
            sizes[item] = own + sum(map(size_of, members))
            check_size(sizes[item])
        return sizes[item]

    with h5py.File(path, "r", locking=False) as file:
        size_of(file)


def _leads_out() -> FreerunError:
    return FreerunError("It links to other files, which Freerun does not follow. Save it again.")


def _damaged() -> FreerunError:
    return FreerunError("It is a MATLAB file that is cut short or damaged. Copy or save it again.")


class _Inflated:
    """The bytes of a compressed element, unpacked as they are asked for."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream, self._left, self._zlib = stream, size, zlib.decompressobj()

    def read(self, count: int, /) -> bytes:
        data = b""
        while len(data) < count and not self._zlib.eof:
            if not (packed := self._zlib.unconsumed_tail):
                packed = self._stream.read(min(self._left, io.DEFAULT_BUFFER_SIZE))
                self._left -= len(packed)
            more = self._zlib.decompress(packed, count - len(data))
            if not packed and not more:
                break
            data += more
        return data


class _Version5:
    """Walks the elements: a wrong type or count among them would crash the library."""

    def __init__(self, order: str, progress: Progress) -> None:
        self._order, self._progress = order, progress
        self._values = self._bytes = 0

    def check(self, stream: BinaryIO, objects_at: int) -> None:
        position, end = _HEADER_BYTES, stream.seek(0, io.SEEK_END)
        while position < end:
            stream.seek(position)
            kind, size = self._numbers(self._take(stream, 8))
            holds_objects, position = position == objects_at, position + 8 + size
            source: BinaryIO | _Inflated = stream
            if kind == _COMPRESSED:
                source = _Inflated(stream, size)
                kind, size = self._numbers(self._take(source, 8))
            if kind != _MATRIX or position > end:
                raise _damaged()
            self._bytes += size
            check_size(self._bytes / VALUE_BYTES)
            self._array(source, size, holds_objects)

    def _array(self, source: BinaryIO | _Inflated, left: int, holds_objects: bool = False) -> None:
        self._progress.check()
        flags = parts = arrays = cells = 0
        while left >= 8:
            kind, size = self._numbers(tag := self._take(source, 8))
            if kind >> 16:  # up to four bytes of data share the tag
                kind, size, start, padded = kind & 0xFFFF, kind >> 16, tag[4:], 0
            else:
                start, padded = b"", min(size + -size % 8, left - 8)
            if size > padded + len(start):
                raise _damaged()
            left -= 8 + padded
            if kind == _MATRIX and parts >= 3:
                self._array(source, padded)
                arrays += 1
                continue
            if kind not in _PLAIN_TYPES:
                raise _damaged()
            if holds_objects and parts == 3:  # these bytes are a short header and an array
                self._array(source, self._numbers(self._take(source, 16))[3])
                return
            start += self._take(source, padded)
            if parts == 0:
                flags = self._numbers(start[:8])[0]
            elif parts == 1 and not holds_objects and flags & 0xFF not in (_SPARSE, _OPAQUE):
                cells = math.prod(self._numbers(start[:size]))
                self._values += cells
                check_size(self._values)
            parts += 1
        kind, imaginary = flags & 0xFF, bool(flags & _COMPLEX)
        expected = 4 + 2 * (kind == _SPARSE) + imaginary
        if _CHARACTERS <= kind <= _LAST_NUMERIC and (arrays or parts != expected):
            raise _damaged()
        # Each element of a cell or struct array holds an array, unless the struct has no fields.
        if kind < _CHARACTERS and cells > max(arrays, _MOST_BARE_STRUCTS):
            raise _damaged()

    def _numbers(self, data: bytes) -> tuple[int, ...]:
        return struct.unpack(f"{self._order}{len(data) // 4}I", data)

    def _take(self, source: BinaryIO | _Inflated, count: int) -> bytes:
        """Read past `count` bytes, and return the first of them."""
        first = b""
        for start in range(0, count, _PIECE):
            self._progress.check()
            wanted = min(_PIECE, count - start)
            if len(data := source.read(wanted)) < wanted:
                raise _damaged()
            first = first or data
        return first
