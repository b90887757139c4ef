"""Decorators for compiled loops. They release the GIL, so the window stays alive meanwhile."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, *licences: str) -> Function:
    jit = partial(
        numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=set(licences)
    )
    try:
        return cast(Function, jit(function, cache=True))
    except RuntimeError:  # both the package's folder and the user's cache are read-only
        return cast(Function, jit(function))


def compiled(function: Function) -> Function:
    return _compile(function, "contract")


def compiled_sum(function: Function) -> Function:
    """Also lets additions be reordered, which vectorises a sum. NaN keeps its meaning."""
    return _compile(function, "contract", "reassoc")
