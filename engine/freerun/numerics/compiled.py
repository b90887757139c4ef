"""Decorators for compiled loops. They release the GIL, so the window stays alive meanwhile."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, *licences: str) -> Function:
    options = {"nogil": True, "cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, fastmath=set(licences), **options))


def compiled(function: Function) -> Function:
    return _compile(function, "contract")


def compiled_sum(function: Function) -> Function:
    """Also lets additions be reordered, which vectorises a sum. NaN keeps its meaning."""
    return _compile(function, "contract", "reassoc")
