from collections.abc import Iterator
from itertools import product
from typing import Any

from pydantic import Field

from freerun.methods.continuous.forms import Coefficients, Lags
from freerun.methods.continuous.method import ContinuousMethod
from freerun.methods.continuous.options import Choice
from freerun.methods.continuous.shapes import Shape

MAX_LAGS, MAX_POLES = 3, 8


class Process(ContinuousMethod):
    """A gain, up to three time constants, a zero, an integrator and a dead time, for each pair.

    What is left open is chosen as the simplest that the data support. One step test is enough.
    """

    kind = "process"
    title = "Process model"
    form = Lags
    structure_options = ("poles", "underdamped", "zero", "integrator", "dead_time")

    poles: int | None = Field(
        default=None, ge=0, le=MAX_LAGS, description="Time constants, besides the integrator"
    )
    underdamped: Choice = Field(default=None, description="Two of the poles may oscillate")
    zero: Choice = Field(default=None, description="A lead, or an inverse response")
    integrator: Choice = Field(default=None, description="The output ramps after a step")
    dead_time: bool = Field(default=True, description="Estimate a dead time")

    @property
    def label(self) -> str:
        return f"Process {self.structure_label}".strip()

    @property
    def equation(self) -> str:
        if len(shapes := self.shapes) > 1:
            return "G(s) = K exp(−L s) / (1 + T1 s), and more if needed"
        shape = shapes[0]
        factors = ["s"] * shape.integrator + ["(1 + 2 ζ Tw s + Tw² s²)"] * shape.underdamped
        factors += [f"(1 + T{k + 1} s)" for k in range(shape.poles - 2 * shape.underdamped)]
        below = factors[0] if len(factors) == 1 else f"({' '.join(factors)})"
        return f"G(s) = K{' (1 + Tz s)' * shape.zeros}{' exp(−L s)' * shape.dead_time} / {below}"

    def _shapes(self) -> Iterator[Shape]:
        orders = range(MAX_LAGS + 1) if self.poles is None else [self.poles]
        choices = map(_either, (self.zero, self.integrator, self.underdamped))
        for poles, zero, integrator, underdamped in product(orders, *choices):
            yield Shape(poles, int(zero), bool(integrator), self.dead_time, bool(underdamped))

    def _can_write(self, shape: Shape) -> bool:
        return shape.poles <= MAX_LAGS and shape.zeros <= 1

    def _options_of(self, shape: Shape) -> dict[str, Any]:
        options = {name: getattr(shape, name, None) for name in self.structure_options}
        return options | {"zero": bool(shape.zeros)}


class TransferFunction(ContinuousMethod):
    """G(s) = B(s) / A(s) exp(-L s) for each pair, with a stable A whose top coefficient is 1."""

    kind = "tf"
    title = "Transfer function"
    form = Coefficients
    structure_options = ("poles", "zeros", "integrator", "dead_time")

    poles: int = Field(default=2, ge=0, le=MAX_POLES, description="Poles, besides the integrator")
    zeros: int | None = Field(
        default=None, ge=0, le=MAX_POLES, description="Zeros; one fewer than the poles if blank"
    )
    integrator: bool = Field(default=False, description="Add a pole at s = 0")
    dead_time: Choice = Field(default=None, description="Automatic keeps one if the data need it")

    @property
    def label(self) -> str:
        if self.pairs is not None:
            return f"TF {self.structure_label}".strip()
        extras = " + integrator" * self.integrator + " + dead time" * bool(self.dead_time)
        return f"TF {self.poles}/{self.shapes[0].zeros}{extras}"

    @property
    def equation(self) -> str:
        delay = " exp(−L s)" * (self.dead_time is not False)
        return f"G(s) = B(s){delay} / {'(s A(s))' if self.integrator else 'A(s)'}"

    def _shapes(self) -> Iterator[Shape]:
        zeros = max(self.poles - 1, 0) if self.zeros is None else self.zeros
        return (Shape(self.poles, zeros, self.integrator, d) for d in _either(self.dead_time))

    def _can_write(self, shape: Shape) -> bool:
        return shape.poles <= MAX_POLES and not shape.underdamped

    def _options_of(self, shape: Shape) -> dict[str, Any]:
        return {name: getattr(shape, name) for name in self.structure_options}


def _either(choice: bool | None) -> tuple[bool, ...]:
    return (False, True) if choice is None else (choice,)
