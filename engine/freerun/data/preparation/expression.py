"""Arithmetic on channels. The text is parsed and walked, never run as Python."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Channel, channel_index
from freerun.data.signals import Signals


def _comparison(compare: np.ufunc) -> Callable[[Any, Any], Any]:
    """1 or 0, and missing where a side is."""
    return lambda a, b: np.where(np.isnan(a + b), np.nan, compare(a, b))


_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: _comparison(np.less),
    ast.LtE: _comparison(np.less_equal),
    ast.Gt: _comparison(np.greater),
    ast.GtE: _comparison(np.greater_equal),
    ast.Eq: _comparison(np.equal),
    ast.NotEq: _comparison(np.not_equal),
}
_SAME_NAME = ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "tanh", "sign", "floor", "ceil")
_FUNCTIONS: dict[str, np.ufunc] = {
    **{name: getattr(np, name) for name in (*_SAME_NAME, "asin", "acos", "atan", "atan2", "hypot")},
    "abs": np.absolute,
    "min": np.minimum,
    "max": np.maximum,
}
_PLAIN = (ast.BinOp, ast.UnaryOp, ast.Load, *_OPERATORS)
_MAX_NODES = 300


class Expression:
    """A channel is written by name, with _ for a space or between backticks."""

    def __init__(self, text: str, channels: Sequence[Channel]) -> None:
        self._channels = channels
        self._names: dict[str, str] = {}  # identifiers to channel names
        plain = re.sub(r"`([^`]*)`", self._quoted, text).replace("^", "**").strip()
        try:
            self._tree = ast.parse(plain, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise FreerunError(
                f"'{text}' is not an arithmetic expression. Put a name with spaces or signs "
                "between backticks."
            ) from None
        nodes = list(ast.walk(self._tree))
        if len(nodes) > _MAX_NODES:
            raise FreerunError("The expression is too long. Derive its parts one at a time.")
        called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        for node in nodes:
            if id(node) not in called:
                self._check(node)

    @property
    def channels(self) -> frozenset[str]:
        return frozenset(self._names.values())

    def evaluate(self, run: Signals) -> Floats:
        """NaN where the result is not a finite number."""
        from simpleeval import SimpleEval

        names = {"t": run.time, "pi": np.pi} | {k: run[name] for k, name in self._names.items()}
        with np.errstate(all="ignore"):
            value = SimpleEval(_OPERATORS, _FUNCTIONS, names).eval("", self._tree)
        return np.where(np.isfinite(value), value, np.full(len(run), np.nan))

    def _quoted(self, match: re.Match[str]) -> str:
        identifier = f"_quoted_{len(self._names)}"
        self._names[identifier] = self._channels[channel_index(self._channels, match[1])].name
        return identifier

    def _check(self, node: ast.AST) -> None:
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                node.value = float(number)
            case ast.Name(id=identifier):
                self._resolve(identifier)
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                # One argument more would be taken for the array to write into.
                if len(node.args) != _FUNCTIONS[name].nin:
                    raise FreerunError(f"{name} takes {_FUNCTIONS[name].nin} argument(s).")
            case ast.Compare(ops=[_]):
                pass
            case _ if not isinstance(node, _PLAIN):
                raise FreerunError(
                    f"'{ast.unparse(node) or type(node).__name__}' is not allowed. Use numbers, "
                    f"channels, t, pi, + - * / % ^, one comparison at a time, and "
                    f"{', '.join(_FUNCTIONS)}."
                )

    def _resolve(self, identifier: str) -> None:
        names = [channel.name for channel in self._channels]
        if identifier in self._names or (identifier in ("t", "pi") and identifier not in names):
            return
        spaced = [
            channel.replace(name=channel.name.replace(" ", "_")) for channel in self._channels
        ]
        index = (
            names.index(identifier) if identifier in names else channel_index(spaced, identifier)
        )
        self._names[identifier] = names[index]
