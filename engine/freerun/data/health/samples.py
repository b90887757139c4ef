"""Faults of single samples and of their time stamps."""

from collections.abc import Sequence

import numpy as np

from freerun.core import Diagnostic, Floats
from freerun.data.dataset import Dataset
from freerun.data.excitation import complete_rows, unbroken_stretches
from freerun.data.health.finding import Finding, Remedy
from freerun.data.preparation import HoldInputs, Keep, MarkClipped, MarkOutliers, Resample
from freerun.data.spikes import find_spikes, usual_change
from freerun.numerics.regressors import runs_of

_SHORT_GAP = 5


def check_notes(notes: Sequence[Diagnostic]) -> list[Finding]:
    """What reading and preparing had to say, once each, however many experiments say it."""
    resample = Remedy("Resample", Resample(), first=True)
    remedies = dict.fromkeys(("jitter", "resampled", "repeated-stamps"), resample)
    distinct = {note.message: note for note in notes}.values()
    found = [Finding(note, remedies.get(note.name)) for note in distinct]
    return sorted(found, key=lambda finding: finding.diagnostic.severity != "warning")


def check_timing(data: Dataset, notes: Sequence[Diagnostic]) -> list[Finding]:
    found = check_notes([note for note in notes if note.name != "gaps"])
    if not np.isfinite(data.u if data.inputs else data.y).all():  # or the gaps were mended
        found += [Finding(note, _bridge(data)) for note in notes if note.name == "gaps"]
    return found


def check_missing(data: Dataset, has_gaps: bool) -> list[Finding]:
    """`has_gaps` says that the rows in which everything is missing are reported already."""
    found = []
    empty = ~(np.isfinite(data.u).any(axis=1) | np.isfinite(data.y).any(axis=1))
    reported = int(empty.sum()) if has_gaps else 0
    for channel, u in zip(data.inputs, data.u.T, strict=True):
        if (count := _missing_inside(data, u)) > reported:
            message = (
                f"Input '{channel.name}' misses {count} of {len(data)} values. A dynamic model "
                "has to start again after each gap; kernel regression infers them."
            )
            found.append(Finding.of("missing-values", message, _bridge(data)))
    for channel, y in zip(data.outputs, data.y.T, strict=True):
        if (count := _missing_inside(data, y)) > max(0.02 * len(data), reported):
            message = (
                f"Output '{channel.name}' misses {count} of {len(data)} values. They are left out "
                "of the fit, which costs OE the fewest rows."
            )
            found.append(
                Finding.of("missing-values", message, Remedy("Use OE", method="oe"), "note")
            )
    return found


def _missing_inside(data: Dataset, column: Floats) -> int:
    """At the ends of a record, missing values break nothing."""
    count = 0
    for rows in data.rows:
        known = np.isfinite(column[rows])
        if not known.all():
            inside = known[known.argmax() : len(known) - known[::-1].argmax()]
            count += int((~inside).sum())
    return count


def _bridge(data: Dataset) -> Remedy | None:
    signal = data.u if data.inputs else data.y
    gaps = np.diff(runs_of(~complete_rows(signal))).ravel()
    if data.inputs and (gaps <= _SHORT_GAP).any():
        return Remedy("Hold inputs through short gaps", HoldInputs(longest=_SHORT_GAP))
    stretches = unbroken_stretches(data, signal)
    if len(data.lengths) > 1 or not stretches:
        return None
    best, step = max(stretches, key=lambda rows: rows.stop - rows.start), data.sample_time or 1.0
    keep = Keep(start=max(best.start - 0.5, 0) * step, stop=(best.stop - 0.5) * step)
    return Remedy("Keep the longest stretch", keep)


def check_spikes(data: Dataset) -> list[Finding]:
    found = []
    pulses = [_spike_rows(data, u) for u in data.u.T]
    causes = np.sort(np.concatenate([[-np.inf], *pulses]))
    for channel, y in zip(data.outputs, data.y.T, strict=True):
        rows = _spike_rows(data, y)
        # A quick plant answers a pulse with a pulse.
        rows = rows[rows - causes[causes.searchsorted(rows, side="right") - 1] > 10]
        if len(rows):
            first = data.time[rows[0]]
            spikes = f"{len(rows)} samples in spikes, the first" if len(rows) > 1 else "a spike"
            when = f"{first:.6g} s" if data.time_unit == "s" else f"sample {first:.0f}"
            message = (
                f"Output '{channel.name}' has {spikes} at {when}. Least squares gives spikes "
                "great weight."
            )
            remedy = Remedy("Mark them as missing", MarkOutliers(channels=(channel.name,)))
            found.append(Finding.of("spikes", message, remedy))
    return found


def _spike_rows(data: Dataset, column: Floats) -> np.typing.NDArray[np.int64]:
    change = usual_change([column[rows] for rows in data.rows])
    return np.flatnonzero(np.concatenate([find_spikes(column[rows], change) for rows in data.rows]))


def check_clipping(data: Dataset) -> list[Finding]:
    """Only outputs: an input at its limit is still what the plant was given."""
    found = []
    for channel, column in zip(data.outputs, data.y.T, strict=True):
        low, high = clipping_limits(column)
        limits = [limit for limit in (low, high) if limit is not None]
        if limits:
            message = (
                f"Output '{channel.name}' is clipped at {' and '.join(f'{x:.6g}' for x in limits)} "
                f"in {np.isin(column, limits).sum()} samples, which makes the gain seem lower."
            )
            step = MarkClipped(channel=channel.name, low=low, high=high)
            found.append(Finding.of("clipping", message, Remedy("Mark them as missing", step)))
    return found


def clipping_limits(column: Floats) -> tuple[float | None, float | None]:
    """The lower and the upper level at which a signal is clipped, if it is."""
    y = column[np.isfinite(column)]
    if len(y) < 20:
        return None, None
    return (-limit if (limit := _ceiling(-y)) is not None else None), _ceiling(y)


def _ceiling(y: Floats) -> float | None:
    """The maximum, if the signal runs into it at speed and piles up there."""
    top = float(y.max())
    at_top = y == top
    visits = runs_of(at_top)
    visits = visits[visits[:, 0] > 0]  # a record may open at rest on its extreme
    count = int(np.diff(visits).sum())
    if count < max(5, 0.002 * len(y)):
        return None
    near = y[~at_top & (y > top - 0.2 * np.ptp(y))]
    levels, counts = np.unique(near[:: len(near) // 200_000 + 1], return_counts=True)
    if len(levels) < 3:
        return None  # a switch, or a coarse sensor
    piles_up = count > 4 * counts[-3:].mean() * (len(near) // 200_000 + 1)
    # A response that settles on its own creeps up to its final value, and stays a while on each.
    approach = np.median(top - y[np.maximum(visits[:, 0] - 3, 0)])
    return top if piles_up and approach > 0.003 * np.ptp(y) else None
