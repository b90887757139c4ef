import numpy as np

from freerun.core import Array, Floats
from freerun.models.continuous import ContinuousModel
from freerun.numerics.realisation import trimmed


class ProcessModel(ContinuousModel):
    """G(s) = K (1 + Tz s) exp(-L s) / (s (1 + 2 zeta Tw s + Tw² s²) (1 + T1 s) ...), for each pair.

    Each array is (outputs, inputs). A time of zero stands for a factor that the pair lacks.
    """

    kind = "process-model"

    k: Array  # for a unit of time where the pair integrates
    lags: Array  # (outputs, inputs, 3): T1, T2 and T3
    tw: Array  # one over the natural angular frequency
    zeta: Array
    tz: Array
    integrators: Array  # 0 or 1

    def fraction(self, output: int = 0, input: int = 0) -> tuple[Floats, Floats]:
        pair = output, input
        denominator = np.array([1, 2 * self.zeta[pair] * self.tw[pair], self.tw[pair] ** 2])
        for lag in self.lags[pair]:
            denominator = np.convolve(denominator, [1, lag])
        denominator = np.append(np.zeros(int(self.integrators[pair])), denominator)
        return trimmed(self.k[pair] * np.array([1, self.tz[pair]])), trimmed(denominator)

    def _fraction_text(self, output: int, input: int) -> str:
        pair = output, input
        tw, tz = self.tw[pair], self.tz[pair]
        top = f"{self.k[pair]:.4g}".replace("-", "−", int(self.k[pair] < 0))
        top = top if self.knows_gain else "K"
        if tz:
            top += f" (1 {'−' if tz < 0 else '+'} {abs(tz):.4g} s)"
        factors = ["s"] * int(self.integrators[pair])
        if tw:
            factors.append(f"(1 + {2 * self.zeta[pair] * tw:.4g} s + {tw**2:.4g} s²)")
        factors += [f"(1 + {lag:.4g} s)" for lag in self.lags[pair] if lag]
        return f"{top} / " + (factors[0] if len(factors) == 1 else f"({' '.join(factors)})")
