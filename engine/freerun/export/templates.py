"""The templates, and the filters by which users' text stays text in them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from freerun.export.writing import MARK

if TYPE_CHECKING:
    from jinja2 import Environment

_WIDTH = 96
_C_NUMBERS = {"inf": "HUGE_VAL", "-inf": "-HUGE_VAL", "nan": "NAN"}


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.jinja").render(mark=MARK, **values)


def printable(text: str) -> str:
    """On one line, and without characters that steer a compiler, an editor or a parser."""
    hidden = ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp")
    return "".join(" " if unicodedata.category(c) in hidden else c for c in text)


def identifier(text: str, otherwise: str) -> str:
    """A name that C, Python and MATLAB all accept, unless it is one of their own words."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_")[:40].rstrip("_")
    return name if name[:1].isalpha() else f"{otherwise}_{name}".rstrip("_")


def _comment(lines: Iterable[str], opener: str) -> str:
    wrapped = []
    for line in map(printable, lines):
        if opener == " *":  # nothing may end the comment, open another, or be a trigraph
            line = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line)
        indent = " " * (len(line) - len(line.lstrip()) + 4 * line.startswith(" "))
        wrapped += textwrap.wrap(line, _WIDTH, subsequent_indent=indent) or [""]
    return "\n".join(f"{opener} {line}".rstrip() for line in wrapped)


def _filled(items: list[str], indent: int) -> str:
    """Items that hold no blanks, over as many lines as they need."""
    if sum(map(len, items)) + 2 * len(items) < _WIDTH - 30 - indent:
        return ", ".join(items)
    pad, count = " " * (indent + 4), max((_WIDTH - indent - 4) // (max(map(len, items)) + 2), 1)
    lines = (", ".join(items[i : i + count]) for i in range(0, len(items), count))
    return "".join(f"\n{pad}{line}," for line in lines) + "\n" + " " * indent


def _c_table(values: ArrayLike, name: str) -> str:
    """Row by row. C fills in trailing zeros by itself, and has no empty array."""
    kind, flat = "long" if isinstance(values, tuple) else "double", np.ravel(values)
    given = np.trim_zeros(flat, "b") if len(flat) > 8 else flat
    items = [_C_NUMBERS.get(text, text) for text in map(repr, given.tolist())] or ["0"]
    return f"static const {kind} {name}[{max(len(flat), 1)}] = {{{_filled(items, 0)}}};"


def _numpy(values: Any, indent: int = 0) -> str:
    if not isinstance(values, tuple | np.ndarray):
        return repr(values)
    array = np.asarray(values, int if isinstance(values, tuple) else float)
    if not array.any() and (array.size > 8 or not array.size):
        return f"np.zeros({array.shape}{', int' * isinstance(values, tuple)})"
    items = [re.sub("inf|nan", r"np.\g<0>", repr(x)) for x in array.ravel().tolist()]
    return f"np.array([{_filled(items, indent)}])" + f".reshape{array.shape}" * (array.ndim > 1)


@cache
def _environment() -> "Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("freerun_resources"),
        autoescape=jinja2.select_autoescape(["html.jinja"], default_for_string=False),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": _comment, "c_table": _c_table, "numpy": _numpy}
    environment.filters["repr"] = repr
    return environment
