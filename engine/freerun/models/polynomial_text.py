"""A polynomial model's equations as plain text."""

from typing import TYPE_CHECKING

import numpy as np

from freerun.core import Floats
from freerun.models.text import SUPERSCRIPTS, channel_suffix, operating_point, signed_sum

if TYPE_CHECKING:
    from freerun.models.polynomial import PolynomialModel


def equation(letters: str) -> str:
    """The structure that has these polynomials: "ABC" is ARMAX."""
    left = "A(q) y(t)" if "A" in letters else "y(t)"
    plant = "B(q)/F(q) u(t) + " if "F" in letters else "B(q) u(t) + " if "B" in letters else ""
    noise = ("C(q)" if "C" in letters else "1") + ("/D(q)" if "D" in letters else "")
    return f"{left} = {plant}{'' if noise == '1' else noise + ' '}e(t)"


def describe(model: "PolynomialModel") -> str:
    sources = {"A": model.outputs, "B": model.inputs, "F": model.inputs, "C": (), "D": ()}
    lines, letters = [], ""
    for letter, channels in sources.items():
        polynomials = getattr(model, letter.lower())
        for place in np.ndindex(polynomials.shape[:-1]):
            if polynomials[place][0 if letter == "B" else 1 :].any():
                named = [model.outputs[place[0]], *(channels[j] for j in place[1:])]
                label = letter + channel_suffix(model, named)
                lines.append(f"{label}(q) = {_polynomial(polynomials[place])}")
                letters += letter
    lines += operating_point(model)
    if model.bias.any():
        lines.append("plus the constant " + ", ".join(f"{bias:.4g}" for bias in model.bias))
    return "\n".join([equation(letters), *lines])


def _polynomial(coefficients: Floats) -> str:
    lags = np.flatnonzero(coefficients)
    return signed_sum(
        (coefficients[k], f"q{-k}".translate(SUPERSCRIPTS) if k else "") for k in lags
    )
