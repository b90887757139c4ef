"""Models with noise inside, whose mean output is not their output without it."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Floats
from freerun.models.base import Model


@runtime_checkable
class Disturbed(Protocol):
    @property
    def has_process_noise(self) -> bool: ...

    def mean_model(self, process_noise: bool = True) -> Model:
        """The model whose free run is this one's mean output, with that noise or without."""

    def output_deviation(self, u: ArrayLike, *, rest_at: ArrayLike | None = None) -> Floats:
        """The standard deviation of each output sample about the mean, with that noise."""

    def realise(
        self, u: ArrayLike, random: np.random.Generator, *, rest_at: ArrayLike | None = None
    ) -> Floats:
        """One run with all of its noises."""


def disturbed(model: Model | None) -> Disturbed | None:
    """The model, if it has process noise."""
    return model if isinstance(model, Disturbed) and model.has_process_noise else None
