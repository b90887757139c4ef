"""What a file says about its sampling, above or beside the data."""

import math
import re
from collections.abc import Iterable

from freerun.readers.grid.block import Row
from freerun.readers.grid.cells import read_cell
from freerun.readers.grid.units import SECONDS, clock_unit
from freerun.readers.options import Decimal

_SAMPLE = r"(?:sampl(?:e|ing)|scan|log(?:ging)?|acquisition|data)[ _]?"
_RATE = rf"{_SAMPLE}(?:rate|freq(?:uency)?)|f_?s|abtastrate|^rate"
_STEP = (
    rf"{_SAMPLE}(?:time|interval|period)|t_?s|dt|delta[ _]?[xt]|time[ _]?step|"
    r"x[ _]?incr(?:ement)?|^increment|^t?interval"
)
_STATEMENT = re.compile(
    rf"(?<![^\W_])(?:(?P<rate>{_RATE})|{_STEP})(?:[ _]*[(\[]?(?P<before>[a-zµμ/]+)[)\]]?)??[\s:=]+"
    r"(?P<number>\d{1,3}(?: \d{3})+(?= ?[a-z])|\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
    r"(?![\d:]|[-/.,]\d) ?(?P<after>[a-zµμ°%/]*)",
    re.IGNORECASE,
)
_RATE_UNIT = re.compile(r"([kKmMG]?)(?i:hz|sps|(?:s|sa|samples)/s(?:ec)?)")
_PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_SPECTRUM = re.compile(r"(?:x[ _]?(?:dimension|units?)|horizontal units?)\W+(?:freq|hz)", re.I)


def stated_step(rows: Iterable[Row], decimal: Decimal) -> tuple[float, str] | None:
    """The sample time in seconds that a row like 'Sample rate: 2 kHz' gives, and its words."""
    for row in rows:
        text = " ".join(filter(None, row))[:500].lstrip("#% ")
        for match in _STATEMENT.finditer(text):
            step = _seconds(match, decimal)
            if step is not None and 0 < step < math.inf:
                return step, match[0].strip()
    return None


def states_spectrum(rows: Iterable[Row]) -> bool:
    return any(_SPECTRUM.search(" ".join(row)) for row in rows)


def _seconds(match: re.Match[str], decimal: Decimal) -> float | None:
    # A rate may have thousands marks, and settings may differ from the data in their decimal sign.
    number = read_cell(match["number"], decimal).value if match["rate"] else math.nan
    if math.isnan(number):
        number = float(match["number"].replace(",", ".").replace(" ", ""))
    unit = match["before"] or match["after"]
    if not number:
        return None
    if not unit:
        return 1 / number if match["rate"] else number
    if rate := _RATE_UNIT.fullmatch(unit):
        return 1 / (number * _PREFIXES[rate[1]])
    clock = clock_unit(unit.lower())
    return number * SECONDS[clock] if clock else None
