from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from freerun.core import FreerunError
from freerun.methods.base import ADVANCED
from freerun.methods.block_oriented.candidate import Block
from freerun.methods.block_oriented.curves import Forms
from freerun.methods.block_oriented.orders import Limits
from freerun.methods.block_oriented.record import MAX_ORDER
from freerun.methods.dynamic.options import Delay
from freerun.methods.nonlinear import NonlinearMethod
from freerun.numerics.filters import is_stable

_MOST_CHOSEN, _MOST_NOISE_ORDER = 6, 4  # the highest orders that the data may choose
Order = Annotated[int, Field(ge=0, le=MAX_ORDER)] | None
Coefficients = (
    FiniteFloat
    | Annotated[tuple[FiniteFloat, ...], Field(min_length=1, max_length=MAX_ORDER + 1)]
    | None
)


class BlockOptions(NonlinearMethod):
    order_in: Order = Field(
        default=None, description="Poles before the nonlinearity; 0 gives a Hammerstein model"
    )
    order_out: Order = Field(
        default=None, description="Poles after the nonlinearity; 0 gives a Wiener model"
    )
    process_noise: bool | None = Field(
        default=None,
        description="Whether noise enters before the nonlinearity; unset, the data decide",
    )
    nonlinearity: Literal["spline", "piecewise-linear", "polynomial"] | None = Field(
        default=None, description="Its shape; piecewise-linear suits a saturation or a dead zone"
    )
    knots: Annotated[int, Field(ge=2, le=60)] | None = Field(
        default=None,
        description="Points of a spline or a piecewise-linear nonlinearity, the ends included",
        json_schema_extra=ADVANCED,
    )
    degree: Annotated[int, Field(ge=1, le=9)] | None = Field(
        default=None, description="Of a polynomial nonlinearity", json_schema_extra=ADVANCED
    )
    zeros_in: Order = Field(
        default=None, description="Zeros before the nonlinearity", json_schema_extra=ADVANCED
    )
    zeros_out: Order = Field(
        default=None, description="Zeros after the nonlinearity", json_schema_extra=ADVANCED
    )
    delay: Delay | None = Field(
        default=None, description="Of the whole model, in samples", json_schema_extra=ADVANCED
    )
    noise_order: Annotated[int, Field(ge=0, le=8)] | None = Field(
        default=None,
        description="Poles of the process noise; 0 is white",
        json_schema_extra=ADVANCED,
    )
    measurement_noise: Annotated[FiniteFloat, Field(ge=0)] | None = Field(
        default=None,
        description="Its standard deviation, if known; for the fit under process noise",
        json_schema_extra=ADVANCED,
    )
    split: Annotated[int, Field(ge=1)] | None = Field(
        default=None,
        description="Refine the split of the poles and zeros that has this rank",
        json_schema_extra=ADVANCED,
    )
    b_in: Coefficients = Field(
        default=None,
        description="The numerator of a known first block, from lag 0",
        json_schema_extra=ADVANCED,
    )
    f_in: Coefficients = Field(
        default=None,
        description="The denominator of a known first block, from its leading 1",
        json_schema_extra=ADVANCED,
    )
    b_out: Coefficients = Field(
        default=None,
        description="The numerator of a known second block, from lag 0",
        json_schema_extra=ADVANCED,
    )
    f_out: Coefficients = Field(
        default=None,
        description="The denominator of a known second block, from its leading 1",
        json_schema_extra=ADVANCED,
    )
    max_iterations: int = Field(
        default=100,
        ge=1,
        le=10_000,
        description="The most steps that the last refinement may take",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.knots and (self.degree or self.nonlinearity == "polynomial"):
            raise FreerunError("A polynomial has a degree and no knots. Drop one of the two.")
        if self.degree and self.nonlinearity not in (None, "polynomial"):
            raise FreerunError(f"A {self.nonlinearity} nonlinearity has knots and no degree.")
        if self.process_noise is False and (self.noise_order, self.measurement_noise) != (
            None,
            None,
        ):
            raise FreerunError("noise_order and measurement_noise apply only with process noise.")
        for side, known in zip(("in", "out"), self.known_blocks, strict=True):
            if known and {getattr(self, f"{n}_{side}") for n in ("order", "zeros")} != {None}:
                raise FreerunError(
                    f"b_{side} and f_{side} give the whole block, so it has no "
                    f"order_{side} or zeros_{side} to set."
                )
        return self

    @property
    def known_blocks(self) -> tuple[Block | None, Block | None]:
        """Without their leading zeros, which count as delay."""
        return _known(self.b_in, self.f_in, "in"), _known(self.b_out, self.f_out, "out")

    @property
    def forms(self) -> Forms:
        if self.degree:
            return Forms("polynomial", self.degree + 1)
        return Forms(self.nonlinearity or ("spline" if self.knots else None), self.knots)

    def limits(self, seen_delay: int) -> Limits:
        poles, zeros, known_delay = [], [], 0
        asked = ((self.order_in, self.zeros_in), (self.order_out, self.zeros_out))
        for known, (order, count) in zip(self.known_blocks, asked, strict=True):
            if known:
                order, count = len(known.f) - 1, len(known.b) - 1
                known_delay += known.delay
            poles.append(_counts(order, _MOST_CHOSEN))
            zeros.append(_counts(count, poles[-1][-1]))
        delays = range(known_delay, max(known_delay, seen_delay) + MAX_ORDER)
        if self.delay is not None or all(self.known_blocks):
            if self.delay is not None and self.delay < known_delay:
                raise FreerunError(
                    f"The known blocks alone delay by {known_delay} samples. Raise delay."
                )
            delays = _counts(known_delay if self.delay is None else self.delay, 0)
        noise = _counts(self.noise_order, _MOST_NOISE_ORDER)
        return Limits((poles[0], poles[1]), (zeros[0], zeros[1]), delays, noise)


def _counts(given: int | None, most: int) -> range:
    return range(most + 1) if given is None else range(given, given + 1)


def _known(b: Coefficients, f: Coefficients, side: str) -> Block | None:
    if b is None and f is None:
        return None
    above, below = (np.atleast_1d(np.array(1 if p is None else p, float)) for p in (b, f))
    if not above.any() or below[0] != 1 or not is_stable(below[1:].copy()):
        raise FreerunError(
            f"b_{side} must not be all zero, and f_{side} must start with 1 and have its "
            "roots inside the unit circle."
        )
    delay = int(np.argmax(above != 0))
    return Block(above[delay:], below, delay, known=True)
