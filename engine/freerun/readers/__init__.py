"""Files to recordings."""

from freerun.readers.files import Preview, applicable_options, preview, read, read_text
from freerun.readers.options import ReadOptions

__all__ = ["Preview", "ReadOptions", "applicable_options", "preview", "read", "read_text"]
