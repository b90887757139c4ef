"""Lines of text to samples: pandas for the regular ones, a cell at a time for the rest."""

import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from freerun.core import Progress
from freerun.readers.cells import MARKERS, SIGNS, Kind, plain_number
from freerun.readers.dialect import Dialect, join_quoted
from freerun.readers.samples import Entries, Samples

_MARKERS = ["", "NaN", *MARKERS, *(marker.upper() for marker in MARKERS)]
_LINES_AT_ONCE = 20_000
_DECIMAL_LINES = 1000


class Body:
    """Takes the text from the first row of data on, piece by piece."""

    def __init__(self, samples: Samples, dialect: Dialect, progress: Progress) -> None:
        self.samples = samples
        self.dialect = dialect
        self._progress = progress
        self._block = block = samples.layout.block
        self._line = block.start + 1
        self._plain = {
            i
            for i in samples.wanted
            if block.columns[i].plain and block.columns[i].kind is not Kind.STAMP
        }

    def add(self, text: str) -> None:
        """`text` is whole lines."""
        if self.dialect.stated_decimal is None:
            self._look_for_decimal(text)
        count = text.count("\n")
        lines = range(self._line, self._line + count)
        self._line += count
        columns = self._parse(text, count)
        if columns is not None:
            self.samples.add_columns(columns, lines, self.dialect.decimal)
            return
        texts = join_quoted(text.split("\n")[:-1])
        for start in range(0, count, _LINES_AT_ONCE):
            self._progress.check()
            part = slice(start, start + _LINES_AT_ONCE)
            self._add_irregular(texts[part], lines[part])

    def _look_for_decimal(self, text: str) -> None:
        """A step test may open with thousands of whole numbers."""
        signs = ".," if self.dialect.separator != "comma" or '"' in text else "."
        if not any(sign in text for sign in signs):
            return
        number = re.compile(rf"[{signs}]\d+(?![\d:]|[{signs}]\d\d(?:\d\d)?\b)")
        lines = text.split("\n")
        marked = (n for n, line in enumerate(lines) if number.search(line))
        for n in islice(marked, _DECIMAL_LINES):
            if _has_decimal(self.dialect, lines[n], self._plain):
                self.dialect = self.dialect.with_decimal(lines[n:][:_DECIMAL_LINES], self._line + n)
                return

    def _parse(self, text: str, count: int) -> dict[int, Entries] | None:
        """The columns, or None unless every line is a whole row of values."""
        import pandas as pd

        width, spaced = self._block.width, self.dialect.separator == "space"
        if "\0" in text or not count:  # the C parser would end a cell there
            return None
        markers: dict[Any, list[str]] = {
            i: _MARKERS if i in self._plain else [""] for i in range(width)
        }
        try:
            frame = pd.read_csv(
                io.BytesIO(text.encode(errors="replace")),
                sep=r"\s+" if spaced else self.dialect.mark,
                decimal=SIGNS[self.dialect.decimal],
                header=None,
                dtype={i: np.float64 if i in self._plain else object for i in range(width)},
                na_values=markers,
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=False,
                engine="c",
            )
        except (ValueError, TypeError, OverflowError):
            return None
        if frame.shape != (count, width):
            return None
        # pandas pads a short row, so that a torn line would pass as missing values.
        if frame[width - 1].isna().any():
            if spaced and self._has_short_line(text):
                return None
            if not spaced and text.count(self.dialect.mark) != count * (width - 1):
                return None
        values = [i for i in self._block.value_columns if i < width]
        if frame[values[0]].isna().any() and frame[values].isna().all(axis=1).any():
            return None
        if 0 not in self._plain and self._has_remark(text):
            return None
        return {
            i: frame[i].to_numpy() if i in self._plain else frame[i].fillna("").tolist()
            for i in self.samples.wanted
            if i < width
        }

    def _has_short_line(self, text: str) -> bool:
        return any(len(line.split()) < self._block.width for line in text.split("\n")[:-1])

    def _has_remark(self, text: str) -> bool:
        """A comment or a total passes the parser where the first column is not numbers."""
        example = self._block.columns[0].example
        worded = self._block.columns[0].kind is Kind.TEXT or example[:1].isalpha()
        start = r'"?(?:[#%]|//)' if worded else r'"?(?:[#%]|//|[A-Za-z])'
        return bool(re.match(start, text) or re.search(rf"\n{start}", text))

    def _add_irregular(self, texts: Sequence[str], lines: range) -> None:
        decimal = self.dialect.decimal
        is_regular = self._regular_line().fullmatch
        regular = {line: text for line, text in zip(lines, texts, strict=True) if is_regular(text)}
        parsed = self._parse("\n".join([*regular.values(), ""]), len(regular))
        if parsed is None:
            regular, parsed = {}, {}
        others = {
            n: self.dialect.split(x) for n, x in zip(lines, texts, strict=True) if n not in regular
        }
        kept, rows = self.samples.sift(others, lines, decimal)
        is_parsed = np.array([line in regular for line in kept], dtype=bool)
        columns: dict[int, Entries] = {}
        for i in self.samples.wanted:
            cells = {line: row[i] if i < len(row) else "" for line, row in rows.items()}
            if i in self._plain:
                columns[i] = numbers = np.empty(len(kept))
                numbers[is_parsed] = parsed.get(i, np.nan)
                numbers[~is_parsed] = [
                    self.samples.number(i, x, n, decimal) for n, x in cells.items()
                ]
            else:
                cells.update(zip(regular, map(str, parsed.get(i, [])), strict=False))
                columns[i] = [cells.get(line, "") for line in kept]
        self.samples.add_columns(columns, kept, decimal)

    def _regular_line(self) -> re.Pattern[str]:
        """Lines that the C parser is sure to take, so that a few bad ones do not slow the rest."""
        spaced = self.dialect.separator == "space"
        mark = re.escape(self.dialect.mark)
        number = plain_number(self.dialect.decimal).pattern
        if self.dialect.decimal == "comma" and self.dialect.separator == "comma":
            number = r"(?!)"
        word = r'[^\s"\0]++' if spaced else rf'[^{mark}"\0]*+'
        cells = []
        for i, column in enumerate(self._block.columns[: self._block.width]):
            if i not in self._plain:
                start = r'(?="?\d)' if column.kind is Kind.STAMP else r"(?![#%]|//)"
                cells.append(rf'{start}(?:"[^"\0]*+"|{word})')
            elif spaced or i == self._block.value_columns[0]:
                cells.append(number)
            else:
                cells.append(f"(?:{number})?+")
        between = r"[ \t]++" if spaced else rf" *+{mark} *+"
        edge = r"[ \t]*+" if spaced else " *+"
        return re.compile(edge + between.join(cells) + edge, re.ASCII)


def _has_decimal(dialect: Dialect, line: str, columns: set[int]) -> bool:
    cells = dialect.split(line)
    return any(
        re.fullmatch(r"[-+]?\d*[.,][\d.,eE+-]+", cells[i]) for i in columns if i < len(cells)
    )
