from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Floats, FreerunError
from freerun.data.dataset import Channel
from freerun.models.continuous import ContinuousModel
from freerun.models.text import SUPERSCRIPTS, signed_sum
from freerun.numerics.realisation import trimmed


class TransferFunctionModel(ContinuousModel):
    """G(s) = (b0 + b1 s + ...) / (a0 + a1 s + ...) exp(-dead_time s), for each pair."""

    kind = "transfer-function-model"

    b: Array  # (outputs, inputs, powers of s from 0)
    a: Array

    @classmethod
    def siso(
        cls,
        numerator: ArrayLike,
        denominator: ArrayLike,
        dead_time: float = 0.0,
        *,
        sample_time: float = 1.0,
    ) -> Self:
        """A model with one input and one output, from coefficients in falling powers of s."""
        b, a = (trimmed(np.ravel(np.asarray(p, float))[::-1]) for p in (numerator, denominator))
        if not (np.isfinite([*b, *a]).all() and a.any() and len(b) <= len(a)):
            raise FreerunError("Give finite coefficients, with no more zeros than poles.")
        if not 0 <= dead_time < np.inf:
            raise FreerunError(f"The dead time is {dead_time}, but it must be zero or more.")
        return cls(
            inputs=(Channel(name="u"),),
            outputs=(Channel(name="y"),),
            sample_time=sample_time,
            b=b[None, None],
            a=a[None, None],
            dead_time=np.full((1, 1), dead_time),
            input_offset=np.zeros(1),
            output_offset=np.zeros(1),
            drift=np.zeros(1),
            d=np.ones((1, 1)),
            noise_variance=np.ones(1),
        )

    def fraction(self, output: int = 0, input: int = 0) -> tuple[Floats, Floats]:
        return trimmed(self.b[output, input]), trimmed(self.a[output, input])

    def _fraction_text(self, output: int, input: int) -> str:
        numerator, denominator = map(_in_s, self.fraction(output, input))
        return f"{numerator if self.knows_gain else 'B(s)'} / {denominator}".removesuffix(" / 1")


def _in_s(polynomial: Floats) -> str:
    powers = ["", "s", *(f"s{k}".translate(SUPERSCRIPTS) for k in range(2, len(polynomial)))]
    text = signed_sum(reversed(list(zip(polynomial, powers, strict=False))))
    return f"({text})" if np.count_nonzero(polynomial) > 1 else text
