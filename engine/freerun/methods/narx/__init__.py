"""Nonlinear ARX: each output is a polynomial, or a kernel map, of past outputs and inputs."""

from freerun.methods.narx.method import NARX

__all__ = ["NARX"]
