"""From signals to tables, one for each time base."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from freerun.core import FreerunError
from freerun.readers.grid.block import Block, Column
from freerun.readers.grid.cells import Kind
from freerun.readers.grid.layout import Layout
from freerun.readers.grid.samples import Entries, Samples
from freerun.readers.grid.stamps import match_stamp
from freerun.readers.grid.tables import build_tables
from freerun.readers.grid.timebase import is_frequency_axis
from freerun.readers.job import Job, Reading, agreed, listed, note, warning, within
from freerun.readers.limits import MAX_SIGNALS, check_size
from freerun.readers.signals.bundles import Bundle, bundles_of
from freerun.readers.signals.signal import Signal, Values

_FEWEST_SAMPLES = 10  # beside long records, anything shorter is a parameter
_ROWS_AT_ONCE = 100_000


def gather(found: Iterable[Signal], job: Job) -> Reading:
    signals = list(islice(found, MAX_SIGNALS + 1))
    if len(signals) > MAX_SIGNALS:
        raise FreerunError(f"It holds over {MAX_SIGNALS:,} channels. Export only those you need.")
    check_size(sum(signal.length for signal in signals))
    bundles = bundles_of(_usable(signals, job))
    if not bundles:
        reasons = "".join(f" {omission}" for omission in job.omissions())
        raise FreerunError(f"It holds no vectors or matrices of numbers.{reasons}")
    options = job.options
    if (options.time_column or 0) > (widest := max(len(x.signals) for x in bundles)):
        raise FreerunError(f"Set time_column to a number up to {widest}, or to 0 for none.")
    if options.time_unit and not options.time_column and not any(x.clocks for x in bundles):
        raise FreerunError("time_unit is set, but no time column was found. Set time_column.")
    tables, notes, guesses = [], [], []
    for done, (name, bundle) in enumerate(zip(_names(bundles), bundles, strict=True)):
        job.report(0.5 + 0.5 * done / len(bundles))
        reading = _read(bundle, job)
        tables += [x.replace(name=f"{name} {x.name}".strip()) for x in reading.tables]
        notes += within(name if len(bundles) > 1 else "", reading.notes)
        guesses.append(reading.options)
    return Reading(tables, notes, agreed(guesses, options))


def _usable(signals: list[Signal], job: Job) -> list[Signal]:
    numeric = [part for signal in signals for part in _as_numbers(signal, job)]
    longest = max((signal.length for signal in numeric), default=0)
    usable = []
    for signal in numeric:
        if signal.length < min(_FEWEST_SAMPLES, longest / _FEWEST_SAMPLES):
            job.leave_out(signal.name, "it is too short to be a record")
        else:
            usable.append(signal)
    return usable


def _as_numbers(signal: Signal, job: Job) -> Iterator[Signal]:
    kind = signal.values.dtype.kind
    if not len(signal.values):
        job.leave_out(signal.name, "it is empty")
    elif kind in "biufmM":
        yield signal.in_seconds()
    elif kind == "c":
        job.notes.append(note("complex", f"'{signal.name}' is complex, so it is two channels."))
        yield replace(signal, name=f"{signal.name} real", values=signal.values.real)
        yield replace(signal, name=f"{signal.name} imaginary", values=signal.values.imag)
    elif kind in "OSTU" and match_stamp(_as_text(signal.values[:1])[0].strip()):
        yield replace(signal, values=_as_text(signal.values))
    else:
        job.leave_out(signal.name, "it does not hold numbers")


def _as_text(values: Values) -> Values:
    return np.array([x.decode("latin-1") if isinstance(x, bytes) else str(x) for x in values])


def _names(bundles: list[Bundle]) -> list[str]:
    names = [bundle.first.group for bundle in bundles]
    if len(bundles) > 1:
        names = [name or x.signals[-1].name for name, x in zip(names, bundles, strict=True)]
    return [f"{x} ({n})" if names.count(x) > 1 else x for n, x in enumerate(names, 1)]


def _read(bundle: Bundle, job: Job) -> Reading:
    signals, clocks, column = bundle.signals, bundle.clocks, job.options.time_column
    notes = []
    if column is None or column > len(signals):
        column = signals.index(clocks[0]) + 1 if clocks else 0
        rivals = [x for x in clocks if x.values.dtype.kind != "U"]
        if any(not np.array_equal(x.values, rivals[0].values) for x in rivals[1:]):
            message = (
                f"Several channels could be the time: {listed([repr(x.name) for x in rivals])}. "
                f"'{clocks[0].name}' is used. For another, set time_column."
            )
            notes.append(warning("several-times", message))
    samples = _samples(bundle, job)
    reading = build_tables(samples, job.options.replace(time_column=column), job.progress, True)
    tables = []
    for table in reading.tables:
        roles = {
            c.name: signals[n - 1].role for c, n in zip(table.channels, table.columns, strict=True)
        }
        inputs, outputs = ([x for x in roles if roles[x] == role] for role in ("input", "output"))
        epoch = signals[column - 1].epoch if column and table.epoch is None else table.epoch
        tables.append(table.replace(inputs=inputs, outputs=outputs, epoch=epoch))
    return Reading(tables, notes + reading.notes, reading.options)


def _samples(bundle: Bundle, job: Job) -> Samples:
    """The signals as the columns of a grid, so that their time is read as any other."""
    signals = bundle.signals
    columns = tuple(
        Column(Kind.STAMP, example=x.values[0].strip())
        if x.values.dtype.kind == "U"
        else Column(Kind.NUMBER)
        for x in signals
    )
    spectrum = bundle.first.spectrum or (
        not bundle.clocks
        and any(
            is_frequency_axis(x.channel, x.values) for x in signals if x.values.dtype.kind == "f"
        )
        and (bundle.first.step is None or signals[0].name.lower().startswith("f"))
    )
    layout = Layout(
        block=Block(0, len(columns), len(columns), columns),
        names_row=None,
        header=(),
        preamble=(),
        channels=tuple(signal.channel for signal in signals),
        explained=frozenset(),
        stated_step=bundle.first.step,
        spectrum=spectrum,
        side_by_side=False,
    )
    count = min(len(signal.values[: job.rows]) for signal in signals)
    samples = Samples(layout, count)
    for start in range(0, count, _ROWS_AT_ONCE):
        job.progress.check()
        stop = min(start + _ROWS_AT_ONCE, count)
        entries: dict[int, Entries] = {
            i: x.values[start:stop].tolist() if samples.is_stamp(i) else x.values[start:stop]
            for i, x in enumerate(signals)
        }
        samples.add_columns(entries, range(start + 1, stop + 1), "point")
    return samples
