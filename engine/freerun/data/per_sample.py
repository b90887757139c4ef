"""Weights, instruments and labels: expressions in a data set's channels and the time `t`."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Channel, Dataset
from freerun.data.preparation.expression import Expression
from freerun.data.signals import Signals


def _joined(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value


ListText = Annotated[str | None, BeforeValidator(_joined)]
"""Items with commas between them, as one text. A list is taken too."""


def per_sample(data: Dataset, option: str, text: str) -> Floats:
    """A value for each row; NaN where there is none. `option` is named in errors."""
    channels = (*data.inputs, *data.outputs, *(Channel(name=name) for name in data.extras))
    columns = (*data.u.T, *data.y.T, *data.extras.values())
    run = Signals(channels, columns, data.sample_time or 1.0, data.time_unit, stamps=data.time)
    return parsed(option, text, channels).evaluate(run)


def parsed(option: str, text: str, channels: Sequence[Channel]) -> Expression:
    # A name such as "flow rate" or "P-101" needs no backticks when it stands alone.
    alone = any(text.strip().casefold() == channel.name.casefold() for channel in channels)
    try:
        return Expression(f"`{text.strip()}`" if alone else text, channels)
    except FreerunError as error:
        raise FreerunError(f"{option}: {error}") from None


def split_list(text: str) -> list[str]:
    """At the commas that are outside brackets and backticks."""
    items, depth, quoted = [""], 0, False
    for letter in text:
        quoted ^= letter == "`"
        depth += 0 if quoted else (letter == "(") - (letter == ")")
        if letter == "," and not (depth or quoted):
            items.append("")
        else:
            items[-1] += letter
    return [item.strip() for item in items if item.strip()]
