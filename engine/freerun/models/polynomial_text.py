"""A polynomial model's equations as plain text."""

from typing import TYPE_CHECKING

import numpy as np

from freerun.models.text import channel_suffix, in_q, operating_point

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
                lines.append(f"{label}(q) = {in_q(polynomials[place])}")
                letters += letter
    lines += operating_point(model)
    if model.bias.any():
        lines.append("plus the constant " + ", ".join(f"{bias:.4g}" for bias in model.bias))
    return "\n".join([equation(letters), *lines])
