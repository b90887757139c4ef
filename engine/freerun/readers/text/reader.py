"""A file or a paste of text, from its first lines to its tables."""

import io
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from freerun.core import FreerunError
from freerun.readers.grid.layout import HEAD_ROWS, Layout, find_layout
from freerun.readers.grid.samples import Samples
from freerun.readers.grid.tables import build_tables
from freerun.readers.job import Job, Reading
from freerun.readers.limits import check_size
from freerun.readers.options import ReadOptions
from freerun.readers.text.body import read_body
from freerun.readers.text.dialect import Dialect, guess_dialect
from freerun.readers.text.source import Lines, Source

_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_LINES = 60
_HEAD_PIECE = 1 << 16
_READING = 0.95  # the share of the work that is done when the last line is parsed


def read_file(path: Path, job: Job) -> Reading:
    return _read(_opened(path, job.options.encoding), job)


def read_paste(text: str, job: Job) -> Reading:
    return _read(_opened(text, None), job)


def head_lines(origin: Path | str, encoding: str | None) -> list[str]:
    return _head(_opened(origin, encoding), 0)[0]


def _opened(origin: Path | str, encoding: str | None) -> Source:
    if isinstance(origin, Path):
        return Source.open(lambda: origin.open("rb"), encoding)
    data = origin.encode(errors="replace")
    return Source.open(lambda: io.BytesIO(data), "utf-8")


def _read(source: Source, job: Job) -> Reading:
    options, progress, head_only = job.options, job.progress, job.rows is not None
    head, whole_file = _head(source, options.first_data_row or options.header_row or 0)
    dialect, layout = _study(head, options)
    start = layout.block.start
    if head_only or whole_file:
        texts = _one_piece(head[start:])
    else:
        texts = _pieces_from(source, start, job)
    expected_rows = source.estimate_lines()
    # An estimate, so only a clear excess is refused before the rows are counted.
    check_size(expected_rows * len(layout.block.value_columns) / 1.05)
    samples = Samples(layout, len(head) if head_only or whole_file else int(1.1 * expected_rows))
    with closing(texts):
        dialect = read_body(texts, samples, dialect, progress)
    reading = build_tables(samples, options, progress, whole_file or not head_only)
    resolved = reading.options.replace(
        encoding=source.encoding,
        separator=dialect.separator,
        decimal=dialect.stated_decimal,
        **layout.row_options(),
    )
    return reading._replace(options=resolved)


def _one_piece(lines: list[str]) -> Generator[Lines]:
    yield Lines.joined(lines)


def _pieces_from(source: Source, skip: int, job: Job) -> Generator[Lines]:
    with closing(source.pieces()) as pieces:
        for piece, done in pieces:
            job.report(_READING * done)
            *above, data = piece.data.split(b"\n", skip)
            skip -= len(above)
            yield Lines(data, piece.length - len(above))


def _head(source: Source, skipped: int) -> tuple[list[str], bool]:
    """The first lines, and whether they are the whole file."""
    lines: list[str] = []
    with closing(source.pieces(_HEAD_PIECE)) as pieces:
        for piece, _ in pieces:
            lines += piece.texts()
            wanted = lines[skipped:]
            long = len(wanted) > _FEWEST_HEAD_LINES and sum(map(len, wanted)) > _HEAD_CHARACTERS
            if long or len(wanted) > HEAD_ROWS:
                return lines[: skipped + HEAD_ROWS], False
    while lines and not lines[-1].strip():
        lines.pop()
    if not lines:
        raise FreerunError("The file is empty. Check that the export or the logging finished.")
    if skipped > len(lines):
        raise FreerunError(
            f"It has only {len(lines)} lines. Set header_row and first_data_row within them."
        )
    return lines, True


def _study(head: list[str], options: ReadOptions) -> tuple[Dialect, Layout]:
    dialect = guess_dialect(head, options)
    lines = [dialect.prepare(line) for line in head]
    layout = find_layout(dialect.grid(lines), dialect.decimal, options)
    if options.decimal is None:
        # Only the data can say: a version number above them has a point in any language.
        start, trial = layout.block.start, dialect.decimal
        dialect = dialect.with_decimal(lines[start:], start + 1)
        if dialect.decimal != trial:
            layout = find_layout(dialect.grid(lines), dialect.decimal, options)
    return dialect, layout
