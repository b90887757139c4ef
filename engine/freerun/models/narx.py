from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from freerun.core import Array, Floats, Integers
from freerun.data.dataset import Channel
from freerun.models.lagged import LaggedModel
from freerun.models.text import SUPERSCRIPTS, signed_sum
from freerun.numerics.monomials import Monomials, Term, products, run_free
from freerun.numerics.regressors import BLOCK

_SPELT_OUT = 16  # terms; a longer equation is left to the table of terms


class NARXModel(LaggedModel):
    """The map is the sum over terms of coefficient × the product of regressors ** powers."""

    kind = "narx-model"

    powers: Array  # (terms, regressors)
    coefficients: Array  # (members, outputs, terms); zero where an equation lacks the term

    @property
    def members(self) -> int:
        return len(self.coefficients)

    @property
    def degree(self) -> int:
        return int(self.powers.sum(axis=1).max(initial=0))

    @cached_property
    def terms(self) -> list[Term]:
        return [
            tuple(v for v, power in zip(self.regressors, row, strict=True) for _ in range(power))
            for row in self.powers.astype(int).tolist()
        ]

    def static_map(self, variables: Floats, member: int = 0) -> Floats:
        factors, weights = self._factors, self.coefficients[member]
        used = weights.any(axis=0)
        blocks = (
            variables[:, t : t + BLOCK].copy() for t in range(0, variables.shape[1] or 1, BLOCK)
        )
        return np.hstack([weights[:, used] @ products(block, factors[used]) for block in blocks])

    def describe(self) -> str:
        channels, lines = self.inputs + self.outputs, []
        if self.members > 1:
            sizes = ", ".join(str(np.count_nonzero(each)) for each in self.coefficients)
            lines.append(f"The median of {self.members} free runs, of models with {sizes} terms.")
        for output, weights in zip(self.outputs, self.coefficients[0], strict=True):
            terms = [
                (w, term_text(t, channels)) for w, t in zip(weights, self.terms, strict=True) if w
            ]
            more = f" + {len(terms) - _SPELT_OUT} more terms" * (len(terms) > _SPELT_OUT)
            first = "The first: " * (self.members > 1)
            lines.append(f"{first}{output.name}(t) = {signed_sum(terms[:_SPELT_OUT])}{more}")
        return "\n".join(lines + frame_text(self))

    @cached_property
    def _factors(self) -> Integers:
        return Monomials.of([self.terms]).factors

    @cached_property
    def _equations(self) -> list[tuple[Monomials, Floats]]:
        found = []
        for member in self.coefficients:
            equations = [[self.terms[k] for k in np.flatnonzero(row)] for row in member]
            found.append((Monomials.of(equations), member[member != 0]))
        return found

    @property
    def _nonlinear_signals(self) -> Integers:
        bent = self.powers[self.powers.sum(axis=1) > 1].any(axis=0)
        return np.unique(self._columns[bent, 0])

    def _advance(self, member: int, signals: Floats, start: int, stop: int) -> int:
        monomials, weights = self._equations[member]
        return run_free(*monomials, weights, self.bounds, signals, start, stop)


def term_text(term: Term, channels: Sequence[Channel]) -> str:
    """As in "u(t−2)² y(t−1)"; empty for the constant."""
    texts = []
    for (signal, lag), same in groupby(term):
        power = len(list(same))
        raised = str(power).translate(SUPERSCRIPTS) * (power > 1)
        texts.append(f"{channels[signal].name}(t{f'−{lag}' * bool(lag)}){raised}")
    return " ".join(texts)


def frame_text(model: LaggedModel) -> list[str]:
    """The origin and the limits."""
    lines = []
    if model.origin.any():
        named = zip(model.inputs + model.outputs, model.origin, strict=True)
        levels = ", ".join(f"{c.name} = {level:.6g} {c.unit}".strip() for c, level in named)
        lines.append(f"with the signals measured from {levels}")
    where = "in the plant" if model.limits_fed_back else "at the sensor"
    for output, (low, high) in zip(model.outputs, model.limits.T, strict=True):
        ends = [f"at {end:.6g} {output.unit}".strip() for end in (low, high) if np.isfinite(end)]
        if ends:
            lines.append(f"{output.name} saturates {where}, {' and '.join(ends)}")
    return lines
