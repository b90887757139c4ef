"""Studies of static functions, on scattered rows with sparse regions."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from freerun.analysis.validation import validate
from freerun.core import Floats, FreerunError
from freerun.data.dataset import Channel, Dataset
from freerun.data.preparation.expression import Expression
from freerun.data.signals import Signals
from freerun.studies import truths  # noqa: F401 (the first truth defined is the default)
from freerun.studies.base import Attempt, Design, Draw, Measure, Truth

_SIDE = 3.0  # each input lies between zero and this
_FRESH_ROWS = 1000


class StaticFunction(Truth):
    """y = f(u1, u2, ...), with each input between 0 and 3."""

    kind = "function-truth"
    title = "Static function"

    formula: str = Field(default="u1 + u2", description="The output, in terms of u1, u2 and so on")
    inputs: int = Field(default=2, ge=1, le=40, description="How many inputs there are")

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        self.at(np.full((1, self.inputs), _SIDE / 2))
        return self

    def describe(self) -> str:
        return f"y = {self.formula}"

    def at(self, u: Floats) -> Floats:
        channels = tuple(Channel(name=f"u{j + 1}") for j in range(self.inputs))
        rows = Signals(channels, tuple(u.T), 1.0, "samples")
        return Expression(self.formula, channels).evaluate(rows)


@dataclass(frozen=True)
class _Examined(Draw):
    exam: Dataset = field(kw_only=True)  # fresh rows, with noise and without sparse regions


class Scattered(Design):
    """Rows in no order, spread evenly but for some discs in (u1, u2) that hold hardly any."""

    kind = "scattered-design"
    title = "Scattered rows"

    samples: int = Field(default=100, ge=10, le=1_000_000, description="Rows in each run")
    relative_noise: float = Field(
        default=0.05, ge=0, le=100, description="The largest error, as a share of the output"
    )
    holes: int = Field(default=3, ge=0, le=20, description="Sparse discs, at random places")
    radius: float = Field(default=0.75, gt=0, le=_SIDE, description="Of each disc")
    kept: float = Field(
        default=0.03, ge=0.01, le=1, description="The share of its rows that a disc keeps"
    )

    def check(self, truth: Truth) -> None:
        if not isinstance(truth, StaticFunction):
            raise FreerunError(
                "Scattered rows are for a static function. Choose that as the truth."
            )

    def draw(self, truth: Truth, random: Generator) -> _Examined:
        assert isinstance(truth, StaticFunction)
        centres = random.uniform(0.1 * _SIDE, 0.9 * _SIDE, (self.holes, min(truth.inputs, 2)))
        u = np.empty((0, truth.inputs))
        while len(u) < self.samples:
            drawn = random.uniform(0, _SIDE, (self.samples, truth.inputs))
            inside = (np.linalg.norm(drawn[:, None, :2] - centres, axis=2) < self.radius).any(
                axis=1
            )
            u = np.concatenate([u, drawn[~inside | (random.random(self.samples) < self.kept)]])

        def measured(u: Floats) -> Dataset:
            noise = self.relative_noise * random.uniform(-1, 1, len(u))
            return Dataset(u=u, y=truth.at(u) * (1 + noise), sample_time=None)

        fresh = random.uniform(0, _SIDE, (_FRESH_ROWS, truth.inputs))
        return _Examined(measured(u[: self.samples]), exam=measured(fresh))


class Forecasts(Measure):
    """W on fresh rows: the RMS error over the output's spread, with undefined ones as the mean."""

    kind = "forecasts-measure"
    title = "Forecasts"

    def take(self, attempt: Attempt) -> dict[str, float]:
        if not isinstance(attempt.draw, _Examined):
            return {}
        found = validate(attempt.fit.model, attempt.draw.exam)
        return {
            "W": 1 - found.fit_percent[0] / 100,
            "undefined forecasts (%)": 100 * float(np.isnan(found.simulated).mean()),
        }
