"""What every layer shares: errors, progress, diagnostics and stored values."""

from freerun.core.diagnostic import Diagnostic
from freerun.core.errors import Cancelled, FreerunError
from freerun.core.progress import Progress
from freerun.core.value import Array, Complexes, Floats, Integers, Mask, Value, frozen

__all__ = [
    "Array",
    "Cancelled",
    "Complexes",
    "Diagnostic",
    "Floats",
    "FreerunError",
    "Integers",
    "Mask",
    "Progress",
    "Value",
    "frozen",
]
