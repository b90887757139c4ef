"""The delay of each pair of an input and an output, before any model is fitted."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from freerun.core import Floats, FreerunError, Integers, Mask, Progress
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.data.lineup import Lineup, bridged, run_lengths
from freerun.numerics.filters import ONE, filtered
from freerun.numerics.regressors import Regressors, lagged, runs_of

USUAL_DELAY = 1  # of a sampled plant with no dead time
_PAST_OUTPUTS, _TAPS, _LOCATING_TAPS = 10, 20, 4
_RISE = 48  # how long before its strongest part a response may begin
_TIME_CONSTANTS = 2.0 ** np.arange(1, 9)  # of the lags that stand in for a long response
_MOST_LAGS = 3
_BLOCK, _MOST_BLOCKS = 2048, 12
_FEWEST_ROWS = 12
_SIMILAR = 0.2  # the correlation of two inputs' moves
_EVIDENT, _SHARP = 8, 50  # in squared standard errors
_JUMP = 5  # times the usual surprise
_FLOOR = 1e-10  # of a column's energy: what rounding leaves of an exact fit


@dataclass(frozen=True)
class Delays:
    """Both arrays are (outputs, inputs). A pair with no effect seen has its input's delay."""

    samples: Integers
    seen: Mask

    @property
    def per_input(self) -> tuple[int, ...]:
        """The shortest delay over the outputs that each input affects."""
        return tuple(self.samples.min(axis=0).tolist())


def estimate_delays(data: Dataset, longest: int | None = None) -> Integers:
    """The nk of each pair, as (outputs, inputs); 0 is feedthrough.

    `min(axis=0)` gives each input's shortest delay over the outputs that it affects.
    """
    return find_delays(data, longest).samples


def find_delays(
    data: Dataset, longest: int | None = None, progress: Progress | None = None
) -> Delays:
    """Like `estimate_delays`, but it also tells which pairs show any effect."""
    if data.sample_time is None:
        raise FreerunError("Static rows (sample_time=None) have no delays. Give a sample time.")
    if longest is not None and not 0 <= longest < max(data.lengths):
        raise FreerunError(f"The longest delay must be from 0 to {max(data.lengths) - 1} samples.")
    progress = progress or Progress()
    samples = np.full((len(data.outputs), len(data.inputs)), -1, np.int64)
    moving = np.flatnonzero(np.fmax.reduce(data.u) > np.fmin.reduce(data.u))
    if len(moving):
        if longest is None:
            longest = min(max(data.lengths) // 3, max(400 // len(moving), 60))
        record = _Record(data, moving, longest)
        outputs = range(len(data.inputs), len(data.inputs) + len(data.outputs))
        for i, channel in enumerate(outputs):
            progress.report(i / len(samples), "estimating delays")
            samples[i, moving] = record.delays(channel, 0)
        # A controller's reply within the sample looks like feedthrough.
        if (samples == 0).any() and longest and _under_feedback(data, record, samples[:, moving]):
            samples[:, moving] = [record.delays(channel, 1) for channel in outputs]
    seen = samples >= 0
    shortest = np.where(seen, samples, samples.max(initial=0)).min(axis=0)
    usual = USUAL_DELAY if longest != 0 else 0
    return Delays(np.where(seen, samples, np.where(seen.any(axis=0), shortest, usual)), seen)


def _under_feedback(data: Dataset, record: "_Record", delays: Integers) -> bool:
    stretches = unbroken_stretches(data, data.u)
    if not stretches:
        return False
    if check_feedback(data, stretches, delayed=False):
        return True
    # With a set point that seldom moves, the controller passes for a plant run backwards.
    at_once = np.argwhere(delays == 0)
    return any(record.ignores_jumps(len(data.inputs) + i, j) for i, j in at_once)


class _Record:
    """The signals are the output, a constant, then each input followed by its first-order lags."""

    def __init__(self, data: Dataset, moving: Integers, longest: int) -> None:
        self.longest, self.inputs = longest, len(moving)
        self.constants = _TIME_CONSTANTS[: max(int(np.log2(max(data.lengths))) - 1, 1)]
        lead = longest + 2 * _TAPS
        self.lineup = lineup = Lineup.of(data, lead)
        self.signals = np.zeros((self.source(self.inputs), lineup.signals.shape[1]))
        self.signals[1] = 1.0
        for place, (j, channel) in product(lineup.places, enumerate(moving)):
            known = lineup.known[channel]
            x = bridged(lineup.signals[channel, place], known[place])
            level = x[0] if known[place.start - 1] else x.mean()
            rows = slice(place.start - lead, place.stop)
            copies = self.signals[self.source(j) : self.source(j + 1), rows]
            copies[:, :lead], copies[0, lead:] = level, x
            for copy, pole in zip(copies[1:], np.exp(-1 / self.constants), strict=True):
                copy[lead:] = level + filtered(ONE - pole, np.array([1, -pole]), x - level)
        self.input_history = run_lengths(np.logical_and.reduce(lineup.known[moving]))
        inputs = self.signals[2 :: len(self.constants) + 1]
        self.busy = _busiest(inputs, longest)
        moves = np.diff(inputs[:, self.busy])
        overlap = moves @ moves.T
        self.similar = overlap**2 > _SIMILAR**2 * np.outer(overlap.diagonal(), overlap.diagonal())

    def source(self, input: int) -> int:
        return 2 + input * (len(self.constants) + 1)

    def delays(self, channel: int, shortest: int) -> list[int]:
        """For each input; -1 where it shows no effect on the output that is this channel."""
        observed = self.lineup.known[channel] & self.lineup.recorded
        self.signals[0] = self.lineup.signals[channel]
        if observed.sum() < _FEWEST_ROWS or not np.ptp(self.signals[0, observed]):
            return [-1] * self.inputs
        history = run_lengths(observed)
        usual = int(np.median(history[observed]))  # so that gaps cost half of the rows at most
        past = min(_PAST_OUTPUTS, usual - 1, int(observed.sum()) // 12)
        rows = (history > past) & self.busy
        if rows.sum() < _FEWEST_ROWS:
            rows = history > past
        base = lagged((0, range(1, past + 1)), (1, [0]))
        taps = int(np.clip(rows.sum() // (8 * self.inputs), 1, _TAPS))
        peaks = self._strongest(base, rows, shortest, min(taps, _LOCATING_TAPS))
        whole = rows & (self.input_history > max(peaks) + 2 * taps)
        rows = whole if 2 * whole.sum() > rows.sum() else rows
        return [self._onset(j, base, rows, peaks, shortest, taps) for j in range(self.inputs)]

    def ignores_jumps(self, channel: int, j: int) -> bool:
        """Whether the output moves at once with an input's small surprises, but not its large."""
        self.signals[0], past = self.lineup.signals[channel], range(1, _PAST_OUTPUTS + 1)
        history = np.minimum(self.input_history, run_lengths(self.lineup.known[channel]))
        runs = runs_of((history > _PAST_OUTPUTS) & self.busy)
        if not len(runs):
            return False
        earlier = ((s, past) for s in (0, *map(self.source, range(self.inputs))))
        columns = lagged(*earlier, (1, [0]), (self.source(j), [0]), (0, [0]))
        matrix = np.concatenate([*Regressors(self.signals, columns, runs).blocks()])
        known, now = matrix[:, :-2], matrix[:, -2:]
        u, y = (now - known @ np.linalg.lstsq(known, now)[0]).T
        jumps = np.abs(u) > _JUMP * np.median(np.abs(u))
        energies = [u[k] @ u[k] + 1e-300 for k in (jumps, ~jumps)]
        large, small = (u[k] @ y[k] / e for k, e in zip((jumps, ~jumps), energies, strict=True))
        noise = np.mean((y - u * np.where(jumps, large, small)) ** 2) + _FLOOR * np.mean(y**2)
        evident = (small - large) ** 2 * min(energies) > _SHARP * noise
        return bool(evident and abs(large) < 0.3 * abs(small))

    def _gram(self, rows: Mask, *columns: Integers) -> Floats:
        table = np.concatenate([*columns, lagged((0, [0]))])
        gram = Regressors(self.signals, table, runs_of(rows)).gram()
        gram.flat[:: len(gram) + 1] += _FLOOR * (gram.diagonal() + rows.sum())
        return gram

    def _strongest(self, base: Integers, rows: Mask, shortest: int, taps: int) -> list[int]:
        """For each input, the delay at which a few taps explain most, given the other inputs."""
        lags = range(shortest, self.longest + taps)
        inputs = lagged(*((self.source(j), lags) for j in range(self.inputs)))
        gram = self._gram(rows, base, inputs)
        starts = np.arange(self.longest - shortest + 1)
        windows = len(base) + starts[:, None] + np.arange(taps)
        found: dict[int, int] = {}
        for j in list(range(self.inputs)) * min(self.inputs, 3):
            others = [windows[start] + k * len(lags) for k, start in found.items() if k != j]
            given = np.concatenate([np.arange(len(base)), *others])
            losses = _nested_losses(_candidates(gram, given, windows + j * len(lags)))[:, -1]
            # Where a periodic input makes delays tie, the shortest wins.
            found[j] = int(np.argmin(rows.sum() * np.log(losses) + 2 * np.log1p(starts)))
        return [shortest + start for start in found.values()]

    def _onset(
        self, j: int, base: Integers, rows: Mask, peaks: list[int], shortest: int, taps: int
    ) -> int:
        """The start of the response that has the best information criterion."""
        delays = range(max(peaks[j] - _RISE, shortest), min(peaks[j] + taps // 2, self.longest) + 1)
        for k, peak in enumerate(peaks):
            if k != j:
                near = set(range(max(peak - taps // 2, shortest), peak + taps))
                # What is left of a similar input's response would be put down to this one.
                if self.similar[j, k] and len(base) + 2 * len(delays) < rows.sum() // 3:
                    near |= set(range(delays.start, delays.stop + taps))
                slow = range(self.source(k) + 1, self.source(k + 1), 1 if taps == _TAPS else 3)
                tails = ((s, [peak + taps]) for s in slow)
                base = np.concatenate([base, lagged((self.source(k), sorted(near)), *tails)])
        slow = range(self.source(j) + 1, self.source(j + 1))
        own = lagged(
            *((s, delays) for s in slow), (self.source(j), range(delays.start, delays.stop + taps))
        )
        first = np.append(
            len(delays) * np.arange(len(slow)), len(delays) * len(slow) + np.arange(taps)
        )
        windows = len(base) + np.arange(len(delays))[:, None] + first
        grams = _candidates(self._gram(rows, base, own), np.arange(len(base)), windows)
        spare = max(int(rows.sum()) - len(base) - taps // 2, 1)
        scores = _best_scores(grams, len(slow), spare)
        # The best of many delays must beat chance by more than a single one need.
        if not scores.min() < -2 * np.log(self.longest + 2):
            return -1
        best = int(scores.argmin())
        losses = _nested_losses(grams[best:])[:, -1]
        return delays[best] + _idle_taps(spare * np.log(losses / losses[0]), delays[best] == 0)


def _idle_taps(cost: Floats, at_once: bool) -> int:
    """A sparing model may start early to save a term. This counts the taps that did nothing.

    `cost` is what the richest model loses by starting 0, 1, 2, ... samples later.
    """
    harmless = np.maximum.accumulate(cost) < _EVIDENT + np.arange(len(cost))
    sharp = np.flatnonzero(harmless[:-1] & (np.diff(cost) > _SHARP))
    # Feedthrough is rare, so it needs evidence even where no sharp onset follows.
    return int(sharp[0]) if len(sharp) else int(at_once and harmless[1:2].any())


def _candidates(gram: Floats, given: Integers, windows: Integers) -> Floats:
    """The Gram matrix of each window and the target, once the given columns are projected out."""
    chosen = np.column_stack([windows, np.full(len(windows), len(gram) - 1)])
    explained = np.linalg.solve(np.linalg.cholesky(gram[np.ix_(given, given)]), gram[given])
    parts = explained.T[chosen]
    grams: Floats = gram[chosen[:, :, None], chosen[:, None, :]] - parts @ parts.mT
    return grams


def _nested_losses(grams: Floats) -> Floats:
    """The target's energy left by the first 0, 1, 2, ... columns of each Gram matrix."""
    losses: Floats = np.cumsum(np.linalg.cholesky(grams)[:, -1, ::-1] ** 2, axis=1)[:, ::-1]
    return losses


def _best_scores(grams: Floats, lags: int, rows: int) -> Floats:
    """Each delay's best criterion over its numbers of lags and taps, against no response."""
    penalty, each, none = np.log(rows) + 2, np.arange(len(grams)), grams[0, -1, -1]
    best = np.full(len(grams), np.inf)
    unused = np.ones((len(grams), lags), bool)
    for used in range(min(_MOST_LAGS, lags) + 1):
        losses = _nested_losses(grams[:, lags:, lags:])
        scores = rows * np.log(losses / none) + penalty * (used + np.arange(losses.shape[1]))
        best = np.minimum(best, scores.min(axis=1))
        energy = np.where(unused, grams.diagonal(axis1=1, axis2=2)[:, :lags], np.inf)
        pick = (grams[:, -1, :lags] ** 2 / energy).argmax(axis=1)
        column = grams[each, pick] / np.sqrt(energy[each, pick])[:, None]
        grams = grams - column[:, :, None] * column[:, None, :]
        unused[each, pick] = False
    return best


def _busiest(inputs: Floats, longest: int) -> Mask:
    """In a long record, only the blocks of rows in which some input moves most."""
    starts = range(0, inputs.shape[1], _BLOCK)
    chosen = np.zeros(len(starts), bool)
    for u in inputs:
        spreads = [u[max(start - longest, 0) : start + _BLOCK].var() for start in starts]
        chosen[np.argsort(spreads)[-_MOST_BLOCKS:]] = True
    return np.repeat(chosen, _BLOCK)[: inputs.shape[1]]
