"""Options as a user types them, on the command line or in a form."""

import re
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from freerun.core.errors import FreerunError

# A name may end in channels, such as K[level,valve], which can hold any character.
_ENTRY = re.compile(r"\s*(\w+(?:\[.*?\])?)\s*=([^,;=]*)(?:[,;]|$)")
_RANGE = ".."


def parse_option(text: str, field: FieldInfo | None = None) -> object:
    """A list such as "2,3" or "[2, 3]", nothing, or one value. Its owner checks the type.

    An option that maps names to values or ranges reads "K=2, L=0..5, T1=10..".
    """
    text = text.strip()
    if field is not None and (field.annotation is str or (text and field.annotation == str | None)):
        return text  # free text, in which a comma is only a comma
    if text.casefold() in ("", "none"):
        return None
    if field is not None and any(get_origin(t) is dict for t in get_args(field.annotation)):
        return _named_values(text)
    if "," in text or text[0] in "[(":
        return tuple(item.strip() for item in text.strip("[]()").split(",") if item.strip())
    return text


def _named_values(text: str) -> dict[str, object]:
    values: dict[str, object] = {}
    position = 0
    while position < len(text):
        if not (entry := _ENTRY.match(text, position)):
            raise FreerunError(
                f"'{text[position:].strip():.60}' sets nothing. Write a value as K=2, a range as "
                "L=0..5, and commas between several."
            )
        if entry[1] in values:
            raise FreerunError(f"'{entry[1]}' is given twice.")
        ends = tuple(end.strip() or None for end in entry[2].split(_RANGE))
        values[entry[1]], position = ends if len(ends) > 1 else ends[0], entry.end()
    return values


def format_option(value: object) -> str:
    if isinstance(value, dict):
        ends = {name: v if isinstance(v, tuple) else (v,) for name, v in value.items()}
        return ", ".join(f"{name}={_RANGE.join(map(format_option, v))}" for name, v in ends.items())
    if isinstance(value, tuple):
        return ", ".join(map(format_option, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
