"""The cells of one sheet, which unlike text come with their types."""

from collections.abc import Sequence
from datetime import date, datetime, time
from itertools import groupby
from typing import Any

import numpy as np

from freerun.data.recording import Table
from freerun.readers.grid.cells import SIGNS, Kind
from freerun.readers.grid.layout import HEAD_ROWS, find_layout
from freerun.readers.grid.samples import Entries, Samples
from freerun.readers.grid.tables import build_tables
from freerun.readers.job import Job, Reading
from freerun.readers.options import Decimal, ReadOptions
from freerun.readers.text.dialect import Dialect

Cells = list[list[Any]]
_NUMBERS = {float, int}
_FEWEST_ROWS = 3
_ROWS_AT_ONCE = 5000


def side_by_side(rows: Cells) -> list[tuple[int, Cells]]:
    """The areas that hold tables, each with the number of columns to its left.

    An empty column parts two tables only if they start or end in different rows. Otherwise it
    may be a spacer within one.
    """
    extents = [_extent([row[i] for row in rows]) for i in range(len(rows[0]))]
    starts, last = [0], None
    for used, band in groupby(range(len(extents)), lambda i: extents[i] is not None):
        columns = list(band)
        long = [x for i in columns if (x := extents[i]) and len(x) >= _FEWEST_ROWS]
        if used and len(long) > 1:
            extent = min(x.start for x in long), max(x.stop for x in long)
            if last not in (None, extent):
                starts.append(columns[0])
            last = extent
    areas = []
    for left, right in zip(starts, [*starts[1:], len(extents)], strict=True):
        right = max((i + 1 for i in range(left, right) if extents[i] is not None), default=left)
        area = [row[left:right] for row in rows] if right - left < len(extents) else rows
        while area and area[-1].count("") == len(area[-1]):
            area.pop()
        if any(extents[left:right]):
            areas.append((left, area))
    return areas


def _extent(column: Sequence[Any]) -> range | None:
    """The rows from its first value to its last; None if it has not even text."""
    if column.count("") == len(column):
        return None
    first, from_end = (
        next((n for n, cell in enumerate(cells) if _is_value(cell)), len(column))
        for cells in (column, reversed(column))
    )
    return range(first, len(column) - from_end)


def _is_value(cell: Any) -> bool:
    return not isinstance(cell, str) or cell.lstrip(" +-")[:1].isdigit()


def read_area(rows: Cells, left: int, options: ReadOptions, job: Job) -> Reading:
    """`options` counts the columns of the area, and the result those of the sheet."""
    _restore_midnights(rows)
    head = rows[: (options.first_data_row or options.header_row or 0) + HEAD_ROWS]
    stated = options.decimal or _decimal_of(rows)
    decimal = stated or "point"
    layout = find_layout([_texts(row, decimal) for row in head], decimal, options)
    samples = Samples(layout, len(rows))
    for start in range(layout.block.start, len(rows), _ROWS_AT_ONCE):
        job.progress.check()
        _add(samples, rows[start : start + _ROWS_AT_ONCE], start + 1, decimal)
    tables, notes, guesses = build_tables(samples, options, job.progress, job.rows is None)
    guesses = guesses.replace(
        decimal=stated,
        time_column=guesses.time_column and guesses.time_column + left,
        **layout.row_options(),
    )
    return Reading([_moved(table, left) for table in tables], notes, guesses)


def _moved(table: Table, left: int) -> Table:
    channels = [
        channel.replace(name=f"column {n + left}") if channel.name == f"column {n}" else channel
        for channel, n in zip(table.channels, table.columns, strict=True)
    ]
    return table.replace(channels=channels, columns=[n + left for n in table.columns])


def _restore_midnights(rows: Cells) -> None:
    """The library gives a stamp at midnight as a date, which would pass as having no time."""
    for i in range(len(rows[0])):
        if {date, datetime} <= {type(row[i]) for row in rows}:
            for row in rows:
                if type(row[i]) is date:
                    row[i] = datetime.combine(row[i], time())


def _decimal_of(rows: Cells) -> Decimal | None:
    """The decimal sign of numbers that are stored as text. Titles above the values have no say."""
    first = next((n for n, row in enumerate(rows) if set(map(type, row)) != {str}), 0)
    lines = [
        "\t".join(x for x in row if isinstance(x, str)) if str in map(type, row) else ""
        for row in rows[first:]
    ]
    return Dialect("tab").with_decimal(lines, first + 1).stated_decimal


def _texts(cells: Sequence[Any], decimal: Decimal) -> list[str]:
    return [
        repr(cell).removesuffix(".0").replace(".", SIGNS[decimal])
        if type(cell) is float
        else " ".join(str(cell).split())
        for cell in cells
    ]


def _add(samples: Samples, rows: Cells, first_line: int, decimal: Decimal) -> None:
    block, lines = samples.layout.block, range(first_line, first_line + len(rows))
    odd = {
        line: _texts(row, decimal)
        for line, row in zip(lines, rows, strict=True)
        if any(isinstance(row[i], str) for i in block.value_columns)
    }
    kept, judged = samples.sift(odd, lines, decimal)
    lost = [""] * len(rows[0])
    rows = [lost if judged.get(line) == () else rows[line - first_line] for line in kept]
    columns: dict[int, Entries] = {}
    for i in samples.wanted:
        cells = [row[i] for row in rows]
        plain = block.columns[i].kind is not Kind.STAMP and set(map(type, cells)) <= _NUMBERS
        columns[i] = np.array(cells, dtype=float) if plain else _texts(cells, decimal)
    samples.add_columns(columns, kept if odd else lines, decimal)
