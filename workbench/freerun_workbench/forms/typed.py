"""Ranges, times and counts as the user types them. A blank means automatic."""

import math
import re

from freerun.core import FreerunError
from freerun.scoring.split import Range

_SECONDS = {"": 1.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "min": 60.0, "h": 3600.0}


def parse_range(text: str) -> Range | None:
    if not text:
        return None
    match = re.fullmatch(r"(\d{0,15})\s*(?::|-|–|to)\s*(\d{0,15})", text)
    if not match:
        raise FreerunError(f"'{text}' is not a range. Type rows such as 0:500, or 500: to the end.")
    start, stop = int(match[1] or 0), int(match[2]) if match[2] else None
    if stop is not None and stop <= start:
        raise FreerunError(f"The range {text} holds no rows. Its end must lie after its start.")
    return start, stop


def format_range(rows: Range | None) -> str:
    return "" if rows is None else f"{rows[0]}:{'' if rows[1] is None else rows[1]}"


def parse_sample_time(text: str) -> float | None:
    """In seconds, from a time such as 0.08 or 80 ms, or from a rate such as 12.5 Hz."""
    if not text:
        return None
    match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)\s*(\D*)", text.lower().replace(",", "."))
    value, unit = (float(match[1]), match[2]) if match else (0.0, "")
    rates = {"hz": 1.0, "khz": 1e3}
    seconds = (
        1 / (value * rates[unit]) if value and unit in rates else value * _SECONDS.get(unit, 0)
    )
    if not 0 < seconds < math.inf:
        raise FreerunError(f"'{text}' is not a sample time. Type, say, 0.08, 80 ms or 12.5 Hz.")
    return float(f"{seconds:.12g}")


def parse_count(text: str) -> int | None:
    if not text:
        return None
    if not re.fullmatch(r"\d{1,15}", text):
        raise FreerunError(f"'{text}' is not a count. Type a whole number, such as 50.")
    return int(text)
