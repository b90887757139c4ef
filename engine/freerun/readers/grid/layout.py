"""The layout of a grid of cells, whether it came from text or from a spreadsheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from freerun.core import FreerunError
from freerun.data.dataset import Channel
from freerun.readers.grid.block import Block, Column, Grid, Row, find_block
from freerun.readers.grid.cells import Kind
from freerun.readers.grid.headings import Headings, find_headings
from freerun.readers.grid.settings import stated_step, states_spectrum
from freerun.readers.grid.units import is_unit, split_label
from freerun.readers.limits import MAX_COLUMNS
from freerun.readers.options import Decimal, ReadOptions

HEAD_ROWS = 1000  # the layout is found from this many, after any that the options skip
_NAME_KEY = re.compile(r"source|channel", re.IGNORECASE)
_Y_UNIT_KEY = re.compile(r"(?:vertical|y)[ _]?units?", re.IGNORECASE)
_X_UNIT_KEY = re.compile(r"(?:horizontal|x)[ _]?units?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    block: Block
    names_row: int | None  # an index into the grid
    header: tuple[str, ...]  # that row's cells
    preamble: tuple[tuple[int, Row], ...]  # other rows above the data, with their numbers from 1
    channels: tuple[Channel, ...]  # one for each column; the name is empty if the file gives none
    explained: frozenset[int]  # columns that hold settings, names or units, not samples
    stated_step: tuple[float, str] | None  # seconds, and the words that say so
    spectrum: bool
    side_by_side: bool = True  # a second time column starts another run

    def row_options(self) -> dict[str, int]:
        header_row = 0 if self.names_row is None else self.names_row + 1
        return {"header_row": header_row, "first_data_row": self.block.start + 1}


def find_layout(grid: Grid, decimal: Decimal, options: ReadOptions) -> Layout:
    """`grid` holds the first rows of a file, as text without surrounding blanks."""
    header_row, first_row = options.header_row, options.first_data_row
    if header_row and first_row and header_row >= first_row:
        raise FreerunError("header_row must be above first_data_row. Change one of them.")
    if (widest := max(map(len, grid), default=0)) > MAX_COLUMNS:
        raise FreerunError(
            f"A row has {widest:,} cells, and the limit is {MAX_COLUMNS:,}. Save the data with "
            "one sample a row and one channel a column."
        )
    block = find_block(grid, decimal, first_row - 1 if first_row else None, header_row or 0)
    beside = _settings_beside(grid[block.start :], block)
    explained = {column for key in beside for column in (key, key + 1)}
    if explained.issuperset(block.value_columns):
        beside, explained = {}, set()
    columns = [Column(Kind.TEXT) if i in explained else c for i, c in enumerate(block.columns)]
    block = replace(block, columns=tuple(columns))
    headings = find_headings(grid, block, decimal, header_row)
    channels = list(headings.channels)
    for key, pairs in beside.items():
        _name_from_settings(channels, [i for i in block.value_columns if i > key], pairs)
    explained |= _name_from_cells(channels, block)
    preamble = tuple(
        (n + 1, row)
        for n, row in enumerate(grid[: block.start])
        if any(row) and n not in (headings.names_row, headings.units_row)
    )
    single = _single_values(grid, block, headings)
    explained |= {i for i, pair in single.items() if stated_step([pair], decimal)}
    settings = [
        *single.values(),
        *(pair for pairs in beside.values() for pair in pairs),
        *(row for _, row in preamble),
    ]
    spectrum = states_spectrum(settings)
    return Layout(
        block=block,
        names_row=headings.names_row,
        header=() if headings.names_row is None else tuple(grid[headings.names_row]),
        preamble=preamble,
        channels=tuple(channels),
        explained=frozenset(explained),
        stated_step=None if spectrum else stated_step(settings, decimal),
        spectrum=spectrum,
    )


def _settings_beside(rows: Grid, block: Block) -> dict[int, list[Row]]:
    """Keys with their values, by the column of the keys: a short list beside the first samples."""
    found: dict[int, list[Row]] = {}
    for i, column in enumerate(block.columns[:-1]):
        if column.kind is not Kind.TEXT or i - 1 in found:
            continue
        pairs = {n: row[i : i + 2] for n, row in enumerate(rows) if any(row[i : i + 2])}
        keys = [pair[0] for pair in pairs.values()]
        listed = all(keys) and len(set(keys)) == len(keys) and max(pairs) < len(rows) - 1
        if listed and min(pairs) < 3 and any(any(pair[1:]) for pair in pairs.values()):
            found[i] = list(pairs.values())
    return found


def _name_from_settings(channels: list[Channel], following: Sequence[int], pairs: Grid) -> None:
    """Settings beside the data describe the next two columns, x and y."""
    if len(following) < 2 or any(channels[i].name for i in following[:2]):
        return

    def value(key: re.Pattern[str]) -> str:
        return next((pair[-1] for pair in pairs if len(pair) > 1 and key.fullmatch(pair[0])), "")

    channels[following[0]] = Channel(name="", unit=value(_X_UNIT_KEY))
    channels[following[1]] = Channel(name=value(_NAME_KEY), unit=value(_Y_UNIT_KEY))


def _name_from_cells(channels: list[Channel], block: Block) -> set[int]:
    """Names and units that every row repeats around its numbers. Returns the columns used up."""
    repeated = {
        i: column.example
        for i, column in enumerate(block.columns)
        if column.kind is Kind.TEXT and column.constant
    }
    used = set()
    for i in block.value_columns:
        label, unit = block.columns[i].label, block.columns[i].unit
        if repeated.get(i - 1, "").endswith((":", "=")):
            label = repeated[i - 1][:-1]
            used.add(i - 1)
        if is_unit(after := repeated.get(i + 1, "").rstrip(",;")):
            unit = after
            used.add(i + 1)
        inline = split_label(label)
        name = inline.name or channels[i].name
        channels[i] = Channel(name=name, unit=channels[i].unit or inline.unit or unit)
    return used


def _single_values(grid: Grid, block: Block, headings: Headings) -> dict[int, Row]:
    """Names with one value under them and nothing more, by column."""
    if headings.names_row is None:
        return {}
    below = [row for row in grid[headings.names_row + 1 :] if any(row)]
    found: dict[int, Row] = {}
    for i, name in enumerate(grid[headings.names_row] if len(below) > 2 else []):
        if name and not any(any(row[i : i + 1]) for row in below[2:]):
            values = [row[i] for row in below[:2] if any(row[i : i + 1])]
            if len(values) == 1 or (values and headings.units_row is not None):
                found[i] = [name, *reversed(values)]
    return found
