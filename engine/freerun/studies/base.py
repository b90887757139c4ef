"""The parts of a study: a truth, the design of an experiment on it, and measures of each fit.

A new part is a subclass in a module of its own, imported in `catalogue`. Study files, sweeps, the
window's forms and the session format all follow from its fields.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self, get_args

from numpy.random import Generator
from pydantic import BeforeValidator, Field, FiniteFloat, model_validator
from pydantic.fields import FieldInfo

from freerun.core import Floats, FreerunError, Value
from freerun.data.dataset import Dataset
from freerun.methods.base import Fit, Method
from freerun.models.base import Linear, Model

HELD: dict[str, Any] = {"held": True}
"""As a field's `json_schema_extra`: it comes from a session or a file, and cannot be typed."""
MAX_SAMPLES = 10_000_000


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str | int | float) else value


Numbers = Annotated[
    tuple[FiniteFloat, ...], Field(min_length=1, max_length=1000), BeforeValidator(_listed)
]


class Composite(Value):
    """A field that holds a part also takes what `Part.of` takes."""

    @model_validator(mode="before")
    @classmethod
    def _build_parts(cls, fields: dict[str, Any]) -> dict[str, Any]:
        built = dict(fields)
        for name, field in cls.model_fields.items():
            if (family := family_of(field)) and isinstance(fields.get(name), dict | str):
                built[name] = family.of(fields[name])
        return built


class Part(Composite):
    """A stored kind is a name and a family, as in "prbs-signal". Study files give the name."""

    family: ClassVar[str]
    title: ClassVar[str]  # for menus

    @classmethod
    def name(cls) -> str:
        return cls.kind.removesuffix(f"-{cls.family}")

    @classmethod
    def choices(cls) -> dict[str, type[Self]]:
        """The members of this family by name. The first is the default."""
        return {c.name(): c for c in Value.kinds.values() if issubclass(c, cls)}

    @classmethod
    def of(cls, given: Mapping[str, Any] | str) -> Self:
        """From a name, or from options among which "kind" is the name."""
        options = {"kind": given} if isinstance(given, str) else dict(given)
        known = cls.choices()
        name = str(options.pop("kind", next(iter(known)))).casefold()
        if name not in known:
            raise FreerunError(f"There is no {cls.family} '{name}'. Choose {', '.join(known)}.")
        return known[name](**options)


def family_of(field: FieldInfo) -> type[Part] | None:
    """The family of parts that a field holds, if it holds a part or None."""
    options = get_args(field.annotation)
    first = options[0] if type(None) in options else field.annotation
    return first if isinstance(first, type) and issubclass(first, Part) else None


class Truth(Part):
    """A true system. Each kind of design states what more it needs of one."""

    family = "truth"

    def describe(self) -> str:
        return self.title

    def true_model(self) -> Model | None:
        return None

    @cached_property
    def gain(self) -> Floats | None:
        model = self.true_model()
        return model.gain() if isinstance(model, Linear) else None

    def true_arrays(self, fit: Fit) -> dict[str, Floats]:
        """What the fields of `fit.model` that describe the plant should be, where that is known."""
        return {}


@dataclass(frozen=True)
class Fresh:
    """Inputs that no estimator has seen, and the truth's response to them without noise."""

    u: Floats
    y: Floats
    start: Mapping[str, Any]  # the keywords with which a model's `simulate` starts as the truth did
    size: Floats  # of each output: what its error is relative to


@dataclass(frozen=True)
class Draw:
    """One run's data."""

    data: Dataset
    fresh: Fresh | None = None


class Design(Part):
    """How an experiment on a truth is made."""

    family = "design"

    @abstractmethod
    def check(self, truth: Truth) -> None:
        """Raise `FreerunError` if this experiment cannot be made on this truth."""

    @abstractmethod
    def draw(self, truth: Truth, random: Generator) -> Draw:
        """All that is random must come from `random`."""

    def noise_arrays(self, truth: Truth, fit: Fit) -> dict[str, Floats]:
        """As `Truth.true_arrays`, for the fields that describe the noise."""
        return {}


@dataclass(frozen=True)
class Attempt:
    """One estimator's fit to one run's data."""

    truth: Truth
    design: Design
    draw: Draw
    method: Method  # as it was asked for
    fit: Fit


class Measure(Part):
    """Figures of one fit. Each gets its row in the tables and its chart, under its name.

    A figure whose name ends in `SHARE` is 0 or 100 in each run.
    """

    family = "measure"

    @abstractmethod
    def take(self, attempt: Attempt) -> Mapping[str, Any]:
        """Numbers by name; nothing where this measure does not apply."""


SHARE = " (% of runs)"
