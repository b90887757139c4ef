"""The contract that every estimator keeps."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from freerun.core import Array, Diagnostic, Floats, Progress, Value
from freerun.data.dataset import Channel, Dataset
from freerun.models.base import HasBasis, Model

ADVANCED: dict[str, Any] = {"advanced": True}
"""As a field's `json_schema_extra`: forms fold this option away."""


class Method(Value):
    """An estimator. Its fields are its options, and its `kind` is its name for `--method`."""

    title: ClassVar[str]  # for menus
    static: ClassVar[bool] = False  # it fits no dynamics, and so takes static rows too

    def fit(self, data: Dataset | Sequence[Dataset], progress: Progress | None = None) -> "Fit":
        """Estimate a model from all of `data`: one data set, or a list of experiments."""
        progress = progress or Progress()
        progress.check()
        return self._fit(Dataset.combine(data), progress)

    def extra_channels(self, channels: Sequence[Channel]) -> frozenset[str]:
        """Those of `channels` that the options name, which the data must carry along."""
        return frozenset()

    @abstractmethod
    def _fit(self, data: Dataset, progress: Progress) -> "Fit": ...

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name with the main options, such as "OE 2/2/3"."""

    @property
    @abstractmethod
    def equation(self) -> str:
        """The structure that is fitted, as one line of plain text."""


class Criteria(Value):
    """Figures of merit on the estimation data, from one-step errors. Lower is better."""

    kind = "criteria"

    loss: float  # the product over outputs of the mean squared error
    aic: float
    bic: float
    fpe: float
    samples: int
    parameters: int  # offsets included

    @classmethod
    def of(
        cls, mean_squares: list[float], samples: list[int], counts: Sequence[float]
    ) -> "Criteria":
        """From each output's mean squared error, samples and parameters, for Gaussian errors."""
        squares, rows, used = (np.array(x, float) for x in (mean_squares, samples, counts))
        deviance = float(rows @ (np.log(2 * np.pi * np.maximum(squares, 1e-300)) + 1))
        return cls(
            loss=float(squares.prod()),
            aic=deviance + 2 * sum(counts),
            bic=deviance + float(used @ np.log(rows)),
            fpe=float((squares * (rows + used) / (rows - used)).prod()),
            samples=max(samples),
            parameters=round(sum(counts)),
        )


class Fit(Value):
    """A model, and what its estimation found."""

    kind = "fit"

    model: Model
    method: Method  # with its automatic choices resolved
    label: str
    names: tuple[str, ...]
    values: Array
    arrays: tuple[str, ...]  # for each parameter, the model's field that holds it
    places: tuple[int, ...]  # and its index there, counted row by row
    covariance: Array | None  # None where the data do not determine the parameters
    criteria: Criteria
    diagnostics: tuple[Diagnostic, ...] = ()
    details: tuple[Value, ...] = ()  # typed by-products, such as singular values
    # For each experiment, the input level at which it was taken to start at rest, if it was.
    rest_levels: tuple[tuple[float, ...] | None, ...] = ()

    @property
    def parameters(self) -> dict[str, float]:
        return dict(zip(self.names, self.values.tolist(), strict=True))

    @property
    def standard_errors(self) -> dict[str, float] | None:
        if self.covariance is None:
            return None
        return dict(zip(self.names, np.sqrt(self.covariance.diagonal()).tolist(), strict=True))

    def model_at(self, values: Floats) -> Model:
        """The model with other values of the parameters."""
        arrays = {name: np.array(getattr(self.model, name)) for name in set(self.arrays)}
        for name, place, value in zip(self.arrays, self.places, values, strict=True):
            arrays[name].flat[place] = value
        return self.model.replace(**arrays)

    def parameters_like(self, other: Model) -> dict[str, float]:
        """The parameters in the form in which they can be compared with those of `other`."""
        if not (isinstance(self.model, HasBasis) and type(other) is type(self.model)):
            return self.parameters
        model, where = self.model.in_basis_of(other), (self.names, self.arrays, self.places)
        return {name: float(getattr(model, a).flat[i]) for name, a, i in zip(*where, strict=True)}

    def __str__(self) -> str:
        return "\n".join([self.label, str(self.model), *map(str, self.diagnostics)])
