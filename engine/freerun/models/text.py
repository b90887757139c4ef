"""Pieces of the models' descriptions."""

from collections.abc import Iterable, Sequence

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Channel, Dataset
from freerun.models.base import Model

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def channel_suffix(owner: Dataset | Model, channels: Sequence[Channel]) -> str:
    """Nothing where there is only one input and one output."""
    several = len(owner.outputs) > 1 or len(owner.inputs) > 1
    return f"[{','.join(channel.name for channel in channels)}]" if several else ""


def signed_sum(terms: Iterable[tuple[float, str]]) -> str:
    """Coefficients with their powers, as in "1 − 0.5 q⁻¹"."""
    text = ""
    for value, power in terms:
        if value:
            sign = (" − " if value < 0 else " + ") if text else "−" * int(value < 0)
            number = "" if abs(value) == 1 and power else f"{abs(value):.5g}"
            text += sign + f"{number} {power}".strip()
    return text or "0"


def in_q(coefficients: Floats) -> str:
    """A polynomial in the delay operator."""
    lags = np.flatnonzero(coefficients)
    return signed_sum(
        (coefficients[k], f"q{-k}".translate(SUPERSCRIPTS) if k else "") for k in lags
    )


def operating_point(model: Model) -> list[str]:
    levels = [*model.input_offset, *model.output_offset]
    named = zip(model.inputs + model.outputs, levels, strict=True)
    point = ", ".join(f"{c.name} = {level:.5g} {c.unit}".strip() for c, level in named)
    return [f"about the operating point {point}"] if any(levels) else []
