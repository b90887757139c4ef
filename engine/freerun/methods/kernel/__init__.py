"""Kernel regression, for plants with no known structure."""

from freerun.methods.kernel.method import Kernel

__all__ = ["Kernel"]
