"""From time stamps to an even grid. Uneven time is never silently taken as even."""

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, frozen

EVEN_STEPS = 0.02  # steps that differ by less than this share have one sample time
SLIGHT_JITTER = 0.25  # stamps this close to the grid, in samples, keep their values
GAP = 1.5  # steps longer than this many usual ones have lost samples
MAX_GROWTH = 20  # how many times longer the gaps may make a record


def even_step(time: Floats) -> float | None:
    """The sample time of evenly spaced stamps, or None where they are not."""
    if len(time) < 2:
        return None
    step = float(time[-1] - time[0]) / (len(time) - 1)
    steps = np.diff(time)
    even = step > 0 and max(steps.max() - step, step - steps.min()) <= EVEN_STEPS * step
    return _tidy(step) if even else None


def on_even_grid(
    time: Floats, u: Floats, y: Floats
) -> tuple[Floats, Floats, float, tuple[Diagnostic, ...]]:
    """Inputs, outputs and sample time on an even grid, with gaps as NaN, and what was done."""
    if not np.isfinite(time).all():
        stamped = np.isfinite(time)
        time, u, y = time[stamped], u[stamped], y[stamped]
    steps = np.diff(time)
    if not len(steps) or steps.min() < 0 or time[-1] == time[0]:
        row = int(steps.argmin()) + 2 if len(steps) else 1
        raise FreerunError(
            f"Time does not advance at row {row}. Sort the rows by time, or save each run as a "
            "file of its own."
        )
    usual = float(np.median(steps[steps > 0]))
    # A long step is a gap only if it stands out from the jitter of the others.
    gaps = steps > max(GAP * usual, 2 * float(np.quantile(steps, 0.75)) - usual)
    step = float(steps[~gaps].mean()) or usual
    if (time[-1] - time[0]) / step > MAX_GROWTH * len(time):
        raise FreerunError(
            f"The record pauses for {steps.max():.4g} s after row {int(steps.argmax()) + 1}, far "
            "longer than it runs. Save each run as a file of its own."
        )
    slots = np.concatenate([[0], np.cumsum(np.where(gaps, np.rint(steps / step), 1))]).astype(int)
    step = float(time[-1] - time[0]) / int(slots[-1])
    grid = time[0] + step * np.arange(slots[-1] + 1)
    jitter = float(np.abs(time - grid[slots]).max()) / step
    notes = []
    if jitter > SLIGHT_JITTER:
        u, y = _resample(time, grid, u, y, gaps)
        message = (
            f"Time stamps stray up to {jitter:.2g} samples from an even grid, so the data were "
            f"resampled every {step:.4g} s: inputs held, outputs interpolated."
        )
        notes.append(Diagnostic(name="resampled", message=message, severity="note"))
    else:
        if gaps.any():
            u, y = (_spread(signal, slots) for signal in (u, y))
        if jitter > EVEN_STEPS:
            message = (
                f"Time stamps stray up to {jitter:.0%} of a sample from an even grid. They are "
                f"taken as even, every {step:.4g} s."
            )
            notes.append(Diagnostic(name="jitter", message=message, severity="note"))
    if gaps.any():
        message = (
            f"Gaps in time: {gaps.sum()}, the longest {steps.max():.4g} s. The data on either "
            "side of a gap are not joined."
        )
        notes.append(Diagnostic(name="gaps", message=message, severity="note"))
    return u, y, _tidy(step), tuple(notes)


def _tidy(step: float) -> float:
    return float(f"{step:.10g}")


def _spread(signal: Floats, slots: np.typing.NDArray[np.int64]) -> Floats:
    spread = np.full((slots[-1] + 1, signal.shape[1]), np.nan, order="F")
    spread[slots] = signal
    return frozen(spread)


def _resample(
    time: Floats, grid: Floats, u: Floats, y: Floats, gaps: np.typing.NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    before = np.searchsorted(time, grid, side="right") - 1
    held = u[before]
    interpolated = np.column_stack([np.interp(grid, time, output) for output in y.T])
    in_gap = np.append(gaps, False)[before] & (grid > time[before])
    held[in_gap] = interpolated[in_gap] = np.nan
    return held, interpolated
