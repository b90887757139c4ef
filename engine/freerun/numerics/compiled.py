"""Decorators for compiled loops. They release the GIL, so the window stays alive meanwhile."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from inspect import iscode
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, *licences: str) -> Function:
    # numba's cache goes by name, and notices edits to the function's own file only. A cached loop
    # holds a copy of those that it calls, which would outlive an upgrade of theirs.
    visible = function.__globals__.values()
    imported = [f for f in visible if is_jitted(f) and f.__module__ != function.__module__]
    if contents := [part for loop in imported for part in _contents(loop.py_func)]:
        function.__qualname__ += f"_{zlib.crc32(repr(contents).encode()):08x}"
    jit = partial(
        numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, fastmath=set(licences)
    )
    try:
        return cast(Function, jit(function, cache=True))
    except RuntimeError:  # both the package's folder and the user's cache are read-only
        return cast(Function, jit(function))


def _contents(function: Callable[..., Any]) -> Iterator[object]:
    """Its code and constants, and those of the loops that it calls."""
    code = function.__code__
    yield code.co_code, code.co_names, [each for each in code.co_consts if not iscode(each)]
    for used in map(function.__globals__.get, code.co_names):
        if isinstance(used, int | float | tuple):
            yield used
        elif used is not None and is_jitted(used) and used.py_func is not function:
            yield from _contents(used.py_func)


def compiled(function: Function) -> Function:
    return _compile(function, "contract")


def compiled_sum(function: Function) -> Function:
    """Also lets additions be reordered, which vectorises a sum. NaN keeps its meaning."""
    return _compile(function, "contract", "reassoc")
