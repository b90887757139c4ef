"""ASAM MDF files, through the optional asammdf."""

import ast
import io
import logging
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from freerun.core import FreerunError
from freerun.readers.formats.libraries import logs_as_notes, without_printing
from freerun.readers.formats.mdf_blocks import check_blocks
from freerun.readers.job import Job
from freerun.readers.limits import check_size, weight
from freerun.readers.signals.signal import Signal
from freerun.readers.signals.variables import numbered

_TIME_MASTER = 1
_ARITHMETIC = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Load, ast.Call)
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd)
_WORDS = ("X", "X1", "abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan")


def signals(path: Path, job: Job) -> Iterator[Signal]:
    try:
        from asammdf import MDF
    except ImportError:
        raise FreerunError(
            "It is an MDF file, which needs a library: pip install asammdf"
        ) from None

    with path.open("rb") as stream, logs_as_notes(job, [logging.getLogger("asammdf")]):
        finished = check_blocks(stream, job.progress)
        stream.seek(0)
        # The library mends an unfinished file in place, so it gets a copy.
        content = stream if finished else io.BytesIO(stream.read())
        with _opened(MDF, content) as file:
            check_size(sum(map(_claimed_size, file.groups)))
            for number in range(len(file.groups)):
                job.report(0.5 * number / len(file.groups))
                yield from _group_signals(file, number, job)


def _opened(library: Any, content: BinaryIO) -> Any:
    try:
        # Decoding bus messages would open the databases that the file names.
        return library(content, process_bus_logging=False, add_array_components=False)
    except Exception as error:
        # The half-built reader would fail again as it is collected, and print a traceback.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if type(reader := frame.f_locals.get("self")).__name__ == "MDF4":
                with suppress(AttributeError):
                    reader.close()  # type: ignore[union-attr]
        raise


def _claimed_size(group: Any) -> float:
    records = group.channel_group
    record_bytes = records.samples_byte_nr + records.invalidation_bytes_nr
    # A group with no channels holds the text of another, and those two fields mean something else.
    each = max(len(group.channels), weight(1, record_bytes)) if group.channels else 0
    return float(records.cycles_nr * each)


def _group_signals(file: Any, number: int, job: Job) -> Iterator[Signal]:
    group, master = file.groups[number], file.masters_db.get(number)
    count = group.channel_group.cycles_nr
    wanted = []
    for index, channel in enumerate(group.channels):
        parts = group.channel_dependencies[index]
        if not _is_safe(channel.conversion):
            if index == master:
                raise FreerunError("Its time is given by a formula that is not plain arithmetic.")
            job.leave_out(channel.name, "its conversion formula is not plain arithmetic")
            channel.conversion = None
        # The members of a structure are also channels in their own right.
        elif index != master and not (parts and isinstance(parts[0], tuple)):
            wanted.append((None, number, index))
    if not wanted or not count:
        return
    with without_printing():  # it dumps a damaged group to standard output
        found = file.select(
            wanted, record_count=job.rows, ignore_value2text_conversions=True, copy_master=False
        )
    if len(found[0].timestamps) < min(count, job.rows or count):
        raise FreerunError(f"Group {number + 1} has lost some of its records. Export it again.")
    time, timed = None, False
    if master is not None:
        axis = group.channels[master]
        timed = getattr(axis, "sync_type", _TIME_MASTER) == _TIME_MASTER
        time = Signal(axis.name, found[0].timestamps, "s" if timed else axis.unit)
    name = getattr(group.channel_group, "acq_name", "") or f"group {number + 1}"
    if time and not timed:  # an angle or a distance
        yield Signal(time.name, time.values, time.unit, name, full_length=count)
        time = None
    for channel in found:
        samples = channel.samples
        if samples.dtype.names:  # an array channel, followed by its axes
            samples = samples[samples.dtype.names[0]]
        columns = samples.reshape(len(samples), -1).T
        for label, values in zip(numbered(channel.name, len(columns)), columns, strict=True):
            if channel.invalidation_bits is not None and values.dtype.kind in "biuf":
                values = np.where(np.asarray(channel.invalidation_bits), np.nan, values)
            yield Signal(label, values, channel.unit, name, time, full_length=count)


def _is_safe(conversion: Any) -> bool:
    """The library hands formulas to evaluators that can run code, and ignores any that fail."""
    nested = getattr(conversion, "referenced_blocks", None) or {}
    formula = getattr(conversion, "formula", "")
    try:
        nodes = list(ast.walk(ast.parse(formula, mode="eval"))) if formula else []
    except (SyntaxError, ValueError):
        return False
    return all(map(_is_arithmetic, nodes)) and all(map(_is_safe, nested.values()))


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _WORDS
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    return isinstance(node, _ARITHMETIC + _OPERATORS)
