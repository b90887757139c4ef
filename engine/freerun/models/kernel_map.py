"""A function of several scaled columns, kept as centres and their values."""

from typing import Literal, cast

import numpy as np

from freerun.core import Array, Floats, Value
from freerun.numerics.gaussian_process import Covariance, weighted_sum
from freerun.numerics.kernel_point import RULES, SHAPES, MapArrays
from freerun.numerics.smoothing import Smoother, Window

FARTHEST = 1e3  # standard deviations; squares of more would drown the widths in rounding


class KernelMap(Value):
    """With w[j] = shape((x - centres[j]) / widths), its value at x is `level` plus, by `rule`:

    - sum: that of w[j] values[j], the mean of a Gaussian process;
    - average: that sum over the sum of w[j], the Nadaraya-Watson estimate;
    - plane: the height at x of the plane through the values with weights w[j], whose slopes
      are shrunk by `ridge` times the sum of w[j].
    """

    kind = "kernel-map"

    rule: Literal["sum", "average", "plane"]
    shape: Covariance | Window
    centres: Array  # (points, columns)
    values: Array
    widths: Array
    level: float
    ridge: float = 0.0  # for a Gaussian process, the noise's variance over the signal's
    widen: bool = False  # an empty box grows until it holds a centre
    generated: int = 0  # this many of the last centres were not measured

    def predict(self, rows: Floats) -> Floats:
        """For finite rows, as (points, columns). NaN where no centre has any weight."""
        rows = np.clip(rows, -FARTHEST, FARTHEST)
        if self.rule == "sum":
            scaled = rows / self.widths, self.centres / self.widths
            return self.level + weighted_sum(*scaled, self.values, cast(Covariance, self.shape))
        window, linear = cast(Window, self.shape), self.rule == "plane"
        smoother = Smoother(self.centres, self.values, window, linear, self.widen)
        return self.level + smoother.estimate(rows, self.widths, self.ridge)

    @property
    def arrays(self) -> MapArrays:
        """What the compiled `numerics.kernel_point.value_at` takes."""
        centres, values, widths = (
            np.array(each, order="C") for each in (self.centres, self.values, self.widths)
        )
        codes = RULES.index(self.rule), SHAPES.index(self.shape)
        return *codes, centres, values, widths, self.level, self.ridge, self.widen

    @property
    def title(self) -> str:
        if not len(self.values):
            return "mean"
        shape = {"matern": "Matérn", "gaussian": "Gaussian"}.get(self.shape, self.shape)
        rule = {"sum": "Gaussian process", "average": "Nadaraya-Watson", "plane": "local linear"}
        return f"{rule[self.rule]}, {shape}"
