"""The options that the polynomial methods share."""

from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import Field, FiniteFloat, model_validator

from freerun.core import FreerunError
from freerun.methods.base import ADVANCED, Method
from freerun.models.polynomial_text import equation

Item = TypeVar("Item")
_Count = Annotated[int, Field(ge=0, le=1000)]
_Order = Annotated[int, Field(ge=0, le=50)]
_Delay = Annotated[int, Field(ge=0, le=100_000)]
Levels = FiniteFloat | tuple[FiniteFloat, ...] | None

NA = Annotated[int, Field(ge=0, le=200, description="Past outputs: the order of A")]
NB = Annotated[_Count | tuple[_Count, ...], Field(description="Coefficients in B, for each input")]
NC = Annotated[_Order, Field(description="Noise zeros: the order of C")]
ND = Annotated[_Order, Field(description="Noise poles: the order of D")]
NF = Annotated[
    _Order | tuple[_Order, ...], Field(description="Poles: the order of F, for each input")
]
NK = Annotated[_Delay | tuple[_Delay, ...], Field(description="Delay in samples, for each input")]
Coupled = Annotated[
    bool,
    Field(description="Let each output depend on the others' past", json_schema_extra=ADVANCED),
]


class PolynomialOptions(Method):
    orders: ClassVar[tuple[str, ...]]  # the names of this structure's orders, as in its label

    initial_state: Literal["auto", "estimate", "rest"] = Field(
        default="auto",
        description="Auto takes rest where the record opens steady, and otherwise estimates it",
        json_schema_extra=ADVANCED,
    )
    offset: bool = Field(
        default=True,
        description="Estimate the operating point; off is the textbook model with no constant",
        json_schema_extra=ADVANCED,
    )
    input_offset: Levels = Field(
        default=None,
        description="The input levels of the operating point",
        json_schema_extra=ADVANCED,
    )
    output_offset: Levels = Field(
        default=None,
        description="Fix the steady outputs at input_offset, or else at zero input",
        json_schema_extra=ADVANCED,
    )
    input_before: Levels = Field(
        default=None,
        description="The input levels at which the plant rested before the record",
        json_schema_extra=ADVANCED,
    )
    max_iterations: int = Field(
        default=200,
        ge=1,
        le=10_000,
        description="The most steps that the search may take",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if not self.offset and (self.input_offset, self.output_offset) != (None, None):
            raise FreerunError("offset=False has no operating point to set. Drop one of the two.")
        if self.input_before is not None and self.initial_state == "estimate":
            raise FreerunError("input_before means a start at rest, not initial_state='estimate'.")
        return self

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


def spread(name: str, value: Item | tuple[Item, ...], count: int, what: str) -> tuple[Item, ...]:
    """An option that is given once, or once for each channel."""
    if not isinstance(value, tuple):
        return (value,) * count
    if len(value) != count:
        raise FreerunError(
            f"{name} has {len(value)} values, but the data have {count} {what}(s). "
            f"Give one value, or one for each {what}."
        )
    return value
