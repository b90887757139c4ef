"""Delimited and whitespace text."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from freerun.core import FreerunError, Progress
from freerun.data.recording import Recording
from freerun.readers.body import read_body
from freerun.readers.dialect import Dialect, guess_dialect
from freerun.readers.layout import Layout, find_layout
from freerun.readers.options import ReadOptions
from freerun.readers.samples import Samples, check_size
from freerun.readers.source import Source
from freerun.readers.tables import build_tables

# The layout is found from this much of the file, after any rows that the options skip.
HEAD_LINES = 1000
_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_LINES = 60
_HEAD_PIECE = 1 << 16
_READING = 0.95  # the share of the work that is done when the last line is parsed


def read_text(
    path: Path, options: ReadOptions, progress: Progress, head_only: bool = False
) -> tuple[Recording, ReadOptions]:
    """The recording, and the options with each guess filled in."""
    message = f"Reading {path.name}"
    progress.report(0.0, message)
    source = Source.open(path, options.encoding)
    head, whole_file = _head(source, options.first_data_row or options.header_row or 0)
    dialect, layout = _study(head, options)
    start = layout.block.start
    if head_only or whole_file:
        texts = _one_piece(head[start:])
    else:
        texts = _pieces_from(source, start, progress.part(0.0, _READING), message)
    expected_rows = source.estimate_lines()
    # An estimate, so only a clear excess is refused before the rows are counted.
    check_size(expected_rows * len(layout.block.value_columns) / 1.05)
    samples = Samples(layout, len(head) if head_only or whole_file else int(1.1 * expected_rows))
    with closing(texts):
        dialect = read_body(texts, samples, dialect, progress)
    tables, notes, base = build_tables(samples, options, progress, whole_file or not head_only)
    progress.report(1.0, message)
    resolved = options.replace(
        encoding=source.encoding,
        separator=dialect.separator,
        decimal=dialect.stated_decimal,
        header_row=0 if layout.names_row is None else layout.names_row + 1,
        first_data_row=layout.block.start + 1,
        time_column=base.column + 1 if base else 0,
        time_unit=base.unit if base else None,
        date_order=base.date_order if base else None,
    )
    recording = Recording(
        name=path.name, source=str(path.resolve()), tables=tuple(tables), notes=tuple(notes)
    )
    return recording, resolved


def _one_piece(lines: list[str]) -> Generator[str]:
    yield "\n".join([*lines, ""])


def _pieces_from(source: Source, skip: int, progress: Progress, message: str) -> Generator[str]:
    with closing(source.pieces()) as pieces:
        for piece, done in pieces:
            progress.report(done, message)
            *above, text = piece.split("\n", skip)
            skip -= len(above)
            yield text


def _head(source: Source, skipped: int) -> tuple[list[str], bool]:
    """The first lines, and whether they are the whole file."""
    lines: list[str] = []
    with closing(source.pieces(_HEAD_PIECE)) as pieces:
        for piece, _ in pieces:
            lines += piece.split("\n")[:-1]
            wanted = lines[skipped:]
            long = len(wanted) > _FEWEST_HEAD_LINES and sum(map(len, wanted)) > _HEAD_CHARACTERS
            if long or len(wanted) > HEAD_LINES:
                return lines[: skipped + HEAD_LINES], False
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
