"""A polynomial model's equations as plain text."""

from typing import TYPE_CHECKING

import numpy as np

from freerun.core import Floats

if TYPE_CHECKING:
    from freerun.models.polynomial import PolynomialModel

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def equation(letters: str) -> str:
    """The structure that has these polynomials: "ABC" is ARMAX."""
    left = "A(q) y(t)" if "A" in letters else "y(t)"
    plant = "B(q)/F(q) u(t) + " if "F" in letters else "B(q) u(t) + " if "B" in letters else ""
    noise = ("C(q)" if "C" in letters else "1") + ("/D(q)" if "D" in letters else "")
    return f"{left} = {plant}{'' if noise == '1' else noise + ' '}e(t)"


def channel_suffix(names: list[str], several: bool) -> str:
    return f"[{','.join(names)}]" if several else ""


def describe(model: "PolynomialModel") -> str:
    several = len(model.outputs) > 1 or len(model.inputs) > 1
    sources = {"A": model.outputs, "B": model.inputs, "F": model.inputs, "C": (), "D": ()}
    lines, letters = [], ""
    for letter, channels in sources.items():
        polynomials = getattr(model, letter.lower())
        for place in np.ndindex(polynomials.shape[:-1]):
            if polynomials[place][0 if letter == "B" else 1 :].any():
                names = [model.outputs[place[0]].name] + [channels[j].name for j in place[1:]]
                label = letter + channel_suffix(names, several)
                lines.append(f"{label}(q) = {_polynomial(polynomials[place])}")
                letters += letter
    levels = zip(
        model.inputs + model.outputs, [*model.input_offset, *model.output_offset], strict=True
    )
    point = ", ".join(f"{c.name} = {level:.5g} {c.unit}".strip() for c, level in levels)
    if model.input_offset.any() or model.output_offset.any():
        lines.append(f"about the operating point {point}")
    if model.bias.any():
        lines.append("plus the constant " + ", ".join(f"{bias:.4g}" for bias in model.bias))
    return "\n".join([equation(letters), *lines])


def _polynomial(coefficients: Floats) -> str:
    text = ""
    for lag in np.flatnonzero(coefficients):
        value = coefficients[lag]
        power = f" q⁻{str(lag).translate(_SUPERSCRIPTS)}" if lag else ""
        sign = (" − " if value < 0 else " + ") if text else "−" * int(value < 0)
        text += f"{sign}{abs(value):.5g}{power}"
    return text
