"""The options that the continuous-time methods share, and the menu that they give each pair."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, model_validator

from freerun.core import FreerunError
from freerun.data.dataset import Dataset
from freerun.methods.base import ADVANCED
from freerun.methods.continuous.forms import Form, Limits, Scales
from freerun.methods.continuous.selection import Menu
from freerun.methods.continuous.shapes import NO_EFFECT, Shape
from freerun.methods.dynamic.method import DynamicMethod
from freerun.methods.dynamic.options import spread
from freerun.methods.dynamic.setting import Demands

_UNITLESS = Scales(1.0, 1.0, 1, {})


def _yes_or_no(value: Any) -> bool | None:
    return None if value is None else TypeAdapter(bool).validate_python(value)


Choice = Annotated[Literal[True, False] | None, BeforeValidator(_yes_or_no)]
"""None leaves it to the data."""
End = Annotated[float, Field(ge=-np.inf)] | None


class ContinuousOptions(DynamicMethod):
    form: ClassVar[type[Form]]
    structure_options: ClassVar[tuple[str, ...]]

    fixed: dict[str, FiniteFloat] | None = Field(
        default=None,
        description="Parameters that are known, such as: L=2.5, K[level,valve]=0",
        json_schema_extra=ADVANCED,
    )
    bounds: dict[str, tuple[End, End]] | None = Field(
        default=None,
        description="Ranges for parameters, with either end open, such as: L=1..5, K=0..",
        json_schema_extra=ADVANCED,
    )
    focus: Literal["auto", "simulation", "prediction"] = Field(
        default="auto",
        description="Auto predicts, with a noise model, under feedback or if the output wanders",
        json_schema_extra=ADVANCED,
    )
    pairs: str | tuple[str, ...] | None = Field(
        default=None,
        description="A structure for each pair, output by output, such as: P1D, P2ZD, 0, P1ID",
        json_schema_extra=ADVANCED,
    )

    @abstractmethod
    def _shapes(self) -> Iterator[Shape]:
        """All that the options allow."""

    @abstractmethod
    def _can_write(self, shape: Shape) -> bool: ...

    @abstractmethod
    def _options_of(self, shape: Shape) -> dict[str, Any]: ...

    @model_validator(mode="after")
    def _refuse_impossible_structures(self) -> Self:
        defaults = self._structure_defaults()
        if self.pairs is not None and any(getattr(self, n) != v for n, v in defaults.items()):
            raise FreerunError(f"pairs sets the structure, so leave out {', '.join(defaults)}.")
        for code in (self.pairs,) if isinstance(self.pairs, str) else self.pairs or ():
            if code != NO_EFFECT and not self._allows(Shape.from_code(code)):
                raise FreerunError(f"{type(self).__name__} cannot fit the structure {code}.")
        if not self.shapes:
            raise FreerunError(
                "No structure has these options. It needs a pole or an integrator, no more zeros "
                "than those, and two poles to be underdamped."
            )
        for name, (low, high) in self._limits().items():
            if not low <= high or (np.isinf([low, high]).all() and low == high):
                raise FreerunError(
                    f"The bounds of {name} leave no value. Give the lower one first."
                )
        return self

    def _structure_defaults(self) -> dict[str, Any]:
        return {name: type(self).model_fields[name].default for name in self.structure_options}

    def _allows(self, shape: Shape) -> bool:
        return shape.is_possible and self._can_write(shape)

    @property
    def shapes(self) -> list[Shape]:
        return [shape for shape in self._shapes() if self._allows(shape)]

    @property
    def structure_label(self) -> str:
        """The codes of a few pairs; nothing while the structure is open."""
        codes = (self.pairs,) if isinstance(self.pairs, str) else self.pairs
        if codes is None:
            return self.shapes[0].code if len(self.shapes) == 1 else ""
        codes = codes[:1] if len(set(codes)) == 1 else codes
        return ",".join(codes) if len(codes) <= 4 else f"{len(codes)} pairs"

    def demands(self, inputs: int) -> Demands:
        if not inputs:
            raise FreerunError(
                f"{type(self).__name__} needs an input. For a signal with none, use ARX or ARMAX."
            )
        simplest = min(self.shapes, key=lambda shape: shape.size)
        count = simplest.size - (simplest.dead_time and simplest.size > 2)
        return Demands([count] * inputs, has_poles=True, delayed=not simplest.jumps)

    def resolved(self, shapes: list[Shape | None]) -> dict[str, Any]:
        """The options that give just these shapes, which are listed output by output."""
        if len(shapes) == 1 and shapes[0]:
            return {"pairs": None, **self._options_of(shapes[0])}
        codes = tuple(shape.code if shape else NO_EFFECT for shape in shapes)
        return {"pairs": codes, **self._structure_defaults()}

    def _limits(self) -> dict[str, tuple[float, float]]:
        limits = {
            name: (-np.inf if low is None else low, np.inf if high is None else high)
            for name, (low, high) in (self.bounds or {}).items()
        }
        for name, value in (self.fixed or {}).items():
            if name in limits:
                raise FreerunError(f"{name} is both fixed and bounded. Drop one of the two.")
            limits[name] = value, value
        return limits

    def limits(self, data: Dataset) -> dict[tuple[int, int], dict[str, tuple[float, float]]]:
        """For each pair. A name without channels holds for all pairs that have no own limit."""
        pairs = {
            f"[{output.name},{input.name}]".replace(" ", "").casefold(): (i, j)
            for i, output in enumerate(data.outputs)
            for j, input in enumerate(data.inputs)
        }
        every = product(range(len(data.outputs)), range(len(data.inputs)))
        found: dict[tuple[int, int], dict[str, tuple[float, float]]] = {pair: {} for pair in every}
        for full, limit in sorted(self._limits().items(), key=lambda item: "[" in item[0]):
            name, bracket, channels = full.partition("[")
            key = (bracket + channels).replace(" ", "").casefold()
            if key and key not in pairs:
                raise FreerunError(
                    f"'{full}' names no pair. Give the output and then the input, as in "
                    f"{name}[{data.outputs[0].name},{data.inputs[0].name}]."
                )
            for pair in [pairs[key]] if key else found:
                found[pair][name] = limit
        return found

    def menu(self, place: int, pairs: int, scales: Scales) -> Menu | None:
        """For the pair at this place. None if it is to have no effect."""
        limits, shapes = scales.limits, self.shapes
        if self.pairs is not None:
            if (code := spread("pairs", self.pairs, pairs, "pair")[place]) == NO_EFFECT:
                return None
            shapes = [Shape.from_code(code)]
        if limits.get("K") == (0, 0) and "K" in self._names(shapes[0]):
            return None
        if "K" in limits or not scales.knows_gain:  # with an integrator it would be another K
            shapes = [shape for shape in shapes if not shape.integrator] or shapes
        if not scales.knows_gain:
            shapes = [shape for shape in shapes if not shape.zeros] or shapes
        if limits:
            shapes = self._within(shapes, limits)
        gains = (limit for name, limit in limits.items() if name[0] in "Kb")
        may_vanish = pairs > 1 and self.pairs is None and all(a <= 0 <= b for a, b in gains)
        return Menu(shapes, may_vanish and scales.knows_gain, scales)

    def _names(self, shape: Shape) -> dict[str, float]:
        """Each parameter's name, and a number with the sign of its least value."""
        parameters = self.form(shape, _UNITLESS).parameters
        return {p.name: p.lower for p in parameters if p.name != "L" or shape.dead_time}

    def _within(self, shapes: list[Shape], limits: Limits) -> list[Shape]:
        """Those that have all the parameters that the limits name."""
        fitting = [shape for shape in shapes if set(limits) <= set(self._names(shape))]
        if not fitting:
            known = sorted({name for shape in shapes for name in self._names(shape)})
            unknown = [name for name in limits if name not in known] or list(limits)
            raise FreerunError(
                f"No structure with these options has {' and '.join(unknown)}. The parameters "
                f"are: {', '.join(known)}."
            )
        for name, (_, high) in limits.items():
            least = self._names(fitting[0])[name]
            if high < 0 <= least or high <= 0 < least:
                raise FreerunError(f"{name} must be {'above' if least else 'at least'} zero.")
        return fitting
