from typing import Annotated, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from freerun.core import Floats, FreerunError
from freerun.methods.base import ADVANCED, Method

Item = TypeVar("Item")
Delay = Annotated[int, Field(ge=0, le=100_000)]
Levels = FiniteFloat | tuple[FiniteFloat, ...] | None


class DynamicOptions(Method):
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

    def levels(self, name: str, count: int) -> Floats | None:
        """input_offset, output_offset or input_before, for each channel."""
        value = getattr(self, name)
        return None if value is None else np.array(spread(name, value, count, name.split("_")[0]))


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
