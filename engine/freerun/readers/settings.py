"""What a file says about its sampling, above or beside the data."""

import math
import re
from collections.abc import Iterable

from freerun.readers.block import Row
from freerun.readers.units import SECONDS, clock_unit

_SAMPLE = r"(?:sampl(?:e|ing)|scan|log(?:ging)?|acquisition|data)[ _]?"
_RATE = rf"{_SAMPLE}(?:rate|freq(?:uency)?)|f_?s|abtastrate|^rate"
_STEP = (
    rf"{_SAMPLE}(?:time|interval|period)|t_?s|dt|delta[ _]?[xt]|time[ _]?step|"
    r"x[ _]?incr(?:ement)?|^increment|^interval"
)
_STATEMENT = re.compile(
    rf"(?<![^\W_])(?:(?P<rate>{_RATE})|{_STEP})(?:[ _]*[(\[]?(?P<before>[a-zµμ/]+)[)\]]?)??[\s:=]+"
    r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?![\d:]|[-/.,]\d) ?(?P<after>[a-zµμ°%/]*)",
    re.IGNORECASE,
)
_RATE_UNIT = re.compile(r"([kKmMG]?)(?i:hz|sps|(?:s|sa|samples)/s(?:ec)?)")
_PREFIXES = {"": 1.0, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]000|[1-9]\d{0,2},\d00")
_SPECTRUM = re.compile(r"(?:x[ _]?(?:dimension|units?)|horizontal units?)\W+(?:freq|hz)", re.I)


def stated_step(rows: Iterable[Row]) -> tuple[float, str] | None:
    """The sample time in seconds that a row like 'Sample rate: 2 kHz' gives, and its words."""
    for row in rows:
        text = " ".join(filter(None, row))[:500].lstrip("#% ")
        for match in _STATEMENT.finditer(text):
            # 1,000 Hz is one or a thousand: better no sample time than a wrong one.
            if _GROUPED.fullmatch(match["number"]) and match["rate"]:
                continue
            step = _seconds(match)
            if step is not None and 0 < step < math.inf:
                return step, match[0].strip()
    return None


def states_spectrum(rows: Iterable[Row]) -> bool:
    return any(_SPECTRUM.search(" ".join(row)) for row in rows)


def _seconds(match: re.Match[str]) -> float | None:
    number = float(match["number"].replace(",", "."))
    unit = match["before"] or match["after"]
    if not number:
        return None
    if not unit:
        return 1 / number if match["rate"] else number
    if rate := _RATE_UNIT.fullmatch(unit):
        return 1 / (number * _PREFIXES[rate[1]])
    clock = clock_unit(unit.lower())
    return number * SECONDS[clock] if clock else None
