"""What one cell holds."""

import math
import re
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from freerun.readers.grid.stamps import match_stamp
from freerun.readers.grid.units import is_unit, narrow
from freerun.readers.options import Decimal

MARKERS = (
    *("na", "n/a", "n.a.", "nan", "-nan", "+nan", "null", "none", "nil", "missing", "<na>"),
    *("-", "--", "---", "----", "–", "—", "?", ".", "*", "***", "∞", "-∞"),
    *("ol", "+ol", "-ol", "ovf", "over", "+over", "-over", "overload", "overflow", "ovld"),
    *("err", "error", "1.#inf", "-1.#inf", "1.#qnan", "-1.#ind"),
    *("#n/a", "#nv", "#value!", "#div/0!", "#num!", "#ref!", "#name?", "#null!"),
)
SWITCHES = {"true": 1.0, "false": 0.0, "on": 1.0, "off": 0.0}
SIGNS: dict[Decimal, str] = {"point": ".", "comma": ","}
COMMENT = re.compile(r"(?:#+|%+|//|;|!|\*)\s*")
_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_NEGATIVE = re.compile(r"^(?:\((\d[\d.,]*)\)|(\d[\d.,]*)-)$")  # as spreadsheets can show it
_LONGEST_VALUE = 80


class Kind(Enum):
    EMPTY = auto()
    MISSING = auto()  # a marker such as NA
    NUMBER = auto()
    STAMP = auto()  # a date, a time of day or both
    TEXT = auto()


class Cell(NamedTuple):
    kind: Kind
    value: float = math.nan
    plain: bool = False  # a number that any parser reads
    label: str = ""  # 'T' in 'T=21.5 C'
    unit: str = ""  # 'C' in the same
    grouped: bool = False  # written with thousands marks


_EMPTY, _MISSING, _STAMP, _TEXT = map(Cell, (Kind.EMPTY, Kind.MISSING, Kind.STAMP, Kind.TEXT))


@lru_cache(maxsize=1 << 14)
def read_cell(text: str, decimal: Decimal) -> Cell:
    """`text` comes without surrounding blanks."""
    if not text:
        return _EMPTY
    if len(text) > _LONGEST_VALUE:
        return _TEXT
    if plain_number(decimal).fullmatch(text):
        return Cell(Kind.NUMBER, float(text.replace(",", ".")), plain=True)
    lower = text.lower()
    if lower in MARKERS:
        return _MISSING
    if lower in SWITCHES:
        return Cell(Kind.NUMBER, SWITCHES[lower])
    if _HEXADECIMAL.fullmatch(text):
        return Cell(Kind.NUMBER, float(int(text, 16)))
    if match_stamp(text):
        return _STAMP
    match = _spelled_number(decimal).fullmatch(_NEGATIVE.sub(r"-\1\2", narrow(text)))
    if not match or (match["unit"] and not is_unit(match["unit"])):
        return _TEXT
    whole = re.sub(r"\D", "", match["whole"])
    value = float(f"{match['sign']}{whole}.{match['fraction'] or 0}e{match['exponent'] or 0}")
    label, grouped = match["label"] or "", whole != match["whole"]
    return Cell(Kind.NUMBER, value, label=label, unit=match["unit"], grouped=grouped)


@cache
def plain_number(decimal: Decimal) -> re.Pattern[str]:
    digits = r"\d+\.?\d*|\.\d+" if decimal == "point" else r"\d+(?:,\d+)?|,\d+"
    return re.compile(rf"[-+]?(?:(?>{digits})(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?))", re.ASCII)


@cache
def _spelled_number(decimal: Decimal) -> re.Pattern[str]:
    sign, group = (r"\.", ",") if decimal == "point" else (",", r"\.")
    return re.compile(
        r"(?:(?P<label>[^\W\d][^:=]*?)\s*[:=]\s*)?(?P<sign>[-+]?)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}})+|\d+)"
        rf"(?:{sign}(?P<fraction>\d+))?(?:[eEdD](?P<exponent>[-+]?\d+))?"
        r"\s*(?P<unit>(?![-\d]).*?)(?:\s*#.*)?"
    )
