"""Wiener, Hammerstein and Wiener-Hammerstein models, by least squares or maximum likelihood."""

from freerun.methods.block_oriented.method import WienerHammerstein

__all__ = ["WienerHammerstein"]
