"""From gathered samples to tables, one for each time base."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError, Mask, Progress, frozen
from freerun.data.dataset import Channel
from freerun.data.recording import Table
from freerun.data.timing import even_step
from freerun.readers.grid.cells import Kind
from freerun.readers.grid.notes import blank_markers, cell_notes, line_notes
from freerun.readers.grid.samples import Samples
from freerun.readers.grid.stacks import split_at_headings, split_at_restarts
from freerun.readers.grid.timebase import TimeBase, find_time_bases, is_counter, is_frequency_axis
from freerun.readers.job import Reading, agreed, note, warning
from freerun.readers.options import ReadOptions


@dataclass
class _Run:
    """Columns that share a time base."""

    base: TimeBase | None
    columns: dict[int, Floats] = field(default_factory=dict)
    clocks: dict[int, Channel] = field(default_factory=dict)  # those of them that hold time


def build_tables(
    samples: Samples, options: ReadOptions, progress: Progress, whole_file: bool
) -> Reading:
    """The tables, what there is to say about them, and the options with the time filled in."""
    notes = blank_markers(samples, options.missing)
    stamps = [i for i in samples.wanted if samples.is_stamp(i)]
    numbers = [i for i in samples.wanted if i not in stamps and _has_values(samples, i)]
    if not numbers or len(samples.lost) == samples.rows:
        raise FreerunError(
            "No column holds numbers. If some should, set separator, decimal or first_data_row."
        )
    parts = split_at_headings(samples)
    bases = [find_time_bases(x, sorted(numbers + stamps), options, whole_file) for x in parts]
    runs = [
        (part, run)
        for part, found in zip(parts, bases, strict=True)
        for run in _runs(part, numbers, found)
    ]
    notes += line_notes(samples, timed=bool(bases[0]))
    kept = sorted({i for _, run in runs for i in run.columns})
    notes += cell_notes(samples, kept, [base.column for base in bases[0]])
    for part, found in zip(parts, bases, strict=True):
        notes += found[0].notes if found else _untimed_notes(part, numbers[0])
    tables = [table for part, run in runs for table in _tables(part, run, notes, progress)]
    if len(tables) > len(runs) or len(parts) > 1:
        message = (
            f"Time starts again, or a new header follows, so there are {len(tables)} runs. Each "
            "is a table of its own."
        )
        notes.append(warning("several-runs", message))
    if len(tables) > 1:
        tables = [table.replace(name=f"run {n}") for n, table in enumerate(tables, 1)]
    guesses = [_with_time(options, found[0] if found else None) for found in bases]
    once = {found.message: found for found in notes}
    return Reading(tables, list(once.values()), agreed(guesses, options))


def _with_time(options: ReadOptions, base: TimeBase | None) -> ReadOptions:
    if base is None:
        return options.replace(time_column=0)
    return options.replace(
        time_column=base.column + 1, time_unit=base.unit, date_order=base.date_order
    )


def _has_values(samples: Samples, column: int) -> bool:
    """A channel whose every reading is missing is still a channel; an empty column is not."""
    if samples.layout.block.columns[column].kind is Kind.NUMBER:
        return samples.rows > 0
    return not np.isnan(samples.column(column)).all()


def _runs(samples: Samples, numbers: list[int], bases: list[TimeBase]) -> list[_Run]:
    if not bases:
        return [_Run(None, {i: samples.column(i) for i in numbers})]
    runs: list[_Run] = []
    edges = [0, *(base.column for base in bases[1:]), len(samples.layout.channels)]
    for base, start, stop in zip(bases, edges, edges[1:], strict=False):
        run = next((run for run in runs if run.base and _same_time(run.base, base)), None)
        if run is None:
            runs.append(run := _Run(base))
        run.columns |= {i: samples.column(i) for i in numbers if start <= i < stop}
        run.columns[base.column], run.clocks[base.column] = base.written, base.channel
    return runs


def _same_time(one: TimeBase, other: TimeBase) -> bool:
    return one.scale == other.scale and np.array_equal(one.written, other.written, equal_nan=True)


def _untimed_notes(samples: Samples, first: int) -> list[Diagnostic]:
    layout = samples.layout
    if layout.spectrum or is_frequency_axis(layout.channels[first], samples.column(first)):
        message = (
            "The rows are frequencies, not times: this is a spectrum or a frequency response. "
            "To fit a model, export the signals against time."
        )
        return [warning("spectrum", message)]
    if layout.stated_step:
        step, words = layout.stated_step
        return [note("stated-rate", f"The sample time, {step:.6g} s, comes from '{words}'.")]
    return []


def _tables(
    samples: Samples, run: _Run, notes: list[Diagnostic], progress: Progress
) -> list[Table]:
    base, indices = run.base, sorted(run.columns)
    keep = _rows_to_keep(samples, run, notes)
    backward = base is not None and _newest_first(base.written, keep)
    if backward:
        notes.append(note("reversed", "The newest row comes first, so the rows were reversed."))
    values = _values(samples, run, keep, backward, progress)
    channels = [run.clocks.get(i, samples.layout.channels[i]) for i in indices]
    stated = samples.layout.stated_step[0] if samples.layout.stated_step else None
    table = Table(
        channels=_unique(channels, indices), columns=tuple(i + 1 for i in indices), values=values
    )
    if base is None:
        spectrum = any(found.name == "spectrum" for found in notes)
        return [table.replace(sample_time=None if spectrum else stated)]
    place = indices.index(base.column)
    table = table.replace(time_channel=place, epoch=base.epoch)
    seconds = base.seconds(values[:, place])
    tables = []
    for rows in split_at_restarts(seconds):
        time, step = _timing(seconds[rows], stated, notes)
        tables.append(table.replace(values=values[rows], time=time, sample_time=step))
    return tables


def _values(samples: Samples, run: _Run, keep: Mask, backward: bool, progress: Progress) -> Floats:
    indices, count = sorted(run.columns), np.count_nonzero(keep)
    start = int(keep.argmax())
    unbroken = keep[start : start + count].all()
    rows = slice(start, start + count) if unbroken else keep
    if unbroken and not backward and (shared := samples.adjacent(indices)) is not None:
        for i in run.clocks:
            if not np.may_share_memory(run.columns[i], shared):
                shared[:, indices.index(i)] = run.columns[i]
        return frozen(shared[rows])
    values = np.empty((count, len(indices)), order="F")
    for place, i in enumerate(indices):
        progress.check()
        values[:: -1 if backward else 1, place] = run.columns[i][rows]
    return frozen(values)


def _rows_to_keep(samples: Samples, run: _Run, notes: list[Diagnostic]) -> Mask:
    """Without time every row inside the record stays, to keep the others in their places."""
    keep = np.ones(samples.rows, dtype=bool)
    if run.base is None:
        keep[samples.lost] = False
        keep[keep.argmax() : len(keep) - keep[::-1].argmax()] = True
        return keep
    signals = [x for i, x in run.columns.items() if i not in run.clocks]
    measured = np.zeros_like(keep) if signals else keep
    for values in [x for x in signals if not is_counter(x)] or signals:
        measured |= np.isfinite(values)
        if measured.all():
            break
    keep = np.isfinite(run.base.written)
    _report(samples, measured & ~keep, notes, "no-time", "Rows without a time were skipped")
    # A logger's events have a time but no readings, and fall between the samples.
    events = keep & ~measured
    if events.any() and (keep & measured).any() and even_step(run.base.written[keep]) is None:
        if even_step(run.base.written[keep & measured]) is None:
            events[: len(keep) - measured[::-1].argmax()] = False
        _report(samples, events, notes, "no-readings", "Rows without readings were skipped")
        keep &= ~events
    if not keep.any():
        raise FreerunError(
            f"Column {run.base.column + 1} holds no valid time. Set time_column to another "
            "column, or to 0 for none."
        )
    return keep


def _report(samples: Samples, rows: Mask, notes: list[Diagnostic], name: str, text: str) -> None:
    if rows.any():
        line = samples.line_of(int(rows.argmax()))
        notes.append(warning(name, f"{text}: {rows.sum():,}, the first at line {line}."))


def _newest_first(written: Floats, keep: Mask) -> bool:
    if written[keep.argmax()] <= written[len(keep) - 1 - keep[::-1].argmax()]:
        return False
    return bool((np.diff(written[keep]) <= 0).all())


def _timing(
    time: Floats, stated: float | None, notes: list[Diagnostic]
) -> tuple[Floats, float | None]:
    step = even_step(time)
    if step is not None or len(time) < 2:
        return frozen(time), step
    if stated is not None:
        grid = time[0] + stated * np.arange(len(time))
        if abs(grid - time).max() <= stated / 2:
            message = f"The time stamps are rounded, so the stated {stated:.6g} s a sample is used."
            notes.append(note("stated-rate", message))
            return frozen(grid), stated
    steps = np.diff(time)
    if steps.min() < 0:
        message = (
            f"Time goes back at row {steps.argmin() + 2:,} of the table. Sort the rows by "
            "time, or mend that stamp."
        )
        notes.append(warning("time-goes-back", message))
    elif np.mean(steps == 0) > 0.1:
        message = (
            "Time stamps repeat, as if written with too few digits. If the samples are evenly "
            f"spaced, set time_column to 0 and the sample time to {steps.mean():.3g} s."
        )
        notes.append(warning("rounded-stamps", message))
    return frozen(time), None


def _unique(channels: Sequence[Channel], indices: Sequence[int]) -> tuple[Channel, ...]:
    """A name that repeats gets its column number."""
    taken: set[str] = set()
    unique = []
    for channel, i in zip(channels, indices, strict=True):
        name = channel.name or f"column {i + 1}"
        while name in taken:
            name = f"{name} (column {i + 1})"
        taken.add(name)
        unique.append(channel.replace(name=name))
    return tuple(unique)
