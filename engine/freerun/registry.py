"""Names to methods and steps. The layers below are given methods, never names."""

from collections.abc import Mapping
from typing import Any, TypeVar

from freerun.core import FreerunError
from freerun.data.preparation import STEPS, Step
from freerun.methods.base import Method
from freerun.methods.bayesian import BayesianARX
from freerun.methods.block_oriented import WienerHammerstein
from freerun.methods.continuous import Process, TransferFunction
from freerun.methods.kernel import Kernel
from freerun.methods.narx import NARX
from freerun.methods.polynomial import ARARX, ARMAX, ARX, BJ, OE
from freerun.methods.regression import GLS, IV, RGWLS, WLS, SNRSubset
from freerun.methods.state_space import StateSpace
from freerun.search.auto import Auto

Item = TypeVar("Item")
FAMILIES: dict[str, tuple[type[Method], ...]] = {
    "Polynomial": (ARX, OE, BJ, ARMAX, ARARX),
    "State space and continuous time": (StateSpace, Process, TransferFunction),
    "Other fits of the ARX equation": (IV, WLS, GLS, RGWLS, SNRSubset, BayesianARX),
    "Nonlinear": (Kernel, NARX, WienerHammerstein),
    "Any of these": (Auto,),
}
METHODS = {method.kind: method for family in FAMILIES.values() for method in family}


def method_class(name: str) -> type[Method]:
    return _named(METHODS, name, "method")


def step_class(name: str) -> type[Step]:
    return _named(STEPS, name, "step")


def method_named(name: str, options: Mapping[str, Any]) -> Method:
    return method_class(name)(**options)


def _named(known: Mapping[str, Item], name: str, what: str) -> Item:
    if name.casefold() not in known:
        raise FreerunError(f"There is no {what} '{name}'. The {what}s are: {', '.join(known)}.")
    return known[name.casefold()]
