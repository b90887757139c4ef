"""Noise and nonlinear distortion apart, for periodic inputs.

Noise differs from one period to the next. Distortion repeats, but unlike the linear response
it is not smooth in frequency, and it also falls on lines that the inputs leave out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freerun.analysis.nonparametric.lines import Lines, moving_inputs, records_of
from freerun.analysis.nonparametric.local import Local, fewest_lines, interpolated, sweep
from freerun.analysis.nonparametric.period import REPEATS, find_period, whole_periods
from freerun.core import Complexes, Floats, FreerunError, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays

_EXCITED, _FAINT = 1e-3, 1e-6  # of the strongest line's power
_MOST_CONTRASTS = 12  # periods' worth of noise; more would hardly sharpen its level
_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Level:
    """The mean square of one line, as (frequencies, outputs)."""

    frequencies: Floats
    power: Floats

    @classmethod
    def of(cls, fit: Local, period: int, step: float) -> Self:
        return cls(fit.frequencies / step, 2 / period * fit.residual)

    @classmethod
    def by_line(cls, lines: Lines, period: int, step: float) -> Self:
        """With no smoothing, as the mean over the records."""
        frequencies, starts, counts = np.unique(
            lines.frequencies, return_index=True, return_counts=True
        )
        power = np.add.reduceat(np.abs(lines.y) ** 2, starts, axis=1) / counts
        return cls(frequencies / step, 2 / period * power.T)

    def at(self, frequencies: Floats) -> Floats:
        return interpolated(frequencies, self.frequencies, self.power)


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
        step = self.data.sample_time or 1.0
        return _level(self.excited.less(response), self.period, step, Progress())


def estimate_distortion(
    data: Dataset | Sequence[Dataset], period: int | None = None, progress: Progress | None = None
) -> Distortion:
    """`period` is in samples. Left out, it is found from the inputs."""
    data, progress = Dataset.combine(data), progress or Progress()
    moving_inputs(data)
    stacks, inputs = _periods(data, period), len(data.inputs)
    periods, period = stacks[0].shape[:2]
    delays = find_delays(data, progress=progress.part(0, 0.2)).samples
    mean = Lines.of([stack.mean(axis=0) for stack in stacks], inputs)
    excited = (drive := mean.drive()) > _EXCITED * drive.max()
    silent, step = drive <= _FAINT * drive.max(), data.sample_time or 1.0
    # A faint input is mere cross-talk of the outputs, which it would then seem to explain.
    mean = replace(mean, u=mean.u * ~silent)
    # A few sines give harmonics that no smoothing may touch, and no response to take out.
    smooth = excited.sum() >= fewest_lines(mean[excited])
    odd, others = np.rint(mean.frequencies * period) % 2 == 1, ~excited if smooth else silent
    kinds = {"excited": excited & smooth, "odd": others & odd, "even": others & ~odd}
    unexplained, response = {}, None
    for k, (name, which) in enumerate(kinds.items()):
        if smooth and which.sum() >= fewest_lines(mean[which]):
            fit = sweep(mean[which], delays, 1.0, progress.part(0.2 + k / 5, 0.4 + k / 5))
            unexplained[name], response = Level.of(fit, period, step), response or fit
        elif which.any() and not smooth:
            unexplained[name] = Level.by_line(mean[which], period, step)
    if not unexplained:
        raise FreerunError(
            f"A period of {period} samples has too few lines to tell distortion from the response. "
            "Record with a longer period."
        )
    noise = None
    if periods > 1:
        changes = _changes(stacks, inputs, response)
        smoothed = _level(changes, period, step, progress.part(0.8, 1)) if smooth else None
        noise = smoothed or Level.by_line(changes, period, step)
    distorted = sum(
        _above_noise(level, noise, mean.frequencies[kinds[name]] / step)
        for name, level in unexplained.items()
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


def _changes(stacks: list[Floats], inputs: int, fit: Local | None) -> Lines:
    """Independent differences between periods, each as noisy as the mean period."""
    from scipy.linalg import helmert

    periods = len(stacks[0])
    kept = min(periods, max(_MOST_CONTRASTS // len(stacks), 1) + 1)
    weights = helmert(kept) / np.sqrt(periods)
    lines = Lines.of([x for s in stacks for x in np.tensordot(weights, s[-kept:], axes=1)], inputs)
    return lines.less(fit.response_at(lines.frequencies)) if fit else replace(lines, u=lines.u[:0])


def _level(lines: Lines, period: int, step: float, progress: Progress) -> Level | None:
    """Of lines with no inputs."""
    if len(lines) < fewest_lines(lines):
        return None
    return Level.of(sweep(lines, np.zeros((len(lines.y), 0), int), 1.0, progress), period, step)


def _above_noise(level: Level, noise: Level | None, frequencies: Floats) -> Floats:
    """The power at these lines that the noise does not account for, if it is beyond chance."""
    total = level.at(frequencies).sum(axis=0)
    floor = noise.at(frequencies) if noise else np.zeros((1, len(total)))
    excess = total - floor.sum(axis=0)
    return np.where(excess > _STANDARD_ERRORS * np.sqrt(3 * (floor**2).sum(axis=0)), excess, 0.0)
