"""Binary numbers with no header that Freerun knows, laid out as the options state."""

from pathlib import Path

import numpy as np

from freerun.core import FreerunError
from freerun.readers.job import Job, Reading, note
from freerun.readers.limits import check_size
from freerun.readers.signals.gather import gather
from freerun.readers.signals.signal import Signal


def read(path: Path, job: Job) -> Reading:
    options = job.options
    if options.sample_type is None or options.channel_count is None:
        raise FreerunError("To read raw binary, set both sample_type and channel_count.")
    count, skipped = options.channel_count, options.header_bytes or 0
    order, ending = options.channel_order or "interleaved", options.byte_order or "little"
    dtype = np.dtype(options.sample_type).newbyteorder(ending)
    size = max(path.stat().st_size - skipped, 0)
    rows, rest = divmod(size, count * dtype.itemsize)
    if rest or not rows:
        raise FreerunError(
            f"Its {size:,} bytes of data are not whole samples of {count} × {options.sample_type}. "
            "Check sample_type, channel_count and header_bytes, and that the file is complete."
        )
    check_size(rows * count)
    if count > 1 and not options.channel_order:
        message = "The channels are taken as interleaved. If they are not, set channel_order."
        job.notes.append(note("order-assumed", message))
    if dtype.itemsize > 1 and not options.byte_order:
        message = "The numbers are taken as little-endian. If they are not, set byte_order."
        job.notes.append(note("order-assumed", message))
    values = np.memmap(
        path, dtype, "r", skipped, (rows, count), "C" if order == "interleaved" else "F"
    )
    reading = gather((Signal("", column) for column in values.T), job)
    resolved = reading.options.replace(channel_order=order, byte_order=ending, header_bytes=skipped)
    return reading._replace(options=resolved)
