"""Files to recordings."""

from freerun.readers.files import (
    Pasted,
    Preview,
    applicable_options,
    first_lines,
    preview,
    read,
    read_text,
)
from freerun.readers.options import Ambiguous, ReadOptions

__all__ = [
    "Ambiguous",
    "Pasted",
    "Preview",
    "ReadOptions",
    "applicable_options",
    "first_lines",
    "preview",
    "read",
    "read_text",
]
