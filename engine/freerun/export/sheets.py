"""Tables and curves as CSV, or with tabs for the clipboard."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from freerun.analysis.charts.description import Band, Bars, Chart, Colour, Line, Plot, Points
from freerun.analysis.details.presenter import Cell, TextTable
from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError
from freerun.core.cells import inert
from freerun.data.dataset import Dataset
from freerun.export.templates import printable

Columns = list[tuple[str, Floats]]
MOST_PASTED_ROWS = 1_000_000  # about as many as a spreadsheet has
_BLOCK = 10_000


def as_csv(content: Columns | Sequence[TextTable]) -> bytes:
    """With the mark by which a spreadsheet knows UTF-8."""
    return _written(content, ",").encode("utf-8-sig")


def as_pasted(content: Columns | Sequence[TextTable]) -> str:
    if any(isinstance(each, tuple) and len(each[1]) > MOST_PASTED_ROWS for each in content):
        raise FreerunError(
            f"The clipboard takes up to {MOST_PASTED_ROWS:,} rows. Save these numbers as CSV."
        )
    return _written(content, "\t")


def chart_columns(chart: Chart) -> Columns:
    """Every value of every curve. Each x stands before the curves that share it."""
    columns: Columns = []
    latest, names = None, {mark.colour: mark.label for mark in chart.legend[::-1]}
    for plot in (p for column in zip_longest(*chart.rows) for p in column if p):
        for x, curves in _curves(plot, names):
            if latest is None or latest[0] != plot.x.label or not np.array_equal(latest[1], x):
                columns.append(latest := (plot.x.label, x))
            for words, y in curves:
                columns.append((", ".join(filter(None, (plot.title, plot.y.label, *words))), y))
    return columns


def data_columns(data: Dataset) -> Columns:
    return _leading(data) + [(c.label, y) for c, y in zip(data.outputs, data.y.T, strict=True)]


def _leading(data: Dataset) -> Columns:
    columns = [(f"Time ({data.time_unit})", data.time)] if data.sample_time else []
    if len(data.lengths) > 1:
        columns.insert(0, ("Part", np.repeat(np.arange(len(data.lengths)) + 1.0, data.lengths)))
    return columns + [(c.label, u) for c, u in zip(data.inputs, data.u.T, strict=True)]


def run_columns(validation: Validation) -> Columns:
    data = validation.data
    columns = _leading(data)
    for channel, y, run in zip(data.outputs, data.y.T, validation.simulated.T, strict=True):
        columns += [(channel.label, y)] * bool(np.isfinite(y).any())
        columns.append((channel.replace(name=f"{channel.name} simulated").label, run))
    return columns


def _curves(
    plot: Plot, names: dict[Colour, str]
) -> Iterable[tuple[Floats, list[tuple[tuple[str, ...], Floats]]]]:
    for mark in plot.marks:
        # A mark with no label of its own goes under that of its colour.
        alike, shape = names.get(mark.colour, ""), type(mark).__name__.lower()
        name = mark.label or (alike and f"{alike} ({shape})")
        match mark:
            case Line() | Points():
                yield mark.x, [((name,), mark.y)]
            case Band():
                yield mark.x, [((name, "low"), mark.low), ((name, "high"), mark.high)]
            case Bars():
                yield (mark.edges[1:] + mark.edges[:-1]) / 2, [((name,), mark.heights)]


def _written(content: Columns | Sequence[TextTable], separator: str) -> str:
    stream = io.StringIO()
    # Quotes keep a name whole in a spreadsheet that splits at semicolons.
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    quoting = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)

    def write(row: Sequence[Cell]) -> None:
        cells = [_cell(cell) for cell in row]
        (quoting if separator == "," and ";" in "".join(cells) else writer).writerow(cells)

    tables = [each for each in content if isinstance(each, TextTable)]
    for number, table in enumerate(tables):
        titles: list[list[Cell]] = [[]] * bool(number) + [[table.title]] * (len(tables) > 1)
        for row in (*titles, table.headings, *table.rows):
            write(row)
    if columns := [each for each in content if isinstance(each, tuple)]:
        write([name for name, _ in columns])
        for start in range(0, max(len(values) for _, values in columns), _BLOCK):
            block = (map(repr, values[start : start + _BLOCK].tolist()) for _, values in columns)
            lines = map(separator.join, zip_longest(*block, fillvalue=""))
            stream.write("\n".join(lines).replace("nan", "") + "\n")
    return stream.getvalue()


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return inert(printable(cell))
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell))
    return "" if cell is None else str(cell)
