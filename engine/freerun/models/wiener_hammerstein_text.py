"""A block-oriented model's equations as plain text."""

from typing import TYPE_CHECKING

from freerun.core import Floats
from freerun.models.text import SUPERSCRIPTS, in_q, signed_sum

if TYPE_CHECKING:
    from freerun.models.wiener_hammerstein import WienerHammersteinModel

_MOST_POINTS = 8


def describe(model: "WienerHammersteinModel") -> str:
    (u,), (y,), (process, measurement) = model.inputs, model.outputs, model.noise_levels
    bias = f" {'−' if model.bias < 0 else '+'} {abs(model.bias):.5g}" if model.bias else ""
    lines = [
        f"x(t) = G1(q) {u.name}(t)" + " + w(t)" * model.has_process_noise,
        f"{y.name}(t) = G2(q) f(x(t)){bias} + e(t)",
        f"G1(q) = {_ratio(model.b_in, model.f_in)}",
        f"G2(q) = {_ratio(model.b_out, model.f_out)}",
        _nonlinearity(model),
        f"f is straight below {model.knots[0]:.5g} and above {model.knots[-1]:.5g}",
    ]
    if model.has_process_noise:
        colour = "w" if len(model.d_process) == 1 else f"({in_q(model.d_process)}) w"
        lines.append(f"w has standard deviation {process:.4g}, and {colour} is white")
    return "\n".join([*lines, f"e has standard deviation {measurement:.4g}"])


def _ratio(b: Floats, f: Floats) -> str:
    return in_q(b) if len(f) == 1 else f"({in_q(b)}) / ({in_q(f)})"


def _nonlinearity(model: "WienerHammersteinModel") -> str:
    if model.shape == "polynomial":
        x = f"({signed_sum([(1, 'x'), (-model.centre, '')])})" if model.centre else "x"
        powers = ["", x, *(x + str(k).translate(SUPERSCRIPTS) for k in range(2, len(model.c)))]
        return f"f(x) = {signed_sum(zip(model.c, powers, strict=True))}"
    name = "a natural cubic spline" if model.shape == "spline" else "piecewise linear"
    if len(model.c) > _MOST_POINTS:
        return f"f is {name} through {len(model.c)} points"
    points = (f"({x:.4g}, {z:.4g})" for x, z in zip(model.knots, model.c, strict=True))
    return f"f is {name} through {', '.join(points)}"
