"""The way in: check that a path can be read, and hand it to the reader for its format."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from freerun.core import FreerunError, Progress
from freerun.data.recording import Recording
from freerun.readers.options import ReadOptions
from freerun.readers.text import read_text

_SIGNATURES = {
    rb"PK\x03\x04": "a spreadsheet or a ZIP archive",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"TDS[mh]": "a TDMS file",
    rb"MDF {5}|UnFinMF ": "an MDF file",
    rb"(?:RIFF|RF64)(?s:....)WAVE": "a WAV file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x1f\x8b": "a gzip archive",
    rb"%PDF-": "a PDF document",
    rb" {4}-1 *\r?\n +(?:15|18|55|58|82|151|164|2411)(?:b| *\r?\n)": "a Universal File (UFF)",
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!a-zA-Z][^>\n]*>\s*<|\[?\s*\{\s*\")": "JSON, XML or HTML",
}


class Preview(NamedTuple):
    recording: Recording  # the first rows only
    options: ReadOptions  # the guesses filled in; None where those rows do not tell


def read(path: str | PathLike[str], progress: Progress | None = None, **options: Any) -> Recording:
    """The channels in a file. `options` are the fields of `ReadOptions`; the rest is guessed.

    Whatever was skipped or assumed is in the recording's `notes`.
    """
    return _read(Path(path), ReadOptions(**options), progress or Progress(), head_only=False)[0]


def preview(path: str | PathLike[str], options: ReadOptions | None = None) -> Preview:
    """The first rows of a file of any size, and how they were read."""
    return Preview(*_read(Path(path), options or ReadOptions(), Progress(), head_only=True))


def _read(
    path: Path, options: ReadOptions, progress: Progress, head_only: bool
) -> tuple[Recording, ReadOptions]:
    try:
        _check_is_text_file(path)
        return read_text(path, options, progress, head_only)
    except FreerunError as error:
        problem = str(error)
    except UnicodeError as error:
        problem = f"It is not in that encoding ({error}). Set another encoding."
    except OSError as error:
        problem = f"{error.strerror}. Check its permissions, and that no other program holds it."
    raise FreerunError(f"Cannot read {path.name or path}. {problem}")


def _check_is_text_file(path: Path) -> None:
    if path.is_dir():
        raise FreerunError("It is a folder. Choose a file in it.")
    if not path.exists():
        raise FreerunError(f"There is no such file in {path.absolute().parent}. Check the name.")
    if not path.is_file():  # a pipe or a device may never end
        raise FreerunError("It is a device or a pipe. Save its output to a file first.")
    with path.open("rb") as stream:
        start = stream.read(256)
    for signature, name in _SIGNATURES.items():
        if re.match(signature, start):
            raise FreerunError(
                f"It is {name}, and Freerun reads only tables of text. Export the data as CSV."
            )
