"""From a file to a `Recording`."""

from freerun.readers.files import read

__all__ = ["read"]
