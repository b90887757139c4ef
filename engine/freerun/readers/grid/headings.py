"""The names and units above a block of numbers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from freerun.data.dataset import Channel
from freerun.readers.grid.block import Block, Grid, Row
from freerun.readers.grid.cells import COMMENT, Kind, read_cell
from freerun.readers.grid.units import clock_unit, is_unit, names_time, split_label, unbracket
from freerun.readers.options import Decimal

_NEARBY = 8  # rows above the data that may be headings
_UNIT_KEY = re.compile(r"(?:y[ _])?units?(?:[ _]label)?:?", re.IGNORECASE)
_LEGEND = re.compile(
    r"[#%]+\s*(?:col(?:umn)?\.?\s*)?(\d+(?: \d+)*)\s*[-:=.)]?\s+([^\W\d][^:]*)", re.I
)


@dataclass(frozen=True)
class Headings:
    names_row: int | None
    units_row: int | None
    channels: list[Channel]  # one for each column; the name is empty where the file gives none


def find_headings(grid: Grid, block: Block, decimal: Decimal, header_row: int | None) -> Headings:
    """`header_row` is the option: from 1, with 0 for none."""
    nearby = [n for n in range(block.start) if any(grid[n])][-_NEARBY:]
    settings = [n for n in nearby if _is_setting(grid[n], decimal)]
    if len(block.columns) == 2 and len(settings) > 1:  # 'Model,X3' among them is no header either
        nearby = [n for n in nearby if n >= settings[-1]]
    if header_row:
        nearby = [n for n in range(header_row - 1, block.start) if any(grid[n])][:_NEARBY]
    aligned = {n: _align(grid, n, block, decimal) for n in nearby}
    with_units = {
        above: below
        for above, below in pairwise(nearby)
        if _holds_units(aligned[below], block) and _is_full(aligned[above], block)
    }
    names_row = header_row - 1 if header_row else None
    if header_row is None:
        scores = {
            n: _score(grid[n], aligned[n], block, decimal, n in with_units)
            for n in reversed(nearby)
            if n not in with_units.values() or n in with_units
        }
        names_row = max((n for n in scores if scores[n] > 0), key=scores.__getitem__, default=None)
    if names_row is None or names_row not in aligned:
        channels = _from_legend(grid[: block.start], len(block.columns))
        return Headings(None, None, _with_unit_setting(channels, grid[: block.start]))
    channels = _number_groups([split_label(text) for text in aligned[names_row]], block)
    units_row = with_units.get(names_row)
    if units_row is not None:
        channels = _with_units(channels, aligned[units_row])
    return Headings(names_row, units_row, _with_unit_setting(channels, grid[:names_row]))


def stacked_heading(
    rows: Mapping[int, Row], line: int, block: Block, decimal: Decimal
) -> list[Channel] | None:
    """The channels that a line among the data names, if it heads another table.

    `rows` holds, by line, at least the rows that are not plain data.
    """

    def words(n: int) -> list[str] | None:
        row = rows.get(n, ())
        cells = [*row, *[""] * len(block.columns)][: len(block.columns)]
        kinds = {read_cell(cells[i], decimal).kind for i in block.value_columns[1:]}
        fits = not any(row[len(cells) :]) and cells[block.value_columns[0]]
        return cells if fits and kinds == {Kind.TEXT} and not COMMENT.match(row[0]) else None

    names, below = words(line), words(line + 1)
    if not names or _holds_units(names, block) or block.columns[0].kind is Kind.EMPTY:
        return None
    has_units = below is not None and _holds_units(below, block)
    # A message has as many words only by chance, and seldom a blank line above it as well.
    parted = any(n in rows and not any(rows[n]) for n in range(line - 3, line))
    if not parted or (below and not has_units):
        return None
    channels = [split_label(text) for text in names]
    return _with_units(channels, below) if below and has_units else channels


def _is_setting(row: Row, decimal: Decimal) -> bool:
    return [read_cell(text, decimal).kind for text in row if text] == [Kind.TEXT, Kind.NUMBER]


def _align(grid: Grid, number: int, block: Block, decimal: Decimal) -> list[str]:
    """The row's cells over the columns that they belong to."""
    row = list(grid[number])
    if mark := COMMENT.match(row[0]):
        row[0] = row[0][mark.end() :] or row[0]
    width = len(block.columns)
    used = [i for i, column in enumerate(block.columns) if column.kind is not Kind.EMPTY]
    names = [text for text in row if text]
    if len(names) == len(used) and any(text and i not in used for i, text in enumerate(row)):
        stray = any(i >= len(row) or not row[i] for i in used)
        if stray:  # lined up by eye, with extra tabs
            placed = dict(zip(used, names, strict=True))
            return [placed.get(i, "") for i in range(width)]
    if len(row) == used[-1] and _first_column_unnamed(row, grid, block, decimal):
        row.insert(0, "")
    return (row + [""] * width)[:width]


def _first_column_unnamed(row: Row, grid: Grid, block: Block, decimal: Decimal) -> bool:
    """Whether a row that is one name short leaves out the time or row label in front."""
    kinds = [column.kind for column in block.columns]
    if kinds[:2] == [Kind.STAMP, Kind.STAMP]:
        return True
    if names_time(split_label(row[0]).name):
        return False
    cells = [read_cell(r[0], decimal) for r in grid[block.start :][:50] if len(r) == block.width]
    return kinds[0] is not Kind.NUMBER or not any(b.value <= a.value for a, b in pairwise(cells))


def _is_full(cells: Row, block: Block) -> bool:
    return sum(not cells[i] for i in block.value_columns) <= (len(block.value_columns) > 2)


def _holds_units(cells: Row, block: Block) -> bool:
    texts = [cells[i] for i in block.value_columns if cells[i]]
    if any(names_time(text) and not clock_unit(unbracket(text)) for text in texts):
        return False
    units = sum(is_unit(text) or unbracket(text) != text for text in texts)
    return units > 0 and 3 * units >= len(texts)


def _score(row: Row, cells: Row, block: Block, decimal: Decimal, has_units: bool) -> float:
    """How well a row names the columns; 0 if it is a title, a setting or a sentence."""
    texts = [cells[i] for i in block.value_columns if any(map(str.isalnum, cells[i]))]
    if len(texts) < min(2, len(block.value_columns)) or len(row) < block.least - 1:
        return 0
    if row[0].endswith(":") or not _can_be_names(texts, decimal, has_units):
        return 0
    comment = bool(COMMENT.match(row[0])) and len(row[0]) > 1
    surplus = sum(map(bool, row[len(block.columns) :]))
    if comment and (surplus or len(texts) < len(block.value_columns) - 1):
        return 0
    if surplus > 2 and not has_units:
        return 0
    # Names may repeat under a row of groups, but seldom as much as 'Avg' or 'Smp' do.
    return min(len(texts), 2 * len(set(texts))) - 0.5 * comment


def _can_be_names(texts: Sequence[str], decimal: Decimal, has_units: bool) -> bool:
    """Numbers pass as names only where they number the channels, as in 'time, 1, 2'."""
    cells = [read_cell(text, decimal) for text in texts if not text[0].isalpha()]
    if any(cell.kind is Kind.STAMP for cell in cells):
        return False
    numbers = [cell.value for cell in cells if cell.kind is Kind.NUMBER]
    if not numbers or has_units:
        return True
    rising = all(a < b for a, b in pairwise(numbers))
    few = 2 * len(numbers) < len(texts) and all(map(float.is_integer, numbers))
    return rising and (few or names_time(texts[0]))


def _number_groups(channels: list[Channel], block: Block) -> list[Channel]:
    """A name followed by blank cells covers them all: 'u', '' become 'u 1', 'u 2'."""
    named = [i for i, channel in enumerate(channels) if channel.name]
    for first, stop in pairwise([*named, len(channels)]):
        group = [i for i in block.value_columns if first <= i < stop]
        if len(group) > 1 and group[0] == first and not names_time(channels[first].name):
            head = channels[first]
            for number, i in enumerate(group, 1):
                channels[i] = head.replace(name=f"{head.name} {number}")
    return channels


def _with_units(channels: list[Channel], units: Row) -> list[Channel]:
    padded = [*units, *[""] * len(channels)]
    return [c.replace(unit=c.unit or unbracket(u)) for c, u in zip(channels, padded, strict=False)]


def _with_unit_setting(channels: list[Channel], preamble: Grid) -> list[Channel]:
    """Units from a row such as 'Unit, V, A', whose key stands over the first column."""
    for row in reversed(preamble):
        if row and _UNIT_KEY.fullmatch(row[0]):
            return _with_units(channels, ["", *row[1:]])
    return channels


def _from_legend(preamble: Grid, width: int) -> list[Channel]:
    """Names from comments like '# Column 2: speed (rpm)' or '% 3 4 Current [A] left, right'."""
    channels = [Channel(name="")] * width
    entries = [match for row in preamble if (match := _LEGEND.match(" ".join(row)))]
    for entry in entries if len(entries) > 1 else []:
        numbers = entry[1].split()
        described = split_label(re.split(r" \d+\.\d", entry[2])[0])
        parts = [part.strip() for part in described.name.split(",")]
        units = described.unit.split(",")
        if len(parts) != len(numbers):
            continue
        stem, _, parts[0] = parts[0].rpartition(" ")
        for offset, part in enumerate(parts):
            if 0 <= (column := int(numbers[0][:9]) - 1 + offset) < width:
                unit = units[offset] if len(units) == len(parts) else described.unit
                channels[column] = Channel(name=f"{stem} {part}".strip(), unit=unit)
    return channels
