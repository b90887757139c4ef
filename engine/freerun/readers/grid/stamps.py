"""The fields of date and time stamps, as written. `dates` makes seconds of them."""

import re
from collections.abc import Sequence

import numpy as np

from freerun.core import Floats

_MONTHS = (
    *("jan", "feb", "mar|mär|mrz", "apr", "may|mai", "jun"),
    *("jul", "aug", "sep", "oct|okt", "nov", "dec|dez"),
)
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<a>\d{{4}}|\d\d?|{_MONTH})(?P<mark>[-/. ])(?P<b>\d\d?|{_MONTH})"
    r"(?:(?P=mark)|, )(?P<c>\d{4}|\d\d?)"
)
_CLOCK = (
    r"(?:(?P<days>\d+) days?,? )?(?P<hour>\d{1,4}):(?P<minute>\d\d?)(?::(?P<second>\d\d?))?"
    r"(?:[.,](?P<fraction>\d+)|:(?P<milli>\d{3}))? ?(?P<half>[ap]\.?m\.?)?"
    r"(?: ?(?P<zone>z|utc|gmt|[a-z]{1,3}[sd]t|[cew]et|mes?z))?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?)?"
)
_STAMP = re.compile(rf"\[?(?:{_DATE}(?:(?:,? +|[t_])(?=\d)|(?=\]?$)))?(?:{_CLOCK})?\]?", re.I)
_SUMMER = re.compile(r"[a-z]+dt|[cew]est|bst|mesz", re.I)
_PACKED = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d(?:[0-5]\d)?)?")
_ZEROS = str.maketrans("123456789", "000000000")

# A date is kept as one number, its three fields side by side.
FIELD = 10_000


def match_stamp(text: str) -> re.Match[str] | None:
    match = _STAMP.fullmatch(text)
    if not match or not (match["a"] or match["hour"]):
        return None
    numeric = match["a"] and (match["a"] + match["b"]).isdigit()
    return None if numeric and match["mark"] == " " else match


def has_zone(text: str) -> bool:
    match = match_stamp(text)
    return bool(match and (match["zone"] or match["sign"]))


def stamp_fields(cells: Sequence[str]) -> tuple[Floats, Floats]:
    """Each cell's date and its seconds since midnight less the zone's offset; NaN where absent.

    Cells that differ only in their digits share one match, so a long column costs little.
    """
    dates, clocks = np.full((2, len(cells)), np.nan)
    shapes = "\n".join(cells).translate(_ZEROS).split("\n")
    rows_of: dict[str, list[int]] = {}
    if shapes.count(shapes[0]) == len(cells):
        rows_of[shapes[0]] = list(range(len(cells)))
    else:
        for row in range(len(cells)):
            rows_of.setdefault(shapes[row], []).append(row)
    for shape, rows in rows_of.items():
        if match := match_stamp(shape.strip()):
            alike = cells if len(rows) == len(cells) else [cells[row] for row in rows]
            letters = np.frombuffer("".join(alike).encode("ascii", "replace"), np.uint8)
            indent = len(shape) - len(shape.lstrip())
            fields = _Fields(match, letters.reshape(len(rows), -1)[:, indent:])
            where = slice(None) if alike is cells else rows
            if match["a"]:
                dates[where] = fields.date()
            if match["hour"]:
                clocks[where] = fields.clock()
    return dates, clocks


def packed_fields(numbers: Floats, may_be_day: bool) -> tuple[Floats, Floats] | None:
    """The same for stamps without separators, such as 20240131235900; None for other numbers."""
    match = _PACKED.fullmatch(f"{numbers[np.isfinite(numbers).argmax()]:.0f}")
    if not match or not (match[1] or may_be_day):
        return None
    places = len(match[1] or "")
    day, rest = np.divmod(numbers, 10.0**places)
    clock = rest * 10.0 ** (6 - places)
    dates = (day // 10_000 * FIELD + day // 100 % 100) * FIELD + day % 100
    return dates, 3600 * (clock // 10_000) + 60 * (clock // 100 % 100) + clock % 100


class _Fields:
    def __init__(self, match: re.Match[str], letters: np.typing.NDArray[np.uint8]) -> None:
        self.match = match
        self.letters = letters

    def __getitem__(self, name: str) -> Floats:
        number = np.zeros(len(self.letters))
        text = self.match[name] or ""
        if text[:1].isalpha():
            return number + next(n for n, m in enumerate(_MONTHS, 1) if re.match(m, text, re.I))
        for place in range(*self.match.span(name)):
            number = 10 * number + (self.letters[:, place] - ord("0"))
        return number

    def date(self) -> Floats:
        a, b, c = self["a"], self["b"], self["c"]
        month_first, month_second = (self.match[name][0].isalpha() for name in "ab")
        if month_first or (month_second and len(self.match["a"]) != 4):
            year = np.where(c < 100, c + 2000, c)
            a, b, c = (year, a, b) if month_first else (year, b, a)
        return (a * FIELD + b) * FIELD + c

    def clock(self) -> Floats:
        match = self.match
        hour, minute, second = self["hour"], self["minute"], self["second"]
        if match["fraction"] and not match["second"]:  # 12:34.5, as spreadsheets write it
            hour, minute, second = 0 * hour, hour, minute
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"][0] in "pP")
        offset = 3600 * self["zone_hour"] + 60 * self["zone_minute"]
        if match["sign"] == "-":
            offset = -offset
        # Only elapsed time is kept, so of a named zone only the summer hour matters.
        summer = 3600 * bool(_SUMMER.fullmatch(match["zone"] or ""))
        fraction = self["fraction"] / 10.0 ** len(match["fraction"] or "") + self["milli"] / 1000
        seconds = (
            3600 * (24 * self["days"] + hour) + 60 * minute + second + fraction - offset - summer
        )
        return np.where(second <= 60, seconds, np.nan)
