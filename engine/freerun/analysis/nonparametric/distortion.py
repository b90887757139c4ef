"""Noise and nonlinear distortion apart, for periodic inputs.

Noise differs from one period to the next. Distortion repeats, but unlike the linear response
it is not smooth in frequency, and it also falls on lines that the inputs leave out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from freerun.analysis.nonparametric.lines import Lines, moving_inputs, records_of
from freerun.analysis.nonparametric.local import fewest_lines, sweep
from freerun.analysis.nonparametric.period import REPEATS, find_period, whole_periods
from freerun.core import Complexes, Floats, FreerunError, Integers, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays

_EXCITED = 1e-3  # of the strongest line's power
_MOST_CONTRASTS = 12  # periods' worth of noise; more would hardly sharpen its level
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Level:
    """The mean square of one line, as (frequencies, outputs)."""

    frequencies: Floats
    power: Floats

    def at(self, frequencies: Floats) -> Floats:
        return np.column_stack([np.interp(frequencies, self.frequencies, p) for p in self.power.T])


@dataclass(frozen=True)
class Distortion:
    """Levels are those of the mean period, so noise is `periods` times weaker than in one."""

    data: Dataset
    period: int
    periods: int  # in each record
    output: Level  # at the excited lines
    noise: Level | None  # None with only one period
    unexplained: dict[str, Level]  # distortion with the noise, at "excited", "odd", "even" lines
    noise_percent: Floats  # of each output's RMS; NaN with only one period
    distortion_percent: Floats  # 0 where the noise hides it; with the noise, for one period
    excited: Lines

    def verdict(self, output: int) -> str:
        distortion, noise = self.distortion_percent[output], self.noise_percent[output]
        if not self.noise:
            return f"noise and distortion {distortion:.2g} % of its RMS"
        seen = f"distortion {distortion:.2g} %" if distortion else "no distortion seen"
        return f"noise {noise:.2g} % of its RMS, {seen}"

    def error_of(self, response: Complexes) -> Level | None:
        """What a response, given at each excited line, leaves of the outputs."""
        lines = self.excited
        errors = lines.y - np.einsum("fij,jf->if", response, lines.u)
        alone = replace(lines, u=lines.u[:0], y=errors)
        return _level(alone, np.zeros((len(errors), 0), int), self.data, self.period, Progress())


def estimate_distortion(
    data: Dataset | Sequence[Dataset], period: int | None = None, progress: Progress | None = None
) -> Distortion:
    """`period` is in samples. Left out, it is found from the inputs."""
    from scipy.linalg import helmert

    data, progress = Dataset.combine(data), progress or Progress()
    moving_inputs(data)
    stacks, inputs = _periods(data, period), len(data.inputs)
    periods, period = stacks[0].shape[:2]
    delays = find_delays(data, progress=progress.part(0, 0.2)).samples
    mean = Lines.of([stack.mean(axis=0) for stack in stacks], inputs)
    excited = (drive := mean.drive()) > _EXCITED * drive.max()
    odd = np.rint(mean.frequencies * period) % 2 == 1
    noise = None
    if periods > 1:
        kept = min(periods, max(_MOST_CONTRASTS // len(stacks), 1) + 1)
        weights = helmert(kept) / np.sqrt(periods)
        changes = [x for stack in stacks for x in np.tensordot(weights, stack[-kept:], axes=1)]
        noise = _level(Lines.of(changes, inputs), delays, data, period, progress.part(0.2, 0.5))
    step, unexplained = data.sample_time or 1.0, {}
    distorted = np.zeros(len(data.outputs))
    kinds = {"excited": excited, "odd": ~excited & odd, "even": ~excited & ~odd}
    for k, (name, which) in enumerate(kinds.items()):
        part = progress.part(0.5 + k / 6, 0.5 + (k + 1) / 6)
        if level := _level(mean[which], delays, data, period, part):
            unexplained[name] = level
            distorted += _above_noise(level, noise, mean.frequencies[which] / step)
    if not unexplained or (periods > 1 and noise is None):
        raise FreerunError(
            f"A period of {period} samples has too few lines to tell distortion from the response. "
            "Give a multiple of it as the period."
        )
    variance = sum(stack[..., inputs:].var(axis=(0, 1)) for stack in stacks)
    noisy = periods * noise.at(mean.frequencies / step).sum(axis=0) if noise else np.nan
    lines = mean[excited]
    return Distortion(
        data=data,
        period=period,
        periods=periods,
        output=Level(lines.frequencies / step, 2 / period * np.abs(lines.y.T) ** 2),
        noise=noise,
        unexplained=unexplained,
        noise_percent=100 * np.sqrt(noisy / variance),
        distortion_percent=100 * np.sqrt(distorted / variance),
        excited=lines,
    )


def _periods(data: Dataset, period: int | None) -> list[Floats]:
    """Equally many from each record, as (periods, samples, channels)."""
    records = records_of(data)
    if period is None and (period := find_period(data)) is None:
        raise FreerunError(
            "The inputs do not repeat. Record two or more periods of a periodic input, such as a "
            "multisine. If the record holds only one, give the period."
        )
    if not 4 <= period <= len(records[0]):
        raise FreerunError(
            f"The period must be from 4 samples to {len(records[0])}, the longest unbroken stretch."
        )
    most = len(records[0]) // period
    stacks = [
        whole_periods(record, period).reshape(-1, period, record.shape[1])
        for record in records
        if len(record) // period >= max(min(most, 2), most / 2)
    ]
    count = min(map(len, stacks))
    count -= count > 2  # the first holds the transient
    stacks = [stack[-count:] for stack in stacks]
    for u in (stack[..., : len(data.inputs)] for stack in stacks):
        spread = (u - u[0, 0]).var(axis=(0, 1))
        if ((u - u[0]).var(axis=0).mean(axis=0) > 4 * REPEATS * spread).any():
            raise FreerunError(
                f"The inputs do not repeat every {period} samples throughout. Check the period, "
                "and keep only the periodic part of the record."
            )
    return stacks


def _level(
    lines: Lines, delays: Integers, data: Dataset, period: int, progress: Progress
) -> Level | None:
    if len(lines) < fewest_lines(lines):
        return None
    local = sweep(lines, delays, 1.0, progress)
    return Level(local.frequencies / (data.sample_time or 1.0), 2 / period * local.residual)


def _above_noise(level: Level, noise: Level | None, frequencies: Floats) -> Floats:
    """The power at these lines that the noise does not account for, if it is beyond chance."""
    total = level.at(frequencies).sum(axis=0)
    floor = noise.at(frequencies) if noise else np.zeros((1, len(total)))
    excess = total - floor.sum(axis=0)
    return np.where(excess > _STANDARD_ERRORS * np.sqrt(3 * (floor**2).sum(axis=0)), excess, 0.0)
