"""A sweep of local fits over all frequencies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.analysis.nonparametric.lines import Lines
from freerun.analysis.nonparametric.window import EXTRA_TERMS, TERMS, Regression, Window
from freerun.core import Complexes, Floats, FreerunError, Integers, Progress

_SPARE = 16  # lines in the narrowest window, beyond those that its unknowns take
_REACH = 0.12  # of a window on each side, as a share of its frequency
_PER_DECADE = 40
_CHANCE = 0.01  # with which noise alone narrows a window, or makes its fit rational


@dataclass(frozen=True)
class Local:
    """Each array has a row a frequency. Powers are those of `Lines`."""

    frequencies: Floats
    response: Complexes  # (frequencies, outputs, inputs)
    variance: Floats  # of the response, over both of its parts
    output: Floats  # the mean power of a line, without the leakage
    residual: Floats  # and of what the inputs do not explain
    freedom: Floats  # of the residual, in lines

    @classmethod
    def of(cls, centre: float, fit: Regression, delays: Integers) -> Self:
        inputs, residual = delays.shape[1], fit.loss / fit.freedom
        response = fit.coefficients[:, :inputs] * np.exp(-2j * np.pi * centre * delays)
        variance = residual[:, None] * fit.leverage[:, :inputs]
        found = (centre, response, variance, fit.output, residual, fit.freedom)
        return cls(*(np.array([each]) for each in found))

    def response_at(self, frequencies: Floats) -> Complexes:
        """Interpolated, and 0 outside the range of the sweep."""
        pairs = self.response.reshape(len(self.frequencies), -1).T
        curves = [np.interp(frequencies, self.frequencies, pair, 0, 0) for pair in pairs]
        return np.array(curves, complex).T.reshape(-1, *self.response.shape[1:])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        frequencies = np.concatenate([part.frequencies for part in parts])
        order = np.unique(frequencies, return_index=True)[1]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column)[order] for column in columns))


def interpolated(wanted: Floats, frequencies: Floats, columns: Floats) -> Floats:
    return np.column_stack([np.interp(wanted, frequencies, column) for column in columns.T])


def fewest_lines(lines: Lines, smoothing: float = 1.0) -> int:
    unknowns = TERMS * (len(lines.u) + len(np.unique(lines.records)))
    return unknowns + max(round(_SPARE * smoothing), 4)


def sweep(lines: Lines, delays: Integers, smoothing: float, progress: Progress) -> Local:
    """Windows narrow, and points crowd, where the response bends more than a parabola can.

    `delays`, as (outputs, inputs), are taken out first, since they turn the phase too fast.
    """
    fewest, known = fewest_lines(lines, smoothing), lines.frequencies
    if len(lines) < fewest:
        raise FreerunError(
            f"The inputs excite only {len(lines)} frequencies, and this estimate needs {fewest}. "
            "Use a longer range, a richer input, or less smoothing."
        )
    spacing = np.log(10) / _PER_DECADE
    grid = np.exp(np.arange(np.log(known[-1]), np.log(known[0]) - spacing, -spacing))
    pending = [(place, 1.0) for place in np.unique(known.searchsorted(grid * (1 - 1e-12)))]
    parts, total = [], len(pending)
    while pending:
        progress.report(max(1 - len(pending) / total, 0), "estimating the spectra")
        place, share = pending.pop()
        centre, reach = known[place], min(_REACH * smoothing, 0.6) * share
        start, stop = known.searchsorted([centre * (1 - reach), centre * (1 + reach)])
        wide = stop - start > fewest + EXTRA_TERMS * len(lines.u)
        if stop - start < fewest:
            start = int(np.clip(place - fewest // 2, 0, len(lines) - fewest))
            stop = start + fewest
        window = Window(lines[start:stop], centre, delays)
        fit, chance = window.polynomial(), _CHANCE / len(lines.y)
        if not wide:
            rational = window.rational()
            fit = rational.where(rational.beats(fit, chance / 10), fit)
        if wide and window.polynomial(TERMS + EXTRA_TERMS).beats(fit, chance).any():
            sides = known.searchsorted(centre * np.exp(np.array([-1, 1]) * spacing * share / 4))
            pending += [(side, share / 2) for side in np.unique(sides.clip(max=len(lines) - 1))]
        else:
            parts.append(Local.of(centre, fit, delays))
    return Local.joined(parts)
