"""NumPy's .npy files and .npz archives. Pickled objects are never loaded."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy_format

from freerun.core import FreerunError
from freerun.readers.formats.libraries import warnings_as_notes
from freerun.readers.job import Job
from freerun.readers.limits import check_size, weight
from freerun.readers.signals.signal import Signal
from freerun.readers.signals.variables import Variable, signals_of


def signals(path: Path, job: Job) -> Iterator[Signal]:
    with warnings_as_notes(job), path.open("rb") as stream:
        size = _claimed_size(stream)
        if size is None:
            raise FreerunError(
                "It holds pickled objects, and loading those could run code. Save plain arrays."
            )
        check_size(size)
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    return signals_of([Variable(("",), array)], job)


def archive_signals(path: Path, job: Job) -> Iterator[Signal]:
    sizes, variables = {}, []
    with warnings_as_notes(job), ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as stream:
                size = _claimed_size(stream) if name.endswith(".npy") else None
            if size is None:
                job.leave_out(name.removesuffix(".npy"), "it is no plain array, and could run code")
            else:
                sizes[name] = size
        check_size(sum(sizes.values()))
        for name in sizes:
            job.progress.check()
            with archive.open(name) as stream:
                array = npy_format.read_array(stream, allow_pickle=False)
            variables.append(Variable(tuple(name.removesuffix(".npy").split("/")), array))
    return signals_of(variables, job)


def _claimed_size(stream: IO[bytes]) -> float | None:
    """None for objects."""
    if npy_format.read_magic(stream) == (1, 0):
        shape, _, dtype = npy_format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = npy_format.read_array_header_2_0(stream)
    return None if dtype.hasobject else weight(abs(math.prod(shape)), dtype.itemsize)
