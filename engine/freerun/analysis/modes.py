"""A linear model's poles as an engineer reads them."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Complexes, FreerunError
from freerun.models.base import Linear, Model

_NEAR = 0.05


@dataclass(frozen=True)
class Mode:
    """One real pole, or one pair. Times and frequencies are in the model's unit of time."""

    pole: complex  # in discrete time; of a pair, the upper one
    time_constant: float  # of its decay; negative where it grows
    frequency: float  # the natural one, in cycles
    damping: float
    paths: tuple[tuple[int, int], ...]  # each (output, input) that has this pole
    nearly_cancels: bool  # in every one of those paths, a zero lies next to it


def modes(model: Model) -> list[Mode]:
    """The slowest first."""
    if not isinstance(model, Linear):
        raise FreerunError("Only a linear model has poles.")
    found: dict[complex, dict[tuple[int, int], bool]] = {}
    for path in np.ndindex(len(model.outputs), len(model.inputs)):
        poles = model.poles(*path)
        cancelled = _cancelled(poles, model.zeros(*path) if len(poles) else poles)
        for pole, flag in zip(poles, cancelled, strict=True):
            found.setdefault(pole, {})[path[0], path[1]] = flag
    rows = []
    for pole in sorted(model.poles(), key=abs, reverse=True):
        if pole.imag >= 0 and pole != 0:
            rate, paths = np.log(complex(pole)) / model.sample_time, found.get(pole, {})
            mode = Mode(
                pole=complex(pole),
                time_constant=float(-1 / rate.real) if rate.real else np.inf,
                frequency=float(abs(rate) / (2 * np.pi)),
                damping=float(-rate.real / abs(rate)) if rate else 1.0,
                paths=tuple(paths),
                nearly_cancels=bool(paths) and all(paths.values()),
            )
            rows.append(mode)
    return rows


def _cancelled(poles: Complexes, zeros: Complexes) -> list[bool]:
    """Near is within 5 % of the pole's distance from 1, which measures its frequency."""
    flags, gaps = [False] * len(poles), np.abs(poles[:, None] - zeros)
    gaps = gaps / (np.abs(1 - poles[:, None]) + 1e-12)
    while gaps.size and gaps.min() < _NEAR:
        pole, zero = np.unravel_index(gaps.argmin(), gaps.shape)
        flags[pole] = True
        gaps[pole] = gaps[:, zero] = np.inf  # a zero cancels one pole only
    return flags
