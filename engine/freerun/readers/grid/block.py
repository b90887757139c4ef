"""The block of numbers in a grid of cells, and the test of whether a row belongs to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from freerun.core import FreerunError
from freerun.readers.grid.cells import COMMENT, Cell, Kind, read_cell
from freerun.readers.options import Decimal

Row = Sequence[str]
Grid = Sequence[Row]
VALUES = (Kind.NUMBER, Kind.STAMP)
_WORD = re.compile(r"[^\W\d_]{3}")


class Verdict(Enum):
    DATA = auto()
    BLANK = auto()
    EMPTY = auto()  # separators and nothing else
    MESSAGE = auto()
    LABELLED = auto()  # numbers after a word, in a first column that is otherwise empty
    TORN = auto()  # what is left of a sample


@dataclass(frozen=True)
class Column:
    kind: Kind
    plain: bool = True  # its numbers need no more than the fast parser
    label: str = ""  # what is written before and after each number
    unit: str = ""
    example: str = ""
    constant: bool = False

    def accepts(self, cell: Cell) -> bool:
        if cell.kind in (Kind.EMPTY, Kind.MISSING) or self.kind is Kind.TEXT:
            return True
        # '5 mV' among volts must not be read as 5.
        same = cell.label == self.label and cell.unit in ("", self.unit)
        return same and cell.kind is (Kind.NUMBER if self.kind is Kind.EMPTY else self.kind)


@dataclass(frozen=True)
class Block:
    start: int  # index of the first row of data
    width: int  # cells in a usual row
    least: int  # cells in the shortest row that is whole
    columns: tuple[Column, ...]

    @cached_property
    def value_columns(self) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column.kind in VALUES]

    def judge(self, row: Row, cells: Sequence[Cell]) -> Verdict:
        if not any(row):
            return Verdict.EMPTY if len(row) >= max(self.least, 2) else Verdict.BLANK
        worded = cells[0].kind is Kind.TEXT
        if worded and COMMENT.match(row[0]) and not COMMENT.match(self.columns[0].example):
            return Verdict.MESSAGE
        good = bad = 0
        for i in self.value_columns:
            if i < len(row) and row[i]:
                accepted = self.columns[i].accepts(cells[i])
                good, bad = good + accepted, bad + (not accepted)
        beyond = next(
            (cell for cell in cells[len(self.columns) :] if cell.kind is not Kind.EMPTY), None
        )
        whole = len(row) >= self.least and (beyond is None or beyond.kind is Kind.TEXT)
        first = self.columns[0].kind
        labelled = worded and first is not Kind.TEXT and row[0][0].isalpha()
        if labelled and first is Kind.EMPTY:
            return Verdict.LABELLED if whole and good and not bad else Verdict.MESSAGE
        if whole and not labelled and good >= bad and (good or not worded):
            return Verdict.DATA
        values = sum(cell.kind in VALUES and not cell.label for cell in cells)
        wordy = any(
            cell.label or (cell.kind is Kind.TEXT and _WORD.search(text))
            for text, cell in zip(row, cells, strict=True)
        )
        return Verdict.MESSAGE if wordy and 2 * values < sum(map(bool, row)) else Verdict.TORN


def find_block(grid: Grid, decimal: Decimal, first: int | None, earliest: int) -> Block:
    """The rows that share the commonest pattern of numbers, from `first` if that is known."""
    cells = [[read_cell(text, decimal) for text in row] for row in grid]
    earliest = earliest if first is None else first
    typical = _typical_rows(grid, cells, earliest)
    width = len(grid[typical[0]])
    block = _describe(grid, cells, typical, width)
    if first is None and _counts_columns(grid, typical):
        first, typical = typical[1], typical[1:]
    if first is None:
        headings = [n for n in range(earliest, len(grid)) if _is_heading(block, cells[n])]
        typical = _without_false_start(
            typical, [n for n in headings if len(grid[n]) >= block.least]
        )
        top = max((n + 1 for n in headings if n < typical[0]), default=earliest)
        first = next(
            n
            for n in range(top, typical[0] + 1)
            if n == typical[0] or _opens(block, grid[n], cells[n])
        )
    rows = sorted({*typical, *_opening_run(block, grid, cells, first)})
    rows += [n for n in range(rows[-1] + 1, len(grid)) if _holds_data(block, grid[n], cells[n])]
    above = next((row for row in reversed(grid[:first]) if any(row)), [])
    # Columns that are named but mostly left off, such as a rate that only the first row holds.
    span = max(width, min(_filled(above), max(_filled(grid[n]) for n in rows)))
    described = _describe(grid, cells, rows, span)
    lengths = Counter(len(grid[n]) for n in range(first, len(grid)) if _has_value(cells[n]))
    ragged = [length for length, count in lengths.items() if count > max(2, lengths.total() / 5)]
    return Block(first, width, min([block.least, *ragged]), described.columns)


def _typical_rows(grid: Grid, cells: Sequence[Sequence[Cell]], earliest: int) -> list[int]:
    rows: defaultdict[object, list[int]] = defaultdict(list)
    weights: Counter[object] = Counter()
    for n in range(earliest, len(grid)):
        values = sum(cell.kind in VALUES for cell in cells[n])
        worded = values and cells[n][0].kind is Kind.TEXT
        if any(cell.kind is Kind.NUMBER for cell in cells[n]) and not (
            worded and COMMENT.match(grid[n][0])
        ):
            words = tuple(
                (i, c.label) for i, c in enumerate(cells[n]) if c.label or c.kind is Kind.TEXT
            )
            rows[len(grid[n]), words].append(n)
            # Settings are a word and a number; samples seldom start with a word.
            weights[len(grid[n]), words] += values if worded or cells[n][0].label else 8 * values
    if not weights:
        raise FreerunError(
            f"No row of numbers was found up to line {len(grid)}. If the file has some, set "
            "separator, decimal or first_data_row."
        )
    return rows[weights.most_common(1)[0][0]]


def _describe(grid: Grid, cells: Sequence[Sequence[Cell]], rows: list[int], width: int) -> Block:
    columns = tuple(
        _column([(grid[n][i], cells[n][i]) for n in rows if i < len(grid[n]) and grid[n][i]])
        for i in range(width)
    )
    least = max((i + 1 for i, column in enumerate(columns) if column.kind in VALUES), default=1)
    return Block(rows[0], width, least, columns)


def _column(entries: list[tuple[str, Cell]]) -> Column:
    if not entries:
        return Column(Kind.EMPTY)
    counts = Counter(cell.kind for _, cell in entries)
    kind = max((*VALUES, Kind.TEXT), key=counts.__getitem__)
    alike = [(text, cell) for text, cell in entries if cell.kind is kind]
    if not alike:
        return Column(Kind.NUMBER)
    label, unit = Counter((cell.label, cell.unit) for _, cell in alike).most_common(1)[0][0]
    plain = kind is Kind.NUMBER and all(cell.plain for _, cell in alike)
    constant = len({text for text, _ in alike}) == 1
    return Column(kind, plain, label, unit, alike[0][0], constant)


def _is_heading(block: Block, cells: Sequence[Cell]) -> bool:
    kinds = [cells[i].kind for i in block.value_columns if i < len(cells)]
    return 2 * kinds.count(Kind.TEXT) > len(block.value_columns) and Kind.NUMBER not in kinds


def _counts_columns(grid: Grid, typical: list[int]) -> bool:
    """Whether the first row is '0, 1, 2' over fractions, the header of a table with no names."""
    if len(typical) < 2 or len(names := [text for text in grid[typical[0]] if text]) < 3:
        return False
    fractions = not any(text.lstrip("-").isdigit() for text in grid[typical[1]][1:])
    return fractions and names == [str(i) for i in range(len(names))]


def _without_false_start(typical: list[int], headings: list[int]) -> list[int]:
    """A few rows of numbers above the first heading are settings or leftovers, not data."""
    if not headings:
        return typical
    below = [n for n in typical if n > headings[0]]
    return below if len(typical) - len(below) <= min(len(below) / 4, 10) else typical


def _opens(block: Block, row: Row, cells: Sequence[Cell]) -> bool:
    verdict = block.judge(row, cells)
    if verdict is Verdict.TORN and len(row) > block.width:  # a setting may follow the first sample
        verdict = block.judge(row[: block.width], cells[: block.width])
    values = sum(
        i < len(row) and cells[i].kind in (*VALUES, Kind.MISSING) for i in block.value_columns
    )
    ruled = not any(map(str.isalnum, "".join(row)))
    return verdict in (Verdict.DATA, Verdict.LABELLED) and values > 0 and not ruled


def _opening_run(block: Block, grid: Grid, cells: Sequence[Sequence[Cell]], first: int) -> range:
    rows = range(first, len(grid))
    return range(first, next((n for n in rows if not _opens(block, grid[n], cells[n])), len(grid)))


def _holds_data(block: Block, row: Row, cells: Sequence[Cell]) -> bool:
    return block.judge(row, cells) is Verdict.DATA


def _has_value(cells: Sequence[Cell]) -> bool:
    return bool(cells) and cells[0].kind in VALUES and all(c.kind is not Kind.TEXT for c in cells)


def _filled(row: Row) -> int:
    return max((i + 1 for i, text in enumerate(row) if text), default=0)
