"""From lines to cells: the separator and the decimal sign."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from freerun.readers.grid.cells import COMMENT, SIGNS, Kind, read_cell
from freerun.readers.grid.stamps import match_stamp
from freerun.readers.options import Ambiguous, Decimal, ReadOptions, Separator

# In order of preference, where two explain the lines equally well.
MARKS: dict[Separator, str] = {
    "tab": "\t",
    "semicolon": ";",
    "comma": ",",
    "bar": "|",
    "space": " ",
}
_TRIAL_LINES = 60
_TRIAL_CHARACTERS = 12_000
_WORDS = re.compile(r'"([^"]*)"|(\S+)')
_CONSOLE_STAMP = re.compile(r"^(?:([\d:.]{8,15}) -> |\[([-\d:./ ]{8,30})\] )", re.MULTILINE)
_MARKED = re.compile(
    r"(?:[^\d:=]+[:=] ?)?[-+−(]?(?:\d{1,3}['’ \xa0\u202f](?=\d{3}))*"
    r"(\d*(?:[.,]\d+)+)(?:[eEdD][-+]?\d+)?\D*"
)
_GROUPS = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")
_PAIR = re.compile(r"\s*[-+]?\d+(?:,(\d+)(?:[eE][-+]?\d+)?)?\s*")
# Ways to part the names above columns of blanks, where names hold blanks themselves.
_NAME_BREAKS = tuple(
    map(re.compile, (r"\s+(?![\s(\[])", r"\s{2,}|\t", r"\s*[,;]\s*", r"(?<=[)\]])\s+"))
)


@dataclass(frozen=True)
class Dialect:
    separator: Separator
    stated_decimal: Decimal | None = None  # None while only whole numbers have been seen
    likely_decimal: Decimal = "point"
    console: bool = False  # a terminal has put its own time stamp before each line

    @property
    def mark(self) -> str:
        return MARKS[self.separator]

    @property
    def decimal(self) -> Decimal:
        return self.stated_decimal or self.likely_decimal

    def prepare(self, text: str) -> str:
        """Make a terminal's time stamps a column like the others."""
        return _CONSOLE_STAMP.sub(rf'"\1\2"{self.mark}', text) if self.console else text

    def split(self, line: str) -> list[str]:
        if self.separator == "space":
            return [a or b for a, b in _WORDS.findall(line)] if '"' in line else line.split()
        # A quote left open marks a torn cell, which must not pass as a number.
        if '"' in line and line.count('"') % 2 == 0 and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=self.mark, skipinitialspace=True))
        else:
            cells = line.split(self.mark)
        return [cell.strip() for cell in cells]

    def grid(self, lines: Sequence[str]) -> list[list[str]]:
        """A row of cells for each line."""
        rows = [self.split(line) for line in join_quoted(lines)]
        if self.separator != "space":
            return rows
        width = Counter(map(len, filter(None, rows[-_TRIAL_LINES:]))).most_common(1)
        for number, (line, row) in enumerate(zip(lines, rows, strict=True)):
            if width and row and read_cell(row[0], self.decimal).kind is Kind.TEXT:
                rows[number] = _names(line, row, width[0][0])
        return rows

    def with_decimal(self, lines: Sequence[str], first_line: int) -> "Dialect":
        """With the decimal sign that the numbers in these lines show, if they show one."""
        votes: Counter[Decimal] = Counter()
        doubt: tuple[int, str] | None = None
        for number, line in enumerate(lines, first_line):
            for cell in self.split(line):
                if not (match := _MARKED.fullmatch(cell)) or match_stamp(cell):
                    continue
                digits = match[1]
                signs = [sign for sign in digits if sign in ".,"]
                last: Decimal = "point" if signs[-1] == "." else "comma"
                if len(signs) == 1 and _GROUPS.fullmatch(digits):
                    doubt = doubt or (number, digits)
                elif signs.count(signs[-1]) == 1:
                    votes[last] += 1
                elif _GROUPS.fullmatch(digits):
                    votes["comma" if last == "point" else "point"] += 1
            if votes.total() > 200:
                break
        if votes:
            return replace(self, stated_decimal=votes.most_common(1)[0][0])
        if doubt is None:
            return self
        # Semicolons go with decimal commas, and the other separators with decimal points.
        usual: Decimal = "comma" if self.separator == "semicolon" else "point"
        number, digits = doubt
        if SIGNS[usual] in digits:
            return replace(self, stated_decimal=usual)
        other = "point" if usual == "comma" else "comma"
        raise Ambiguous(
            f"Line {number}: {digits} may have a decimal {other} or a thousands mark. Set decimal "
            f"to {other} for the first, or to {usual} for the second.",
            "decimal",
            [other, usual],
        )


def guess_dialect(lines: Sequence[str], options: ReadOptions) -> Dialect:
    """The separator under which the last of these lines hold the most numbers."""
    trial = [line for line in lines if re.search(r"\d", line)][-_TRIAL_LINES:]
    # Settings above a short table start with a word, and may be parted in another way.
    worded = 2 * sum(line[0].isalpha() for line in trial[-5:]) > len(trial[-5:])
    trial = [line for line in trial if line[0].isalpha() == worded]
    while len(trial) > 3 and sum(map(len, trial)) > _TRIAL_CHARACTERS:
        del trial[0]
    console = 2 * sum(bool(_CONSOLE_STAMP.match(line)) for line in trial) > len(trial)
    separators = (
        [options.separator]
        if options.separator
        else [
            name for name, mark in MARKS.items() if name == "space" or any(mark in x for x in trial)
        ]
    )
    candidates = [
        Dialect(separator, options.decimal, decimal, console)
        for separator in separators
        for decimal in ([options.decimal] if options.decimal else SIGNS)
    ]
    best = max(candidates, key=lambda dialect: _score(dialect, trial))
    if best.separator == "comma" and not options.separator and _one_column(lines, trial, options):
        return Dialect("semicolon", "comma")
    if not options.separator and all(len(best.split(line)) == 1 for line in trial[-5:]):
        best = replace(best, separator="semicolon" if "," in "".join(trial[-5:]) else "tab")
    return best


def join_quoted(lines: Sequence[str]) -> list[str]:
    """Join a quoted cell that runs over a line end. Blank lines keep the numbering."""
    joined = list(lines)
    unclosed = [n for n, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    for first, last in zip(unclosed[::2], unclosed[1::2], strict=False):
        opens = re.search(r'(?:^|[,;\t])"[^"]*[^\W\d][^"]*$', lines[first])
        if opens and last - first <= 3:
            joined[first : last + 1] = [" ".join(lines[first : last + 1])] + [""] * (last - first)
    return joined


def _score(dialect: Dialect, lines: Sequence[str]) -> float:
    """The digits that end up in values, with less credit for lines of an unusual width."""
    digits: Counter[int] = Counter()
    for line in lines:
        cells = dialect.split(dialect.prepare(line))
        for text in cells:
            cell = read_cell(text, dialect.decimal)
            if cell.kind in (Kind.NUMBER, Kind.STAMP):
                weight = 10 if cell.plain or cell.kind is Kind.STAMP else 9
                digits[len(cells)] += weight * sum(map(str.isdigit, text))
    return digits.total() + max(digits.values(), default=0)


def _one_column(lines: Sequence[str], trial: Sequence[str], options: ReadOptions) -> bool:
    """Whether lines like 12,05 are one number each, not two."""
    pairs = [_PAIR.fullmatch(line) for line in trial]
    fractions = [pair[1] or "" for pair in pairs if pair]
    if len(fractions) < max(len(trial) - 1, 0.8 * len(trial), 1) or options.decimal == "point":
        return False
    above = [line for line in lines if line.strip() and not _PAIR.fullmatch(line)]
    if options.decimal is None and any("," in line for line in above):
        return False
    padded = any(len(fraction) > 1 and fraction[0] == "0" for fraction in fractions)
    return (
        options.decimal == "comma"
        or padded
        or (len(above) == 1 and " " not in above[0].split(" (")[0])
    )


def _names(line: str, cells: list[str], width: int) -> list[str]:
    """A line of words parted into `width` cells if it can be, a comment mark kept on the first."""
    text = line.strip()
    mark = match[0] if (match := COMMENT.match(text)) else ""
    if not mark and len(cells) == width:
        return cells
    ways = [text[len(mark) :].split()] + [way.split(text[len(mark) :]) for way in _NAME_BREAKS]
    names = next((names for names in ways if len(names) == width), ways[0] if mark else cells)
    return [mark + "".join(names[:1]), *names[1:]]
