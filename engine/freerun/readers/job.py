"""What every reader is given, and what it gives back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from freerun.core import Diagnostic, Progress
from freerun.data.recording import Table
from freerun.readers.options import ReadOptions

PREVIEW_ROWS = 1000
_NAMES_SHOWN = 6


class Reading(NamedTuple):
    tables: list[Table]
    notes: list[Diagnostic]
    options: ReadOptions  # with the guesses filled in


@dataclass
class Job:
    name: str
    options: ReadOptions
    progress: Progress
    rows: int | None = None  # the most to read of each table; None for all
    notes: list[Diagnostic] = field(default_factory=list)
    _left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def report(self, fraction: float) -> None:
        self.progress.report(fraction, f"Reading {self.name}")

    def leave_out(self, name: str, reason: str) -> None:
        """`reason` completes 'Left out, since ...'."""
        self._left_out[reason].append(f"'{name}'")

    def omissions(self) -> list[Diagnostic]:
        return [
            note("left-out", f"Left out, since {reason}: {listed(names)}.")
            for reason, names in self._left_out.items()
        ]


def note(name: str, message: str) -> Diagnostic:
    return Diagnostic(name=name, message=message, severity="note")


def warning(name: str, message: str) -> Diagnostic:
    return Diagnostic(name=name, message=message)


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def within(place: str, notes: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Notes about one sheet or table of several."""
    return [n.replace(message=f"{place}: {n.message}") if place else n for n in notes]


def agreed(options: Sequence[ReadOptions], given: ReadOptions) -> ReadOptions:
    """The guesses that hold for every part of a file."""
    first, *others = (found.fields() for found in options)
    shared = {key: x for key, x in first.items() if all(other[key] == x for other in others)}
    return given.replace(**{key: x for key, x in shared.items() if getattr(given, key) is None})
