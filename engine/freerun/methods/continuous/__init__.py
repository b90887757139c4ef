"""Continuous-time models: process models and transfer functions, with dead time."""

from freerun.methods.continuous.family import Process, TransferFunction

__all__ = ["Process", "TransferFunction"]
