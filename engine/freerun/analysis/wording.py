"""Numbers as the window, the report and the command line show them."""

import math


class Percent(float):
    """A fit in per cent."""


class Precise(float):
    """A figure that is shown with a digit more."""


class Spread(float):
    """A standard error."""


def number(value: float, digits: int = 4) -> str:
    return f"{value:.{digits}g}".replace("-", "−") if value == value else "–"


def percent(value: float) -> str:
    if math.isnan(value):
        return "–"
    return "< −999 %" if value < -999 else f"{value:.1f} %".replace("-", "−")


def cell_text(cell: str | float | None) -> str:
    match cell:
        case Percent():
            return percent(cell)
        case Spread():
            return f"± {number(cell, 2)}"
        case float():
            return number(cell, 5 if isinstance(cell, Precise) else 4)
    return "" if cell is None else str(cell)
