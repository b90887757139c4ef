"""The impulse response, straight from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freerun.analysis.nonparametric.lines import feedback_bias, moving_inputs
from freerun.analysis.nonparametric.prior import Posterior, posterior
from freerun.core import Diagnostic, Floats, FreerunError, Integers, Mask, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import Delays, find_delays
from freerun.data.lineup import Lineup, run_lengths
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, add_product, filtered
from freerun.numerics.regressors import Regressors, lagged, runs_of

MOST_TAPS, _MOST_IN_ALL = 600, 900
_FIRST_TAPS, _GROWTH = 40, 2.5
_EARLY = 5  # taps before the estimated delay, which let the estimate be checked
_SETTLED, _FAINT = 0.02, 1e-7  # of a response's first size
_FEWEST_ROWS = 20
_MOST_COLOUR = 30
_EXACT = 1e-4  # of the output: the colour of less is that of the estimate, not of a disturbance
_NORMAL_95 = 1.96


@dataclass(frozen=True)
class ImpulseResponse:
    """Arrays are (samples, outputs, inputs), with NaN for an input that never moves.

    The margins are half the widths of 95 % bands.
    """

    data: Dataset
    time: Floats
    impulse: Floats  # after a unit pulse one sample long
    impulse_margin: Floats
    step: Floats
    step_margin: Floats
    delays: Delays
    diagnostics: tuple[Diagnostic, ...]


def estimate_impulse_response(
    data: Dataset | Sequence[Dataset], progress: Progress | None = None
) -> ImpulseResponse:
    """A long FIR model, regularised, and weighted by the colour of the disturbance."""
    data, progress = Dataset.combine(data), progress or Progress()
    moving, inputs = np.flatnonzero(moving_inputs(data)), len(data.inputs)
    delays = find_delays(data, progress=progress.part(0, 0.1))
    notes = feedback_bias(data, delays.samples)
    # A controller's reply within the sample must not pass for the response.
    firsts = np.maximum(delays.samples - _EARLY, np.minimum(delays.samples, len(notes)))[:, moving]
    most = max(min(MOST_TAPS, _MOST_IN_ALL // len(moving), max(data.lengths)), 2)
    lineup = Lineup.of(data, int(firsts.max()) + most + _MOST_COLOUR)
    found, count = [], len(data.outputs)
    for i, output in enumerate(data.outputs):
        progress.report(0.1 + 0.9 * i / count, f"estimating the response of {output.name}")
        onsets = delays.samples[i, moving] - firsts[i]
        regression = _Regression(lineup, moving, inputs + i, firsts[i], onsets, progress)
        found.append(regression.estimate(most, output.name))
    samples = int(
        max(first.max() + p.taps.shape[1] for first, p in zip(firsts, found, strict=True))
    )
    curves = np.full((4, samples, count, inputs), np.nan)
    for i, each in enumerate(found):
        for k, j in enumerate(moving):
            gain = lineup.spread[inputs + i] / lineup.spread[j]
            curves[:, :, i, j] = gain * _curves(each, k, firsts[i, k], samples)
    if any(_is_cut_short(each, _SETTLED) for each in found):
        message = (
            "The response may outlast the time shown, and is then less sure than its band. "
            "For a slow plant, decimate or use a longer record."
        )
        notes.append(Diagnostic(name="cut-short", message=message, severity="note"))
    time = np.arange(samples, dtype=np.float64) * (data.sample_time or 1.0)
    pulse, pulse_margin, step, step_margin = curves
    return ImpulseResponse(data, time, pulse, pulse_margin, step, step_margin, delays, tuple(notes))


class _Regression:
    """Of one output. The signals are the inputs that move, then the output."""

    def __init__(
        self,
        lineup: Lineup,
        inputs: Integers,
        output: int,
        firsts: Integers,
        onsets: Integers,
        progress: Progress,
    ) -> None:
        self._signals = lineup.signals[[*inputs, output, -1]]
        self._firsts, self._onsets, self._progress = firsts, onsets, progress
        self._inputs = run_lengths(np.logical_and.reduce(lineup.known[inputs]))
        self._outputs = run_lengths(lineup.known[output] & lineup.recorded)

    def estimate(self, most: int, name: str) -> Posterior:
        """The response grows until it has died away, or would cost half of the rows."""
        enough = max(self._rows(1).sum() / 2, _FEWEST_ROWS)
        sizes = np.arange(2, most + 1)
        usable = np.sort(self._inputs[self._outputs > 0])
        left = len(usable) - usable.searchsorted(sizes + self._firsts.max())
        if left[0] < enough:
            raise FreerunError(f"Too few samples of '{name}' for a response. Use a longer range.")
        most = int(sizes[left >= enough][-1])
        taps = min(_FIRST_TAPS, most)
        shape = np.tile([0.0, np.log(taps / 4), 1.0], (len(self._firsts), 1))
        found = self._fit(taps, np.zeros(0), shape)
        while taps < most and _is_cut_short(found, _FAINT):
            taps = min(int(_GROWTH * taps), most)
            found = self._fit(taps, np.zeros(0), found.shape)
        for _ in range(2):
            colour = self._colour(found)
            if not len(colour) or 2 * self._rows(taps, len(colour)).sum() < enough:
                break
            found = self._fit(taps, colour, found.shape)
        return found

    def _rows(self, taps: int, order: int = 0) -> Mask:
        rows: Mask = (self._inputs >= self._firsts.max() + taps + order) & (self._outputs > order)
        return rows

    def _fit(self, taps: int, colour: Floats, shape: Floats) -> Posterior:
        signals, output = self._signals.copy(), len(self._firsts)
        for signal in signals[:-1]:
            signal[:] = filtered(np.append(1.0, colour), ONE, signal)
        lags = ((j, range(first, first + taps)) for j, first in enumerate(self._firsts))
        columns = lagged(*lags, (output, [0]), (output + 1, [0]))
        gram = Regressors(signals, columns, runs_of(self._rows(taps, len(colour)))).gram()
        rows = gram[-1, -1]
        centred = gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1]) / rows
        return posterior(centred, round(rows) - 1, self._onsets, shape, self._progress)

    def _colour(self, found: Posterior) -> Floats:
        residual, rows = self._signals[-2].copy(), self._rows(found.taps.shape[1])
        for taps, first, u in zip(found.taps, self._firsts, self._signals, strict=False):
            add_product(residual, -1.0, taps, int(first), u)
        residual -= residual[rows].mean()
        if residual[rows].std() < _EXACT:
            return np.zeros(0)
        return autoregression([residual[start:stop] for start, stop in runs_of(rows)])[0]


def _is_cut_short(found: Posterior, share: float) -> bool:
    """Whether an input that has an effect still has one at the last tap.

    It counts if it is over this share of the first, and is either unsettled or above the noise.
    """
    taps = found.taps.shape[1]
    errors = np.sqrt(found.covariance.diagonal()).reshape(-1, taps)
    clearest = (np.abs(found.taps) / errors).max(axis=1)
    left = np.exp(-taps / np.exp(found.shape[:, 1]))
    return bool(((clearest > 3) & (left > np.clip(0.1 / (clearest + 1), share, _SETTLED))).any())


def _curves(found: Posterior, k: int, first: int, samples: int) -> Floats:
    """One input's impulse response, its margin, the step response and its margin."""
    taps = found.taps.shape[1]
    own = slice(k * taps, (k + 1) * taps)
    covariance = found.covariance[own, own]
    variances = np.abs([covariance.diagonal(), covariance.cumsum(0).cumsum(1).diagonal()])
    curves, shown = np.zeros((4, samples)), slice(first, first + taps)
    curves[::2, shown] = found.taps[k], found.taps[k].cumsum()
    curves[1::2, shown] = _NORMAL_95 * np.sqrt(variances)
    curves[2:, shown.stop :] = curves[2:, shown.stop - 1, None]
    return curves
