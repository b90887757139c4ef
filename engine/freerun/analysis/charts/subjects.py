"""What the charts are made from, and the wording that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freerun.analysis.charts.description import Interval
from freerun.analysis.confidence import Confidence
from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError
from freerun.data.dataset import Channel, Dataset
from freerun.methods.base import Fit
from freerun.models.base import Linear, Model, Predicting


@dataclass(frozen=True)
class Subject:
    """One of the models in a chart. All of them have the same channels and data."""

    label: str
    colour: int
    validation: Validation
    fit: Fit | None = None  # for its covariance
    estimation: Dataset | None = None  # the data that it was fitted to

    @property
    def model(self) -> Model:
        return self.validation.model

    @cached_property
    def confidence(self) -> Confidence | None:
        return Confidence.of(self.fit)


@dataclass(frozen=True)
class Channels:
    """Which output and which input a chart shows. None is all of them."""

    output: int | None = None
    input: int | None = None

    def outputs(self, model: Model | Dataset) -> list[tuple[int, Channel]]:
        return [(i, c) for i, c in enumerate(model.outputs) if self.output in (None, i)]

    def inputs(self, model: Model | Dataset) -> list[tuple[int, Channel]]:
        return [(j, c) for j, c in enumerate(model.inputs) if self.input in (None, j)]


ALL = Channels()


def regions_note(subjects: Sequence[Subject], what: str) -> str:
    """The end of a caption. `what` is the mark, in the plural."""
    bare = [s.label for s in subjects if s.fit and not s.confidence]
    if not any(s.confidence for s in subjects):
        return ""
    return f" {what} are 95 % confidence regions." + f" None for {', '.join(bare)}." * bool(bare)


def linear(subjects: Sequence[Subject]) -> list[tuple[Subject, Linear]]:
    found = [(s, s.model) for s in subjects if isinstance(s.model, Linear)]
    if not found:
        raise FreerunError("This chart needs a linear model.")
    return list(found)


def predicting(subjects: Sequence[Subject]) -> list[Subject]:
    found = [subject for subject in subjects if isinstance(subject.model, Predicting)]
    if not found:
        raise FreerunError("This chart needs a model that can predict.")
    return found


def with_unit(name: str, unit: str) -> str:
    return Channel(name=name, unit=unit).label


def gain_unit(output: Channel, input: Channel) -> str:
    below = f"({input.unit})" if set(input.unit) & set("/ ·*") else input.unit
    return f"{output.unit or 1}/{below}" if below else output.unit


def frequency_unit(model: Model | Dataset) -> str:
    return "Hz" if model.time_unit == "s" else "cycles/sample"


def pair_title(output: Channel, input: Channel) -> str:
    return f"{input.name} → {output.name}"


def around(values: Floats, margin: float) -> Interval | None:
    """The range of these values, with this share of it added on each side."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    extra = margin * (high - low)
    return (low - extra, high + extra) if 0 < extra < np.inf else None
