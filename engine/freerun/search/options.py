import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from freerun.core import FreerunError, Value

MOST_ORDER, MOST_DELAY = 100, 100_000


def _ends(given: Any) -> Any:
    """One number, a pair, or text such as "1-10"."""
    if isinstance(given, str):
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", given)):
            raise FreerunError(f"'{given}' is not a range of orders. Write it as 3 or as 1-10.")
        return match[1], match[2] or match[1]
    if isinstance(given, range):
        raise FreerunError("Give orders as one number or as (lowest, highest), such as (1, 10).")
    return given if isinstance(given, tuple | list) else (given, given)


def _rising(ends: tuple[int, int]) -> tuple[int, int]:
    if ends[0] > ends[1]:
        raise FreerunError(f"The range {ends[0]}-{ends[1]} is empty. Put the lowest first.")
    return ends


_Order = Annotated[int, Field(ge=0, le=MOST_ORDER)]
_Delay = Annotated[int, Field(ge=0, le=MOST_DELAY)]
_Orders = Annotated[tuple[_Order, _Order], BeforeValidator(_ends), AfterValidator(_rising)]
_Delays = Annotated[tuple[_Delay, _Delay], BeforeValidator(_ends), AfterValidator(_rising)]
Measure = Literal["free-run", "prediction"]


class OrderOptions(Value):
    """What an order search tries. A range includes both of its ends."""

    kind = "order-options"

    na: _Orders | None = Field(default=None, description="Past outputs; by default 1-10")
    nb: _Orders | None = Field(default=None, description="Coefficients in B; by default 1-10")
    nk: _Delays | None = Field(
        default=None, description="Delays; by default those near each input's estimated delay"
    )
    measure: Literal["auto", "free-run", "prediction"] = Field(
        default="auto", description="Auto takes the free run, except where that would mislead"
    )
    coupled: bool = Field(default=True, description="Let each output depend on the others' past")
