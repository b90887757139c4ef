"""Lines of text to samples: the regular ones in bulk, the rest a cell at a time."""

import os
import re
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from freerun.core import Progress
from freerun.readers.grid.samples import Entries, Samples
from freerun.readers.text.dialect import Dialect, join_quoted
from freerun.readers.text.regular import RegularLines
from freerun.readers.text.source import Lines

_THREADS = min(os.cpu_count() or 1, 4)  # the C parser releases the GIL
_HEAP_BYTES = 16 << 20
_LINES_AT_ONCE = 20_000
_DECIMAL_LINES = 1000
_FRACTIONAL = re.compile(r"[-+]?\d*[.,][\d.,eE+-]+")


class _Piece(NamedTuple):
    text: Lines
    lines: range  # their numbers in the file
    parser: RegularLines
    parsed: Future[dict[int, Entries] | None]


def read_body(
    texts: Iterable[Lines], samples: Samples, dialect: Dialect, progress: Progress
) -> Dialect:
    """Add the text from the first row of data on. Returns the dialect as it then stands."""
    block = samples.layout.block
    plain = (i for i in samples.wanted if block.columns[i].plain)
    parser = RegularLines(block, dialect, tuple(samples.wanted), frozenset(plain))
    line = block.start + 1
    waiting: deque[_Piece] = deque()
    # Once glibc has freed a block this large, it keeps the parser's buffers from piece to piece
    # and does not map them afresh (M_MMAP_THRESHOLD in mallopt(3)). That saves a quarter.
    np.empty(_HEAP_BYTES, np.uint8)
    with ThreadPoolExecutor(_THREADS) as pool:
        for text in texts:
            if dialect.console:
                text = Lines.joined([dialect.prepare(x) for x in text.texts()])
            if parser.dialect.stated_decimal is None:
                parser = replace(parser, dialect=_with_decimal(parser, text, line))
            lines = range(line, line := line + text.length)
            waiting.append(_Piece(text, lines, parser, pool.submit(parser.parse, text)))
            if len(waiting) > _THREADS + 1:
                _add(waiting.popleft(), samples, progress)
        for piece in waiting:
            _add(piece, samples, progress)
    return parser.dialect


def _with_decimal(parser: RegularLines, text: Lines, first_line: int) -> Dialect:
    """A step test may open with thousands of whole numbers, and show its decimal sign late."""
    dialect = parser.dialect
    signs = ".," if dialect.separator != "comma" or b'"' in text.data else "."
    if not any(sign.encode() in text.data for sign in signs):
        return dialect
    outside_stamps = re.compile(rf"[{signs}](?<!:\d\d.)(?<!\.\d\d\.)\d++(?!\.\d\d(?:\d\d)?\b)")
    lines = text.texts()
    marked = (n for n, line in enumerate(lines) if outside_stamps.search(line))
    for n in islice(marked, _DECIMAL_LINES):
        cells = dialect.split(lines[n])
        if any(_FRACTIONAL.fullmatch(cells[i]) for i in parser.plain if i < len(cells)):
            return dialect.with_decimal(lines[n : n + _DECIMAL_LINES], first_line + n)
    return dialect


def _add(piece: _Piece, samples: Samples, progress: Progress) -> None:
    columns = piece.parsed.result()
    if columns is not None:
        samples.add_columns(columns, piece.lines, piece.parser.dialect.decimal)
        return
    texts = join_quoted(piece.text.texts())
    for start in range(0, len(texts), _LINES_AT_ONCE):
        progress.check()
        part = slice(start, start + _LINES_AT_ONCE)
        _add_irregular(texts[part], piece.lines[part], piece.parser, samples)


def _add_irregular(
    texts: Sequence[str], lines: range, parser: RegularLines, samples: Samples
) -> None:
    dialect, is_regular = parser.dialect, parser.pattern.fullmatch
    numbered = dict(zip(lines, texts, strict=True))
    regular = {line: text for line, text in numbered.items() if is_regular(text)}
    parsed = parser.parse(Lines.joined(list(regular.values())))
    if parsed is None:
        regular, parsed = {}, {}
    others = {line: dialect.split(text) for line, text in numbered.items() if line not in regular}
    kept, rows = samples.sift(others, lines, dialect.decimal)
    is_parsed = np.array([line in regular for line in kept], dtype=bool)
    columns: dict[int, Entries] = {}
    for i in parser.wanted:
        cells = {line: row[i] if i < len(row) else "" for line, row in rows.items()}
        if i in parser.plain:
            columns[i] = numbers = np.empty(len(kept))
            numbers[is_parsed] = parsed.get(i, np.nan)
            numbers[~is_parsed] = [
                samples.number(i, x, n, dialect.decimal) for n, x in cells.items()
            ]
        else:
            cells.update(zip(regular, map(str, parsed.get(i, [])), strict=False))
            columns[i] = [cells.get(line, "") for line in kept]
    samples.add_columns(columns, kept, dialect.decimal)
