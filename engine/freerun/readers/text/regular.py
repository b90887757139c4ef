"""Regular lines of text, through pandas' C parser."""

import io
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freerun.readers.grid.block import Block
from freerun.readers.grid.cells import MARKERS, SIGNS, Kind, plain_number
from freerun.readers.grid.samples import Entries
from freerun.readers.text.dialect import Dialect
from freerun.readers.text.source import Lines, occurrences

_MARKERS = ["", "NaN", *MARKERS, *(marker.upper() for marker in MARKERS)]


@dataclass(frozen=True)
class RegularLines:
    block: Block
    dialect: Dialect
    wanted: tuple[int, ...]
    plain: frozenset[int]  # the wanted columns that come back as numbers, not as text

    def parse(self, lines: Lines) -> dict[int, Entries] | None:
        """The columns, or None unless each line is a whole row of values."""
        import pandas as pd

        data, count = lines
        width, spaced = self.block.width, self.dialect.separator == "space"
        types = {i: np.float64 if i in self.plain else object for i in range(width)}
        if not count or b"\0" in data or self._has_remark(data):  # a zero byte would end a cell
            return None
        try:
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if spaced else self.dialect.mark,
                decimal=SIGNS[self.dialect.decimal],
                header=None,
                dtype=types if object in types.values() else np.float64,
                na_values=_MARKERS,
                keep_default_na=False,
                skipinitialspace=b" " in data,
                low_memory=False,
                engine="c",
            )
        except (ValueError, TypeError, OverflowError):
            return None
        if frame.shape != (count, width):
            return None
        columns = [column.to_numpy() for _, column in frame.items()]
        # pandas pads a short row, so that a torn line would pass as missing values.
        if pd.isna(columns[-1]).any() and self._has_short_line(data, count):
            return None
        empty = np.ones(count, dtype=bool)
        for i in self.block.value_columns:
            if i < width and empty.any():
                empty &= pd.isna(columns[i])
        if empty.any():
            return None
        return {
            i: columns[i] if i in self.plain else frame[i].fillna("").tolist()
            for i in self.wanted
            if i < width
        }

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Lines that `parse` is sure to take, so that a few bad ones do not slow the rest."""
        spaced = self.dialect.separator == "space"
        mark = re.escape(self.dialect.mark)
        clash = SIGNS[self.dialect.decimal] == self.dialect.mark
        number = r"(?!)" if clash else plain_number(self.dialect.decimal).pattern
        word = r'[^\s"\0]++' if spaced else rf'[^{mark}"\0]*+'
        cells = []
        for i, column in enumerate(self.block.columns[: self.block.width]):
            if i not in self.plain:
                start = r'(?="?\d)' if column.kind is Kind.STAMP else r"(?![#%]|//)"
                cells.append(rf'{start}(?:"[^"\0]*+"|{word})')
            elif spaced or i == self.block.value_columns[0]:
                cells.append(number)
            else:
                cells.append(f"(?:{number})?+")
        between = r"[ \t]++" if spaced else rf" *+{mark} *+"
        edge = r"[ \t]*+" if spaced else " *+"
        return re.compile(edge + between.join(cells) + edge, re.ASCII)

    def _has_short_line(self, data: bytes, count: int) -> bool:
        if self.dialect.separator == "space":
            return any(len(line.split()) < self.block.width for line in data.splitlines())
        return occurrences(data, self.dialect.mark) != count * (self.block.width - 1)

    def _has_remark(self, data: bytes) -> bool:
        """A comment or a total would pass the parser where the first column is not numbers."""
        if 0 in self.plain:
            return False
        first = self.block.columns[0]
        worded = first.kind is Kind.TEXT or first.example[:1].isalpha()
        start = rb'"?(?:[#%]|//)' if worded else rb'"?(?:[#%A-Za-z]|//)'
        return bool(re.match(start, data) or re.search(rb"\n" + start, data))
