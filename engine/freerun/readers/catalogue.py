"""The formats that can be read, the options of each, and how a file shows which it is."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from freerun.core import FreerunError
from freerun.readers.formats import frame, hdf5, matlab, mdf, npy, raw, spreadsheet, tdms, uff, wav
from freerun.readers.job import Job, Reading
from freerun.readers.options import ReadOptions
from freerun.readers.signals.gather import gather
from freerun.readers.signals.signal import Signal
from freerun.readers.text.reader import read_file, read_paste

Origin = TypeVar("Origin")


@dataclass(frozen=True)
class Format(Generic[Origin]):
    title: str
    read: Callable[[Origin, Job], Reading]
    options: tuple[str, ...]


def _gathered(
    signals: Callable[[Origin, Job], Iterable[Signal]],
) -> Callable[[Origin, Job], Reading]:
    return lambda origin, job: gather(signals(origin, job), job)


_TIME = ("time_column", "time_unit", "date_order", "time_zone", "missing")
_GRID = ("decimal", "header_row", "first_data_row", *_TIME)
_BINARY = ("sample_type", "channel_count", "channel_order", "byte_order", "header_bytes")

TEXT = Format("text", read_file, ("encoding", "separator", *_GRID))
PASTE = Format("pasted text", read_paste, ("separator", *_GRID))
FRAME = Format("a data frame", _gathered(frame.signals), _TIME)
RAW = Format("raw binary", raw.read, ("time_column", "time_unit", "missing", *_BINARY))
_MATLAB = Format("a MATLAB file", _gathered(matlab.signals), _TIME)
_HDF5 = Format("an HDF5 file", _gathered(hdf5.signals), _TIME)

_SIGNATURES: dict[bytes, Format[Path]] = {
    # A ZIP archive opens with the name of its first member.
    rb"PK\x03\x04.{26}[^\0]{1,200}?\.npy": Format(
        "a NumPy archive", _gathered(npy.archive_signals), _TIME
    ),
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Format("a spreadsheet", spreadsheet.read, (*_GRID, "sheet")),
    rb"MATLAB \d\.\d MAT-file|.{124}(?:\0[\1\2]IM|[\1\2]\0MI)": _MATLAB,
    rb"(?:.{512}|.{1024}|.{2048})?\x89HDF\r\n": _HDF5,
    rb"TDS[mh].{2}\0\0": Format("a TDMS file", _gathered(tdms.signals), _TIME),
    rb"MDF {5}|UnFinMF ": Format("an MDF file", _gathered(mdf.signals), ("missing",)),
    rb"(?:RIF[FX]|RF64).{4}WAVE": Format("a WAV file", _gathered(wav.signals), ()),
    rb"\x93NUMPY": Format("a NumPy file", _gathered(npy.signals), _TIME),
    rb"\s* {4}-1 *(?:\r?\n|\r) +[1-9]\d{1,3}(?:b|\s*[\r\n](?![-\d\s.]*\Z))": Format(
        "a Universal File (UFF)", _gathered(uff.signals), ("missing",)
    ),
}
# Raw numbers may match the rest by chance, so they count only where no sample type is stated.
_MATLAB_4 = rb"[\0-\x34]\0\0\0.{8}[\0\1]\0\0\0[\x02-\x40]\0\0\0[A-Za-z]\w*\0"
_FOREIGN = {
    rb"\x1f\x8b|7z\xbc\xaf|Rar!": "a compressed archive. Unpack it first",
    rb"%PDF-": "a PDF document. Export the data as CSV",
    rb"PAR1.{0,8}\0": "a Parquet file. Export the data as CSV",
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!a-zA-Z][^>\n]*>\s*<|\[?\s*\{\s*\")": (
        "JSON, XML or HTML. Export the data as CSV"
    ),
}
_LINES_OF_NUMBERS = rb"(?:[^\0-\x08\n]*\n){1,60}?(?:[-+.,;:eE \t]*\d[-+.,;:eE\d \t]*\r?\n){2}"
_SIGNATURE_BYTES = 4096


def identify(path: Path, options: ReadOptions) -> Format[Path]:
    """By content, since extensions such as .dat and .xls are given to anything."""
    _check_is_file(path)
    with path.open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    for signature, found in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return found
    if any(getattr(options, name) is not None for name in _BINARY):
        return TEXT if re.match(_LINES_OF_NUMBERS, start) and not options.header_bytes else RAW
    if re.match(_MATLAB_4, start, re.DOTALL):
        return _MATLAB
    for signature, advice in _FOREIGN.items():
        if re.match(signature, start):
            raise FreerunError(f"It is {advice}.")
    return TEXT


def _check_is_file(path: Path) -> None:
    if path.is_dir():
        raise FreerunError("It is a folder. Choose a file in it.")
    if not path.exists():
        raise FreerunError(f"There is no such file in {path.absolute().parent}. Check the name.")
    if not path.is_file():  # a pipe or a device may never end
        raise FreerunError("It is a device or a pipe. Save its output to a file first.")
