"""Keeps a fault in a Python override of a Qt virtual from crashing the process.

When such an override was reached from within another Python call, PySide puts a prefix on the
exception's message. Before Python 3.12 an exception raised by C code, such as the IndexError of
`[][1]`, has no object until something catches it, and PySide then reads memory that is not one.
So every override catches, pyqtgraph's as well as ours.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from functools import wraps
from inspect import isfunction
from typing import Any

from shiboken6 import Shiboken

# Besides the handlers of events. PySide cannot be asked which methods are virtual.
VIRTUALS = frozenset(
    """boundingRect columnCount data drawBackground drawForeground event eventFilter flags
    hasHeightForWidth headerData heightForWidth itemChange loadResource minimumSizeHint paint redo
    rowCount sceneEventFilter setData setGeometry shape sizeHint undo
    """.split()  # noqa: SIM905
)
_FILTERS = ("event", "eventFilter", "sceneEvent", "sceneEventFilter", "viewportEvent")


def guard_overrides() -> None:
    """Of the classes that exist by now. It may be called again for later ones."""
    for owner in set(_descendants(Shiboken.Object)):
        if owner.__module__.startswith("PySide6"):
            continue
        for name, method in list(vars(owner).items()):
            is_virtual = name in VIRTUALS or name.endswith("Event")
            if is_virtual and isfunction(method) and not hasattr(method, "is_guarded"):
                setattr(owner, name, _guarded(name, method))


def _descendants(base: type) -> Iterator[type]:
    children: list[type] = type.__subclasses__(base)
    for child in children:
        yield child
        yield from _descendants(child)


def _guarded(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    needs_answer = not (name in _FILTERS or name == "paint" or name.endswith("Event"))

    @wraps(method)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except Exception as error:
            if needs_answer:
                raise  # now an object, which PySide can pass on to the Python caller
            traceback.clear_frames(error.__traceback__)  # a painter that lives on is a crash too
            sys.excepthook(type(error), error, error.__traceback__)
            return False if name in _FILTERS else None

    guarded.is_guarded = True  # type: ignore[attr-defined]
    return guarded
