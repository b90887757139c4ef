"""What a study is, and one run of it. A run depends only on the study and its number."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import Field, field_validator, model_validator

from freerun.core import Cancelled, FreerunError, Progress, Value
from freerun.core.option_text import format_option
from freerun.methods.base import Method
from freerun.studies import catalogue
from freerun.studies.base import HELD, Attempt, Composite, Design, Measure, Part, Truth

MAX_RUNS = 100_000
MAX_CASES = 200
MAX_FITS = 2_000_000
Owner = TypeVar("Owner", bound=Value)

Outcome = dict[str, Any] | str
"""A fit's figures, or the message with which it failed."""


@dataclass(frozen=True)
class Case:
    """A study at one point of its sweep."""

    settings: dict[str, Any]
    truth: Truth
    design: Design
    estimators: dict[str, Method]

    @property
    def label(self) -> str:
        return ", ".join(f"{path} = {setting_text(v)}" for path, v in self.settings.items())


def setting_text(value: Any) -> str:
    if isinstance(value, Part):
        return value.name()
    if isinstance(value, dict):
        return " ".join(
            f"{key}={setting_text(v)}".removeprefix("kind=") for key, v in value.items()
        )
    if isinstance(value, tuple):
        return f"({format_option(value)})"
    return "none" if value is None else format_option(value)


class Study(Composite):
    """Estimators against a known truth. The first estimator is the baseline of the ratios.

    `sweep` maps paths to values, and every combination is a case. A path is a field of the design
    ("samples", "noise.level"), "truth.a", an estimator's option ("RGWLS.groups"), or
    "estimators.na" for all that have that option. Run n has the same random numbers in each case.
    """

    kind = "study"

    title: str = "Study"
    summary: str = ""
    truth: Truth = Field(default_factory=catalogue.truths.Discrete)
    design: Design = Field(default_factory=catalogue.experiment.Experiment)
    estimators: dict[str, Method]
    sweep: dict[str, tuple[Any, ...]] = {}  # noqa: RUF012 (pydantic copies defaults)
    runs: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 200
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    measures: tuple[Measure, ...] | None = None  # None takes all that apply

    @field_validator("estimators", mode="before")
    @classmethod
    def _named(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and all(isinstance(m, Method) for m in given):
            named: dict[str, Method] = {}
            for method in given:
                named[unused_label(method.label, named)] = method
            return named
        return given

    @field_validator("sweep")
    @classmethod
    def _frozen(cls, sweep: dict[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        return {path: _as_stored(values) for path, values in sweep.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.estimators:
            raise FreerunError("A study needs at least one estimator.")
        count = math.prod(map(len, self.sweep.values()))
        if not 0 < count <= MAX_CASES:
            raise FreerunError(f"The sweep has {count} cases. Give it 1 to {MAX_CASES}.")
        if (fits := count * self.runs * len(self.estimators)) > MAX_FITS:
            raise FreerunError(f"That is {fits:,} fits. Lower the runs, to {MAX_FITS:,} fits.")
        for case in self.cases:
            case.design.check(case.truth)
        return self

    @cached_property
    def cases(self) -> list[Case]:
        points = product(*self.sweep.values())
        return [self._case(dict(zip(self.sweep, point, strict=True))) for point in points]

    @property
    def size(self) -> int:
        """The runs of all cases."""
        return self.runs * len(self.cases)

    def is_like(self, other: "Study") -> bool:
        """Whether it is the same but for its wording and length, so that the two share runs."""
        own = {name: getattr(other, name) for name in ("title", "summary", "runs")}
        return self.model_copy(update=own) == other

    def random(self, run: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(run,)))

    def run_once(self, number: int, progress: Progress) -> list[Outcome]:
        """Each estimator's outcome on one record. The cases take turns, so all fill in alike."""
        run, place = divmod(number, len(self.cases))
        case = self.cases[place]
        draw = case.design.draw(case.truth, self.random(run))
        outcomes: list[Outcome] = []
        for method in case.estimators.values():
            try:
                fit = method.fit(draw.data, progress)
                attempt = Attempt(case.truth, case.design, draw, method, fit)
                with np.errstate(all="ignore"):
                    outcomes.append(
                        {k: v for m in self._measures for k, v in m.take(attempt).items()}
                    )
            except (Cancelled, MemoryError):
                raise
            except FreerunError as error:
                outcomes.append(str(error))
            except Exception as error:  # one odd record must not cost the other runs
                outcomes.append(f"{type(error).__name__}: {error}")
        return outcomes

    @cached_property
    def _measures(self) -> tuple[Measure, ...]:
        return self.measures or tuple(each() for each in Measure.choices().values())

    def _case(self, settings: dict[str, Any]) -> Case:
        truth, design, estimators = self.truth, self.design, dict(self.estimators)
        # A whole part is put in place before any of its fields.
        for path, value in sorted(settings.items(), key=lambda item: item[0].count(".")):
            (owner, _, option), steps = path.rpartition("."), path.split(".")
            if owner in estimators:
                estimators[owner] = _with(estimators[owner], [option], value, path)
            elif owner == "estimators":
                having = [n for n, m in estimators.items() if option in type(m).model_fields]
                for name in having or estimators:
                    estimators[name] = _with(estimators[name], [option], value, path)
            elif path == "truth":
                truth = value if isinstance(value, Truth) else Truth.of(value)
            elif steps[0] == "truth":
                truth = _with(truth, steps[1:], value, path)
            else:
                design = _with(design, steps, value, path)
        return Case(settings, truth, design, estimators)


def unused_label(label: str, taken: Mapping[str, object]) -> str:
    labels = (f"{label} ({n})" if n > 1 else label for n in range(1, len(taken) + 2))
    return next(each for each in labels if each not in taken)


def sweepable(truth: Truth, design: Design, estimators: Mapping[str, Method]) -> list[str]:
    """The paths that a sweep can take."""
    options = {name: list(type(method).model_fields) for name, method in estimators.items()}
    shared = dict.fromkeys(option for own in options.values() for option in own)
    return [
        *_paths(design, ""),
        *_paths(truth, "truth."),
        *(f"{name}.{option}" for name, own in options.items() for option in own),
        *(f"estimators.{option}" for option in shared if len(estimators) > 1),
    ]


def _paths(part: Part, prefix: str) -> Iterator[str]:
    for name, field in type(part).model_fields.items():
        if field.json_schema_extra != HELD:
            yield prefix + name
        if isinstance(inner := getattr(part, name), Part):
            yield from _paths(inner, f"{prefix}{name}.")


def _with(owner: Owner, steps: list[str], value: Any, path: str) -> Owner:
    name, *deeper = steps
    if name not in type(owner).model_fields:
        raise FreerunError(
            f"Cannot sweep '{path}': {type(owner).__name__} has no '{name}'. It has: "
            f"{', '.join(type(owner).model_fields)}."
        )
    if deeper and not isinstance(getattr(owner, name), Value):
        raise FreerunError(f"Cannot sweep '{path}', since this study has no such {name}.")
    inner = _with(getattr(owner, name), deeper, value, path) if deeper else value
    return owner.replace(**{name: inner})


def _as_stored(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _as_stored(item) for key, item in value.items()}
    return tuple(map(_as_stored, value)) if isinstance(value, list | tuple) else value
