"""Files to recordings."""

from freerun.readers.files import Preview, preview, read
from freerun.readers.options import ReadOptions

__all__ = ["Preview", "ReadOptions", "preview", "read"]
