"""WAV sound files. Whole numbers are scaled so that full scale is 1."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from freerun.core import FreerunError
from freerun.readers.formats.libraries import warnings_as_notes
from freerun.readers.job import Job, note
from freerun.readers.limits import check_size
from freerun.readers.signals.signal import Signal
from freerun.readers.signals.variables import numbered

_UNKNOWN_SIZE = 0xFFFFFFFF  # written by programs that stream, and in RF64 files


class _Extent(NamedTuple):
    start: int
    frames: int
    frame_bytes: int
    channels: int


def signals(path: Path, job: Job) -> Iterator[Signal]:
    from scipy.io import wavfile

    with path.open("rb") as stream:
        extent = _extent(stream, path.stat().st_size)
        check_size(extent.frames * extent.channels)
        frames = min(extent.frames, job.rows or extent.frames)
        stream.seek(0)
        content = io.BytesIO(stream.read(extent.start + frames * extent.frame_bytes))
    # What follows the samples was left off on purpose.
    with warnings_as_notes(job, harmless="Reached EOF|Chunk .non-data"):
        rate, samples = wavfile.read(content)
    values = samples.reshape(-1, extent.channels)
    if values.dtype.kind != "f":
        half = 2.0 ** (8 * values.itemsize - 1)
        values = values / half - (values.dtype.kind == "u")
        job.notes.append(note("full-scale", "The samples are scaled so that full scale is 1."))
    step = 1 / rate, f"sample rate {rate} Hz"
    for name, column in zip(
        numbered("channel", extent.channels), np.transpose(values), strict=True
    ):
        yield Signal(name, column, step=step)


def _extent(stream: BinaryIO, file_size: int) -> _Extent:
    """Where the samples lie. SciPy tells that only by reading them all."""
    order = ">" if stream.read(12).startswith(b"RIFX") else "<"
    channels = frame_bytes = long_size = 0
    while len(header := stream.read(8)) == 8:
        name, size = struct.unpack(f"{order}4sI", header)
        start = stream.tell()
        if name == b"fmt ":
            channels, frame_bytes = struct.unpack(f"{order}2xH8xH", stream.read(14))
        elif name == b"ds64":
            (long_size,) = struct.unpack("<8xQ", stream.read(16))
        elif name == b"data" and channels and frame_bytes:
            size = (long_size or file_size - start) if size == _UNKNOWN_SIZE else size
            if start + size > file_size:
                raise FreerunError(
                    f"It is cut short: {file_size - start:,} of its {size:,} bytes of samples "
                    "are there. Copy or export it again."
                )
            return _Extent(start, size // frame_bytes, frame_bytes, channels)
        elif not size and not any(name):
            break
        stream.seek(start + size + size % 2)
    raise FreerunError("It is a WAV file that is damaged or ends before its samples.")
