"""From time stamps to an even grid. Uneven time is never silently taken as even."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, Integers, Mask

EVEN_STEPS = 0.02  # steps that differ by less than this share have one sample time
SLIGHT_JITTER = 0.25  # stamps this close to the grid, in samples, keep their values
MAX_GROWTH = 100  # how many times longer a new grid may make a record
MAX_ROWS = 200_000_000
_BLOCK = 32_768


def even_step(time: Floats) -> float | None:
    """The sample time of evenly spaced stamps, or None where they are not."""
    if len(time) < 2:
        return None
    step = float(time[-1] - time[0]) / (len(time) - 1)
    for start in range(0, len(time) - 1, _BLOCK):  # in pieces that stay in the cache
        steps = np.diff(time[start : start + _BLOCK + 1])
        if not max(steps.max() - step, step - steps.min()) < EVEN_STEPS * step:
            return None
    return tidy(step)


def tidy(step: float) -> float:
    return float(f"{step:.10g}")


@dataclass(frozen=True)
class Stamps:
    """Time stamps that rise strictly, and how far they are from an even grid."""

    rows: Integers | slice  # of the record, that are kept
    time: Floats
    gaps: Mask  # for each step, whether samples were lost in it
    slots: Integers  # each row's place on the even grid
    step: float
    jitter: float  # the furthest that a stamp lies from its place, in samples
    notes: tuple[Diagnostic, ...]


def read_stamps(time: Floats) -> Stamps:
    rows, time, notes = _rising(time)
    steps = np.diff(time)
    gaps = _gaps(steps)
    step = float(steps[~gaps].mean())
    slots = np.append(0, np.cumsum(np.where(gaps, np.rint(steps / step), 1)))
    if slots[-1] > min(MAX_GROWTH * len(time), MAX_ROWS):
        raise FreerunError(
            f"The record pauses for {steps.max():.4g} s at {time[steps.argmax()] - time[0]:.6g} s, "
            "far longer than it runs. Keep one side of the pause, or save each run apart."
        )
    step = float(time[-1] - time[0]) / float(slots[-1])
    jitter = float(np.abs(time - time[0] - step * slots).max()) / step
    if gaps.any():
        message = (
            f"Gaps in time: {gaps.sum()}, the longest {steps.max():.4g} s. The data on either "
            "side of a gap are not joined."
        )
        notes.append(Diagnostic(name="gaps", message=message, severity="note"))
    return Stamps(rows, time, gaps, slots.astype(np.int64), step, jitter, tuple(notes))


def _rising(time: Floats) -> tuple[Integers | slice, Floats, list[Diagnostic]]:
    if len(time) > 1 and (time[1:] > time[:-1]).all():
        return slice(None), time, []
    rows = np.flatnonzero(np.isfinite(time))
    time = time[rows]
    steps = np.diff(time)
    if not len(steps) or steps.min() < 0 or time[-1] == time[0]:
        row = int(rows[steps.argmin() + 1]) + 1 if len(steps) else 1
        raise FreerunError(
            f"Time does not advance at row {row}. Sort the rows by time, or save each run as a "
            "file of its own."
        )
    if not (repeats := int((steps == 0).sum())):
        return rows, time, []
    firsts = np.append(0, np.flatnonzero(steps) + 1)
    counts = np.diff(firsts, append=len(time))
    if repeats < 0.2 * len(time) or len(firsts) < 3:
        lasts = firsts + counts - 1
        rows, time, done = rows[lasts], time[lasts], "The last row of each is used."
    else:
        time, done = _spread_within_ticks(time[firsts], counts), _COARSE_CLOCK
    message = f"{repeats} rows repeat the time stamp before them. {done}"
    return rows, time, [Diagnostic(name="repeated-stamps", message=message, severity="note")]


_COARSE_CLOCK = (
    "The clock is coarser than the samples, so they are spread evenly between its ticks."
)


def _spread_within_ticks(ticks: Floats, counts: Integers) -> Floats:
    tick = float(np.median(np.diff(ticks)))
    unbroken = np.diff(ticks).max() < 1.5 * tick
    usual = float(counts[1:-1].mean())
    if unbroken and np.ptp(counts[1:-1]) <= 1 and counts.max() <= np.ceil(usual):
        # A steady rate. The first and the last tick may be cut short, so they do not count.
        step = float(ticks[-1] - ticks[1]) / int(counts[1:-1].sum())
        even: Floats = ticks[1] + step * (np.arange(counts.sum()) - counts[0])
        return even
    places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    widths = np.minimum(np.diff(ticks, append=np.inf), tick)
    spread: Floats = np.repeat(ticks, counts) + places * np.repeat(widths / counts, counts)
    return spread


def _gaps(steps: Floats) -> Mask:
    usual = float(np.median(steps))
    if np.mean(np.abs(steps - usual) < 0.25 * usual) < 0.7:
        # With no steady rate, as from a variable-step solver, a long step is no lost sample.
        return steps > 10 * np.quantile(steps, 0.9)
    # A late stamp followed by an early one is jitter.
    with_next = steps + np.append(steps[1:], usual)
    gaps: Mask = (steps > 1.5 * usual) & (with_next > 2.5 * usual)
    return gaps


def resampled(stamps: Stamps, column: Floats, grid: Floats, held: bool) -> Floats:
    """A channel at the times of `grid`; NaN in gaps and outside the record.

    An input is held from stamp to stamp. If the grid is coarser than the stamps, it is averaged
    over each interval of the grid, since that is what a held input of the new rate would be.
    """
    time, values = stamps.time, column[stamps.rows]
    slack = 1e-6 * stamps.step
    before = np.searchsorted(time, grid + slack, side="right") - 1
    on_stamp = grid <= time[before] + slack
    if not held:
        result = np.where(on_stamp, values[before], np.interp(grid, time, values))
    elif len(grid) > 1 and np.median(np.diff(grid)) > 1.5 * stamps.step:
        result = _interval_means(stamps, values, grid)
    else:
        result = values[before]
    lost = np.append(stamps.gaps, not held)[before] & ~on_stamp
    result[lost | (before < 0) | (grid > time[-1] + stamps.step - slack)] = np.nan
    return result


def _interval_means(stamps: Stamps, values: Floats, grid: Floats) -> Floats:
    edges = np.append(stamps.time, stamps.time[-1] + stamps.step)
    ends = np.append(grid, 2 * grid[-1] - grid[-2]).clip(edges[0], edges[-1])
    known = np.isfinite(values) & ~np.append(stamps.gaps, False)
    level = values[known.argmax()]  # taken out, so that the running sum keeps its digits

    def over_intervals(signal: Floats) -> Floats:
        integral: Floats = np.append(0, np.cumsum(signal * np.diff(edges)))
        return np.asarray(np.diff(np.interp(ends, edges, integral)), float)

    covered = over_intervals(known * 1.0)
    whole = covered > 0.999 * np.diff(ends)
    totals = over_intervals(np.where(known, values - level, 0))
    means: Floats = level + totals / np.where(whole, covered, np.nan)
    return means
