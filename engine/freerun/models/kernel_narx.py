from functools import cached_property

import numpy as np

from freerun.core import Array, Floats
from freerun.models.kernel_map import KernelMap
from freerun.models.lagged import LaggedModel
from freerun.models.narx import frame_text, term_text
from freerun.models.text import signed_sum
from freerun.numerics.kernel_point import MapArrays
from freerun.numerics.kernel_run import run_kernels


class KernelNARXModel(LaggedModel):
    """The map is `slopes` @ regressors, plus each output's kernel map of what that leaves.

    The kernel maps take and give signals over their `spread`.
    """

    kind = "kernel-narx-model"

    slopes: Array  # (outputs, regressors)
    maps: tuple[KernelMap, ...]
    spread: Array  # for each signal

    def static_map(self, variables: Floats, member: int = 0) -> Floats:
        rows = np.nan_to_num(variables.T / self.spread[self._columns[:, 0]])
        bends = np.array([each.predict(rows) for each in self.maps])
        return self.slopes @ variables + self.spread[len(self.inputs) :, None] * bends

    def describe(self) -> str:
        names = [term_text((v,), self.inputs + self.outputs) for v in self.regressors]
        lines = []
        for output, slopes, each in zip(self.outputs, self.slopes, self.maps, strict=True):
            linear = signed_sum(zip(slopes, names, strict=True))
            lines.append(f"{output.name}(t) = {linear} + g(the same signals)")
            lines.append(f"g: {each.title}, with {len(each.values)} centres")
        return "\n".join(lines + frame_text(self))

    @cached_property
    def _arrays(self) -> tuple[Floats, tuple[MapArrays, ...], Floats]:
        return self.slopes.copy(), tuple(each.arrays for each in self.maps), self.spread.copy()

    def _advance(self, member: int, signals: Floats, start: int, stop: int) -> int:
        return run_kernels(self._columns, *self._arrays, self.bounds, signals, start, stop)
