"""The ARX equation under coloured or changing noise: its rows weighted, filtered or grouped."""

from freerun.methods.regression.grouping import RGWLS
from freerun.methods.regression.instruments import IV
from freerun.methods.regression.subset import SNRSubset
from freerun.methods.regression.weighted import GLS, WLS

__all__ = ["GLS", "IV", "RGWLS", "WLS", "SNRSubset"]
