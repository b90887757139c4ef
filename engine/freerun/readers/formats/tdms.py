"""National Instruments' TDMS files."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from freerun.core import FreerunError
from freerun.readers.formats.libraries import logs_as_notes
from freerun.readers.job import Job, warning
from freerun.readers.limits import check_size
from freerun.readers.signals.signal import Signal, even_sampling

_LEAD_IN = 28
_BIG_ENDIAN = 1 << 6
_UNFINISHED = 2**64 - 1  # the length of a segment whose writer stopped before closing it


def signals(path: Path, job: Job) -> Iterator[Signal]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    # Given a stream, the library does not look for an index file beside it.
    with path.open("rb") as stream, logs_as_notes(job, log_manager.loggers.values()):
        _check_segments(stream, path.stat().st_size, job)
        stream.seek(0)
        with TdmsFile.open(stream) as file:
            channels = [channel for group in file.groups() for channel in group.channels()]
            check_size(sum(map(len, channels)))
            for done, channel in enumerate(channels):
                job.report(0.5 * done / len(channels))
                yield _signal(channel, file[channel.group_name].properties, job.rows)


def _signal(channel: Any, inherited: dict[str, Any], rows: int | None) -> Signal:
    properties = {**inherited, **channel.properties}
    x_unit = str(properties.get("wf_xunit_string", ""))
    step = even_sampling(float(properties.get("wf_increment", 0)), x_unit, "wf_increment")
    start = 0.0
    if step:
        start = float(properties.get("wf_start_offset", 0)) / float(properties["wf_increment"])
        if isinstance(stamp := properties.get("wf_start_time"), np.datetime64):
            start += (stamp - np.datetime64(0, "s")) / np.timedelta64(1, "s") / step[0]
    return Signal(
        name=channel.name,
        values=np.asarray(channel.read_data(0, rows)),
        unit=str(properties.get("unit_string") or properties.get("NI_UnitDescription", "")),
        group=channel.group_name,
        step=step,
        start=float(np.rint(start)),
        spectrum="Hz" in x_unit or str(properties.get("wf_xname")).lower().startswith("freq"),
        full_length=len(channel),
    )


def _check_segments(stream: BinaryIO, size: int, job: Job) -> None:
    """The library reads what it can of a file that is cut short, at times without a word."""
    position = 0
    while position + _LEAD_IN <= size:
        job.progress.check()
        stream.seek(position)
        tag, flags, length = struct.unpack("<4sI4x8s8x", stream.read(_LEAD_IN))
        if tag == b"TDSh":
            raise FreerunError("It is only the index of a TDMS file. Open the .tdms file itself.")
        if tag != b"TDSm":
            raise FreerunError(f"It is damaged at byte {position:,}. Copy or export it again.")
        length = int.from_bytes(length, "big" if flags & _BIG_ENDIAN else "little")
        if length == _UNFINISHED:
            message = "The logging stopped before the file was closed. Its end may be missing."
            job.notes.append(warning("unfinished", message))
            return
        position += _LEAD_IN + length
    if position != size:
        raise FreerunError("It is cut short inside its last segment. Copy or export it again.")
