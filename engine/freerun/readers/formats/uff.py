"""Universal File Format: the functions in data sets 58 and 58b."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from freerun.core import FreerunError
from freerun.readers.grid.units import clock_unit
from freerun.readers.job import Job
from freerun.readers.limits import check_size
from freerun.readers.signals.signal import Signal, even_sampling

_FUNCTION = 58
_GENERAL, _TIME_RESPONSE = 0, 1  # function types
_TIME = 17  # an abscissa type
_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")
_WIDEST_NUMBER = 20  # characters


def signals(path: Path, job: Job) -> Iterator[Signal]:
    check_size(path.stat().st_size / _WIDEST_NUMBER)
    content = path.read_bytes()
    # The library passes over a last set that has no closing line.
    if not content[-200:].rstrip(b"\0\x1a \r\n").endswith(b"    -1"):
        raise FreerunError("It is cut short inside its last data set. Copy or export it again.")
    if not content.endswith(b" "):
        yield from _functions(path, content, job)
        return
    # It also misses a closing line that is padded but not ended, and it reads only files.
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "ended.uff")).write_bytes(content.rstrip(b" "))
        yield from _functions(copy, content, job)


def _functions(path: Path, content: bytes, job: Job) -> Iterator[Signal]:
    import pyuff

    file = pyuff.UFF(str(path))
    if 0 in (types := list(file.get_set_types())):
        raise FreerunError("It is damaged: a data set has no type. Copy or export it again.")
    numbers = [n for n, found in enumerate(types) if found == _FUNCTION]
    if not numbers:
        raise FreerunError("It is a Universal File with no measured functions (data set 58).")
    headers = [file.read_sets(n, header_only=True) for n in numbers]
    check_size(sum(header["num_pts"] for header in headers))
    for done, (number, name) in enumerate(zip(numbers, _names(headers), strict=True)):
        job.report(0.5 * done / len(numbers))
        signal = _signal(file.read_sets(number), _mended(name, content))
        yield replace(signal, unit=_mended(signal.unit, content))


def _signal(function: dict[str, Any], name: str) -> Signal:
    count, x_unit = function["num_pts"], _text(function, "abscissa_axis_units_lab")
    if len(function["data"]) < count:
        raise FreerunError(
            f"'{name}' has {len(function['data']):,} of its {count:,} values. Export it again."
        )
    against_time = function["abscissa_spec_data_type"] == _TIME or clock_unit(x_unit)
    timed = function["func_type"] == _TIME_RESPONSE or (
        function["func_type"] == _GENERAL and against_time
    )
    signal = Signal(
        name=name,
        values=function["data"][:count],
        unit=_text(function, "ordinate_axis_units_lab"),
        spectrum=not timed,
    )
    step = even_sampling(function["abscissa_inc"], x_unit, "abscissa increment")
    if timed and function["abscissa_spacing"]:
        start = np.rint(function["abscissa_min"] / function["abscissa_inc"]) if step else 0
        return replace(signal, step=step, start=float(start))
    label = "time" if timed else _text(function, "abscissa_axis_lab") or "abscissa"
    return replace(signal, time=Signal(label, function["x"][:count], x_unit))


def _names(headers: list[dict[str, Any]]) -> list[str]:
    """Programs put the channel's name in different fields: the first that tells them apart."""

    def label(header: dict[str, Any]) -> str:
        text = _text(header, "ordinate_axis_lab")
        return "" if text == _text(header, "ordinate_axis_units_lab") else text

    def point(header: dict[str, Any]) -> str:
        turn = header["rsp_dir"]
        direction = "-" * (turn < 0) + "".join(_DIRECTIONS[abs(turn) : abs(turn) + 1])
        parts = (_text(header, "rsp_ent_name"), str(header["rsp_node"] or ""), direction)
        return " ".join(filter(None, parts))

    choices = [
        [label(header) for header in headers],
        [_text(header, "id1") for header in headers],
        [point(header) for header in headers],
    ]
    return max(choices, key=lambda names: len(set(names) - {""}))


def _text(header: dict[str, Any], key: str) -> str:
    text = str(header[key])
    return "" if text.upper() == "NONE" else text


def _mended(text: str, content: bytes) -> str:
    """The library reads labels as UTF-8, which loses the ² and ° of files from Windows."""
    if "\ufffd" not in text:
        return text
    pattern = rb"[\x80-\xff]".join(re.escape(part.encode()) for part in text.split("\ufffd"))
    match = re.search(pattern, content)
    return match[0].decode("cp1252", "replace") if match else text
