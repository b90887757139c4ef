"""The options that the polynomial methods share."""

from typing import Annotated, ClassVar

from pydantic import Field

from freerun.core import FreerunError
from freerun.methods.base import ADVANCED
from freerun.methods.dynamic.method import DynamicMethod
from freerun.methods.dynamic.options import Delay, spread
from freerun.methods.dynamic.setting import Demands
from freerun.models.polynomial_text import equation

_Count = Annotated[int, Field(ge=0, le=1000)]
_Order = Annotated[int, Field(ge=0, le=50)]

NA = Annotated[int, Field(ge=0, le=200, description="Past outputs: the order of A")]
NB = Annotated[_Count | tuple[_Count, ...], Field(description="Coefficients in B, for each input")]
NC = Annotated[_Order, Field(description="Noise zeros: the order of C")]
ND = Annotated[_Order, Field(description="Noise poles: the order of D")]
NF = Annotated[
    _Order | tuple[_Order, ...], Field(description="Poles: the order of F, for each input")
]
NK = Annotated[Delay | tuple[Delay, ...], Field(description="Delay in samples, for each input")]
Coupled = Annotated[
    bool,
    Field(description="Let each output depend on the others' past", json_schema_extra=ADVANCED),
]


class PolynomialOptions(DynamicMethod):
    orders: ClassVar[tuple[str, ...]]  # the names of this structure's orders, as in its label

    @property
    def label(self) -> str:
        return self.label_for(has_inputs=True)

    def label_for(self, has_inputs: bool) -> str:
        name, orders = type(self).__name__, list(self.orders)
        if not has_inputs:
            name, orders = name.removesuffix("X"), [o for o in orders if o not in ("nb", "nk")]
        elif name == "ARX" and not self.order("na"):
            name, orders = "FIR", orders[1:]
        values = (getattr(self, order) for order in orders)
        texts = (",".join(map(str, v)) if isinstance(v, tuple) else str(v) for v in values)
        return f"{name} {'/'.join(texts)}"

    @property
    def equation(self) -> str:
        letters = "".join(order[1].upper() for order in self.orders if getattr(self, order))
        return equation(letters).replace("u(t)", "u(t − nk)")

    def order(self, name: str) -> int:
        """One of na, nc and nd; zero where the structure lacks that polynomial."""
        return int(getattr(self, name)) if name in self.orders else 0

    def per_input(self, name: str, inputs: int) -> tuple[int, ...]:
        return spread(name, getattr(self, name) if name in self.orders else 0, inputs, "input")

    def demands(self, inputs: int) -> Demands:
        nbs, nfs, nks = (self.per_input(name, inputs) for name in ("nb", "nf", "nk"))
        if "nf" in self.orders and not any(nbs):
            raise FreerunError(
                f"{type(self).__name__} needs an input with nb ≥ 1. For a signal with no input, "
                "use ARX, ARARX or ARMAX."
            )
        na = self.order("na")
        coefficients = [nb and nb + nf + na for nb, nf in zip(nbs, nfs, strict=True)]
        return Demands(coefficients, has_poles=bool(na or any(nfs)), delayed=all(nks))
