"""The polynomial family by prediction error: A(q) y = B(q)/F(q) u(t - nk) + C(q)/D(q) e."""

from freerun.methods.polynomial.family import ARARX, ARMAX, ARX, BJ, OE

__all__ = ["ARARX", "ARMAX", "ARX", "BJ", "OE"]
