"""The numbers of a block as they are gathered, with an account of all that was left out."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Channel
from freerun.readers.grid.block import Row, Verdict
from freerun.readers.grid.cells import Kind, read_cell
from freerun.readers.grid.headings import stacked_heading
from freerun.readers.grid.layout import Layout
from freerun.readers.grid.stamps import stamp_fields
from freerun.readers.limits import check_size
from freerun.readers.options import Decimal

_LINES_SHOWN = 5

Entries = Floats | Sequence[str]
"""Part of a column: numbers that are parsed already, or the text of its cells."""


@dataclass
class Tally:
    """How often something was met, and where first."""

    count: int = 0
    lines: list[int] = field(default_factory=list)
    example: str = ""

    def add(self, line: int, text: str = "") -> None:
        self.count += 1
        self.example = self.example or text[:40]
        if len(self.lines) < _LINES_SHOWN:
            self.lines.append(line)

    def __str__(self) -> str:
        lines = ", ".join(map(str, self.lines)) + (", …" if self.count > len(self.lines) else "")
        example = f"; {self.example!r}" if self.example else ""
        return f"{self.count:,} (line{'s' * (self.count > 1)} {lines}{example})"


class Samples:
    """A lost sample is kept as a row of NaN, so that its neighbours are never joined."""

    def __init__(self, layout: Layout, expected_rows: int) -> None:
        self.layout = layout
        self.rows = 0
        self.lost: list[int] = []  # the rows that stand for lost samples
        self.skipped: defaultdict[Verdict, Tally] = defaultdict(Tally)
        self.unreadable: defaultdict[int, Tally] = defaultdict(Tally)  # by column
        self.grouped = Tally()
        self.short = Tally()  # rows that leave off their last cells, as many in the file do
        self.headings: dict[int, list[Channel]] = {}  # of the tables further down, by first row
        self.wanted = [
            i
            for i, column in enumerate(layout.block.columns)
            if column.kind is not Kind.TEXT and i not in layout.explained
        ]
        stamps = [i for i in self.wanted if layout.block.columns[i].kind is Kind.STAMP]
        self._numbers = {i: place for place, i in enumerate(self.wanted)}
        self._dates = {i: place for place, i in enumerate(stamps, len(self.wanted))}
        # Tables are views of this where they can be. Pages that are never written cost no memory.
        self._store = np.empty((expected_rows, len(self.wanted) + len(stamps)), order="F")
        self._lines: list[Sequence[int]] = []
        self._first_row = 0

    def column(self, index: int) -> Floats:
        """A column's numbers; for stamps, the seconds since midnight."""
        return self._store[: self.rows, self._numbers[index]]

    def adjacent(self, indices: Sequence[int]) -> Floats | None:
        """Rising columns as one array without a copy, or None if others lie between them."""
        first, last = self._numbers[indices[0]], self._numbers[indices[-1]]
        together = last - first + 1 == len(indices)
        return self._store[: self.rows, first : last + 1] if together else None

    def part(self, start: int, stop: int, channels: Sequence[Channel]) -> "Samples":
        """These rows under their own names, sharing the numbers."""
        part = copy(self)
        part.layout = replace(self.layout, channels=tuple(channels))
        part._store, part.rows, part._first_row = self._store[start:stop], stop - start, start
        part.lost = [row - start for row in self.lost if start <= row < stop]
        return part

    def is_stamp(self, index: int) -> bool:
        return index in self._dates

    def dates(self, index: int) -> Floats:
        return self._store[: self.rows, self._dates[index]]

    def line_of(self, row: int) -> int:
        row += self._first_row
        for lines in self._lines:
            if row < len(lines):
                return int(lines[row])
            row -= len(lines)
        raise IndexError(row)

    def add_columns(
        self, columns: Mapping[int, Entries], lines: Sequence[int], decimal: Decimal
    ) -> None:
        """Whole rows, a column at a time."""
        if not lines:
            return
        stop = self.rows + len(lines)
        check_size(stop * len(self.layout.block.value_columns))
        if stop > len(self._store):
            self._store, old = np.empty((2 * stop, self._store.shape[1]), order="F"), self._store
            self._store[: self.rows] = old[: self.rows]
        added = self._store[self.rows : stop]
        for i in self.wanted:
            absent = [""] * len(lines) if i in self._dates else np.broadcast_to(np.nan, len(lines))
            entries = columns.get(i, absent)
            if isinstance(entries, np.ndarray):
                numbers = entries
            elif i in self._dates:
                dates, numbers = stamp_fields(entries)
                added[:, self._dates[i]] = dates
                for row in np.flatnonzero(np.isnan(dates) & np.isnan(numbers)).tolist():
                    self.number(i, entries[row].strip(), lines[row], decimal)
            else:
                cells = zip(entries, lines, strict=True)
                numbers = np.array([self.number(i, x.strip(), n, decimal) for x, n in cells])
            added[:, self._numbers[i]] = numbers
        self._lines.append(lines if isinstance(lines, range) else array("q", lines))
        self.rows = stop

    def number(self, column: int, text: str, line: int, decimal: Decimal) -> float:
        cell = read_cell(text, decimal)
        if not self.layout.block.columns[column].accepts(cell):
            self.unreadable[column].add(line, text)
            return np.nan
        if cell.grouped:
            self.grouped.add(line, text)
        return cell.value

    def sift(
        self, rows: Mapping[int, Row], lines: range, decimal: Decimal
    ) -> tuple[list[int], dict[int, Row]]:
        """Judge some of `lines`; the rest are known to be data.

        Returns the lines that take up a row, and the cells of those judged: none for a lost sample.
        Call `add_columns` with these lines next.
        """
        verdicts = {line: self._judge(row, decimal) for line, row in rows.items()}
        kept: list[int] = []
        cells: dict[int, Row] = {}
        for line in lines:
            if line in rows:
                if verdicts[line] is not Verdict.DATA and (
                    names := stacked_heading(rows, line, self.layout.block, decimal)
                ):
                    self.headings.setdefault(self.rows + len(kept), names)
                around = {verdicts.get(n, Verdict.DATA) for n in (line - 1, line + 1)}
                verdict = self._in_context(verdicts[line], around, len(rows) < len(lines) / 3)
                if verdict is not Verdict.DATA:
                    self.skipped[verdict].add(line, " ".join(filter(None, rows[line])))
                elif len(rows[line]) <= self.layout.block.value_columns[-1]:
                    self.short.add(line)
                if verdict in (Verdict.BLANK, Verdict.MESSAGE):
                    continue
                cells[line] = rows[line] if verdict is Verdict.DATA else ()
                if verdict is not Verdict.DATA:
                    self.lost.append(self.rows + len(kept))
            kept.append(line)
        return kept, cells

    def _judge(self, row: Row, decimal: Decimal) -> Verdict:
        block = self.layout.block
        cells = [read_cell(text, decimal) for text in row]
        verdict = block.judge(row, cells)
        # A repeated header may start another run, which must not be joined to the last.
        repeated = tuple(row) == self.layout.header and block.columns[0].kind is not Kind.EMPTY
        return Verdict.TORN if repeated and any(row) else verdict

    def _in_context(self, verdict: Verdict, around: set[Verdict], rare: bool) -> Verdict:
        if verdict is Verdict.LABELLED:  # alone it marks an event; in company it is a setting
            return Verdict.DATA if around == {Verdict.DATA} else Verdict.MESSAGE
        if verdict is Verdict.EMPTY and around & {Verdict.MESSAGE, Verdict.LABELLED}:
            return Verdict.BLANK
        # With one column, an empty cell is a blank line, unless the file is double-spaced.
        if verdict is Verdict.BLANK and self.layout.block.width == 1 and rare:
            return Verdict.EMPTY
        return verdict
