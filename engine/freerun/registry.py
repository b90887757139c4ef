"""Method names to methods. The layers below are given methods, never names."""

from collections.abc import Mapping
from typing import Any

from freerun.core import FreerunError
from freerun.methods.base import Method
from freerun.methods.polynomial import ARARX, ARMAX, ARX, BJ, OE

METHODS: dict[str, type[Method]] = {method.kind: method for method in (ARX, OE, BJ, ARMAX, ARARX)}


def method_named(name: str, options: Mapping[str, Any]) -> Method:
    if name.casefold() not in METHODS:
        raise FreerunError(f"There is no method '{name}'. The methods are: {', '.join(METHODS)}.")
    return METHODS[name.casefold()](**options)
