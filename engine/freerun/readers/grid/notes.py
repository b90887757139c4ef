"""What a reader tells the user about lines, cells and columns that it did not take as written."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError
from freerun.readers.grid.block import Row, Verdict
from freerun.readers.grid.cells import Kind
from freerun.readers.grid.layout import Layout
from freerun.readers.grid.samples import Samples, Tally
from freerun.readers.job import listed, note, warning

OVERLOAD = 9.9e37  # what SCPI instruments write for a reading out of range
_DIGITS = re.compile(r"[-+(]?\d")
_SENTINELS = (-999.0, -999.25, -999.9, -6999.0, -7999.0, -9999.0, -9999.9, -99999.0)


def blank_markers(samples: Samples, missing: float | None) -> list[Diagnostic]:
    """Turn overloads and the user's marker into NaN, in place."""
    overloads: dict[int, int] = {}
    notes = []
    for i in samples.wanted:
        values = samples.column(i)
        if missing is not None:
            values[values == missing] = np.nan
        low, high = _limits(values)
        if max(-low, high) >= OVERLOAD:
            over = (values >= OVERLOAD) | (values <= -OVERLOAD)
            values[over], overloads[i] = np.nan, int(over.sum())
        if low in _SENTINELS and not (values[values > low] < low / 2).any():
            message = (
                f"{_titles(samples, [i])} holds {low:g}, far from its other values. If that marks "
                f"a missing value, set missing to {low:g}."
            )
            notes.append(warning("possible-marker", message))
    if overloads:
        message = (
            f"Infinite or overloaded readings, taken as missing: {sum(overloads.values()):,} in "
            f"{_titles(samples, list(overloads))}."
        )
        notes.append(note("overload", message))
    return notes


def line_notes(samples: Samples, timed: bool) -> Iterator[Diagnostic]:
    layout, skipped = samples.layout, samples.skipped
    torn = skipped[Verdict.TORN]
    if torn.count > samples.rows / 2:
        raise FreerunError(
            f"Most lines do not fit the table that starts at line {layout.block.start + 1}: "
            f"{torn}. Set separator, decimal or first_data_row, or save each table by itself."
        )
    block = layout.block
    if skipped[Verdict.MESSAGE].count > samples.rows and 3 * len(block.value_columns) < block.width:
        raise FreerunError(
            "It holds prose, not a table of numbers. If there is a table, set first_data_row."
        )
    above = Tally()
    for line, row in layout.preamble:
        above.add(line, " ".join(filter(None, row)))
    if above.count:
        lost = any(_may_be_sample(layout, line, row) for line, row in layout.preamble)
        message = f"Lines above the data that were not read as samples: {above}."
        yield (warning if lost else note)("preamble", message)
    if skipped[Verdict.MESSAGE].count:
        yield note("text-lines", f"Lines of text that were skipped: {skipped[Verdict.MESSAGE]}.")
    if skipped[Verdict.BLANK].count:
        yield note("blank-lines", f"Blank lines that were skipped: {skipped[Verdict.BLANK]}.")
    fate = "" if timed else " Inside the record, each leaves a row of missing values."
    if skipped[Verdict.EMPTY].count:
        yield note("empty-rows", f"Empty rows: {skipped[Verdict.EMPTY]}.{fate}")
    if samples.short.count:
        message = f"Short rows, whose last columns are taken as missing: {samples.short}."
        yield warning("short-rows", message)
    if torn.count:
        yield warning("torn-lines", f"Lines that do not fit the table were skipped: {torn}.{fate}")


def cell_notes(
    samples: Samples, kept: Sequence[int], clocks: Sequence[int]
) -> Iterator[Diagnostic]:
    layout = samples.layout
    for i in kept:
        if tally := samples.unreadable.get(i):
            message = f"Cells of {_titles(samples, [i])} that cannot be read are missing: {tally}."
            yield warning("unreadable-cells", message)
    if samples.grouped.count:
        yield note("thousands", f"Numbers read as having thousands marks: {samples.grouped}.")
    columns = layout.block.columns
    left = [i for i in range(len(columns)) if i not in kept and i not in layout.explained]
    text = [i for i in left if columns[i].kind is Kind.TEXT or i in samples.unreadable]
    if text:
        example = columns[text[0]].example or samples.unreadable[text[0]].example
        message = f"Left out, since it is text such as {example[:40]!r}: {_titles(samples, text)}."
        yield (warning if _DIGITS.match(example) else note)("text-columns", message)
    named = [i for i in left if i not in text and layout.channels[i].name]
    if empty := [i for i in named if columns[i].kind is not Kind.STAMP]:
        yield note("empty-columns", f"Left out, since it has no values: {_titles(samples, empty)}.")
    if not layout.header and _splits_decimals(layout):
        message = (
            "The line above the data has fewer names than there are columns. If commas part both "
            "the columns and the decimals, export the file again with another separator."
        )
        yield warning("short-header", message)
    unnamed = [i for i in kept if not layout.channels[i].name and i not in clocks]
    if unnamed and 0 < len(layout.header) < layout.block.least:
        message = f"The header is too short to name {_titles(samples, unnamed)}. Check the others."
        yield warning("short-header", message)


def _splits_decimals(layout: Layout) -> bool:
    """Two names over '1,5,2,25': a program wrote decimal commas between commas."""
    line, names = layout.preamble[-1] if layout.preamble else (0, ())
    columns = layout.block.columns
    whole = all(column.example.lstrip("-").isdigit() for column in columns)
    return whole and line == layout.block.start and 2 <= len(names) <= len(columns) - 2


def _may_be_sample(layout: Layout, line: int, row: Row) -> bool:
    numbers = sum(bool(_DIGITS.match(text)) for text in row)
    under_header = layout.names_row is not None and line > layout.names_row
    if layout.names_row is not None and not under_header and row[0][:1].isalpha():
        return False  # a named setting, such as LabVIEW's with a value for each channel
    return numbers >= (1 if under_header else max(len(layout.block.value_columns), 2))


def _limits(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values, initial=np.inf)), float(
        np.fmax.reduce(values, initial=-np.inf)
    )


def _titles(samples: Samples, columns: Sequence[int]) -> str:
    names = [samples.layout.channels[i].name for i in columns]
    titles = [f"'{x}'" if x else f"column {i + 1}" for i, x in zip(columns, names, strict=True)]
    return listed(titles)
