"""What a linear method hands back, to be checked and made into a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from freerun.core import Diagnostic, Floats, Value
from freerun.models.linear import LinearModel


@dataclass(frozen=True)
class Entry:
    """A parameter's name, and where the model keeps it."""

    name: str
    array: str
    index: tuple[int, ...]


@dataclass(frozen=True)
class Parameters:
    entries: list[Entry]
    covariance: Floats | None

    @classmethod
    def independent(cls, entries: list[Entry], blocks: Sequence[Floats | None]) -> Self:
        """From each output's own covariance; different outputs' errors are taken as unrelated."""
        covariance, first = np.zeros((len(entries), len(entries))), 0
        for block in blocks:
            if block is None:
                return cls(entries, None)
            own = slice(first, first + len(block))
            covariance[own, own], first = block, own.stop
        return cls(entries, covariance)

    def values(self, model: LinearModel) -> Floats:
        return np.array([getattr(model, entry.array)[entry.index] for entry in self.entries])

    def places(self, model: LinearModel) -> tuple[int, ...]:
        shapes = (getattr(model, entry.array).shape for entry in self.entries)
        pairs = zip(self.entries, shapes, strict=True)
        return tuple(int(np.ravel_multi_index(entry.index, shape)) for entry, shape in pairs)


@dataclass(frozen=True)
class Estimate:
    model: LinearModel
    label: str
    parameters: Parameters
    mean_squares: list[float]  # of each output's one-step errors
    counts: Sequence[float]  # of parameters for each output
    converged: bool
    doubt_of_rest: float = 0.0  # see `search.Rival`
    free_state_gain: Floats | None = None
    coefficients: list[int] | None = None  # as in `Demands`, where the fit chose the structure
    can_rest: bool = True  # false for a model with no steady state
    has_errors: bool = True  # false for a method that never gives a covariance
    resolved: dict[str, Any] = field(default_factory=dict)  # options that were left to the method
    details: tuple[Value, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
