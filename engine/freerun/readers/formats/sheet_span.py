"""How far a sheet reaches, told before the library makes room for every cell that it spans."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from freerun.core import FreerunError, Progress

_SPARSE_CELLS = 5_000_000  # a sheet may span this many cells, however few it fills
_PIECE = 1 << 18
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_OPENDOCUMENT = re.compile(rb"<table:(table|table-row|table-cell)([ />][^<>]*)")
_REPEATED = re.compile(rb'-repeated="(\d{1,18})"')


def check_span(cells: int, unpacked_bytes: int) -> None:
    """A cell that is filled takes up more than a byte."""
    if cells > max(_SPARSE_CELLS, unpacked_bytes):
        raise far_cell()


def far_cell() -> FreerunError:
    return FreerunError(
        "A sheet spans far more cells than it fills. Delete the cells that lie far from the data "
        "(Ctrl+End finds the last), and save it again."
    )


def check_archive(archive: ZipFile, unpacked_bytes: int, progress: Progress) -> None:
    for name in archive.namelist():
        pieces = _pieces(archive, name, progress)
        if name == "content.xml":
            check_span(_opendocument_span(pieces), unpacked_bytes)
        elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
            check_span(_excel_span(pieces), unpacked_bytes)


def _pieces(archive: ZipFile, name: str, progress: Progress) -> Iterator[bytes]:
    """Each ends after a tag, as far as a tag can be found."""
    with archive.open(name) as stream:
        rest = b""
        while more := stream.read(_PIECE):
            progress.check()
            tags, end, tail = more.rpartition(b">")
            yield rest + tags + end
            rest = tail


def _excel_span(pieces: Iterator[bytes]) -> int:
    rows = columns = 0
    for piece in pieces:
        # The stated size counts cells that are only formatted, so it can clear a sheet but no more.
        stated = _DIMENSION.search(piece)
        if stated and _column_number(stated[1]) * int(stated[2]) <= _SPARSE_CELLS:
            return 0
        if cells := _FILLED.findall(piece):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**n for n, letter in enumerate(reversed(letters)))


def _opendocument_span(pieces: Iterator[bytes]) -> int:
    span = row = column = width = 0
    for piece in pieces:
        for tag, attributes in _OPENDOCUMENT.findall(piece):
            count = int(match[1]) if (match := _REPEATED.search(attributes)) else 1
            if tag == b"table":
                row = width = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value-type" in attributes:
                    width = max(width, column)
                    span = max(span, row * width)
    return span
