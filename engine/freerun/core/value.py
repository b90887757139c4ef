"""The base of everything that is stored or sent to a worker."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError

from freerun.core.errors import FreerunError

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def frozen(array: Floats) -> Floats:
    """Hand over an array that nobody else holds, so that a value takes it without a copy."""
    array.flags.writeable = False
    return array


def as_array(numbers: Any) -> Floats:
    """A read-only float64 array, with each column contiguous since filters run down columns."""
    array = np.asarray(numbers)
    if array.dtype.kind == "c":
        raise FreerunError("Complex numbers cannot be used. Take the real part or the magnitude.")
    masked = np.ma.isMaskedArray(numbers)
    by_column = array.ndim == 0 or array.strides[0] == array.itemsize
    if array.dtype == np.float64 and by_column and not array.flags.writeable and not masked:
        return array
    try:
        copy = np.array(array, dtype=np.float64, order="F")
    except (TypeError, ValueError) as error:
        raise FreerunError(f"Expected numbers ({error}). Use NaN for a missing value.") from None
    if masked:
        copy[np.ma.getmaskarray(numbers)] = np.nan
    return frozen(copy)


Array = Annotated[Floats, PlainValidator(as_array)]


class Value(BaseModel):
    """A frozen tree of scalars, arrays and other values.

    A subclass that sets `kind` can be stored. The kind is part of the session format.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Value"]]] = {}

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise FreerunError(_explain(type(self), error)) from None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            assert cls.kind not in Value.kinds, f"Two values are stored as {cls.kind}"
            Value.kinds[cls.kind] = cls

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, checked like a new value."""
        return type(self)(**{**self.fields(), **changes})

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Value)
            and type(other) is type(self)
            and (other is self or _same(self.fields(), other.fields()))
        )


def _same(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return type(left) is type(right) and np.array_equal(left, right, equal_nan=True)
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right or (left != left and right != right))


def _explain(owner: type[Value], error: ValidationError) -> str:
    problems = error.errors()
    # Of a union's complaints, the one about a bound says more than those about other types.
    problem = next((p for p in problems if not p["type"].endswith("_type")), problems[0])
    if isinstance(cause := problem.get("ctx", {}).get("error"), FreerunError):
        return str(cause)
    name = problem["loc"][0] if problem["loc"] else "value"
    if problem["type"] == "extra_forbidden":
        known = ", ".join(owner.model_fields)
        return f"{owner.__name__} has no option '{name}'. Its options are: {known}."
    if problem["type"] == "missing":
        return f"{owner.__name__} needs a value for '{name}'."
    reason = problem["msg"].replace("Input should", "it should")
    return f"{name} = {problem['input']!r:.60} is not allowed: {reason}."
