"""Which column is time, and its values in seconds."""

import re
from dataclasses import dataclass

import numpy as np

from freerun.core import Diagnostic, Floats, FreerunError
from freerun.data.dataset import Channel
from freerun.readers.grid.dates import Stamps
from freerun.readers.grid.samples import Samples
from freerun.readers.grid.stamps import has_zone, packed_fields
from freerun.readers.grid.units import (
    SECONDS,
    clock_unit,
    clock_unit_in_name,
    is_unit,
    names_time,
    words_of,
)
from freerun.readers.job import note, warning
from freerun.readers.options import Ambiguous, ClockUnit, DateOrder, ReadOptions

_TRIAL_ROWS = 100_000
_FEWEST_UNNAMED = 8  # rows needed to tell time from a signal by its steps alone
_EPOCH = (9e8, 4e9)  # seconds since 1970, for the years 1998 to 2096
_SERIAL_DAYS = (30_000, 70_000)  # a spreadsheet's dates
_SERIAL_1970 = 25_569
_LOGGER_STEPS = (
    1,
    2,
    5,
    10,
    15,
    20,
    30,
    *(60 * n for n in (1, 2, 5, 10, 15, 20, 30, 60, 120, 240)),
)
_DOUBLE_STEPS = (0.125, 0.25, 0.5, 1)  # as usual in days as in seconds


@dataclass(frozen=True)
class TimeBase:
    column: int
    channel: Channel
    written: Floats  # what the table shows in that column
    scale: float = 1.0  # from `written` to seconds
    origin: float = 0.0
    unit: ClockUnit | None = None
    date_order: DateOrder | None = None
    notes: tuple[Diagnostic, ...] = ()
    epoch: float | None = None  # for dates: seconds from 1970 to time zero

    def seconds(self, written: Floats) -> Floats:
        if not self.origin:
            return written if self.scale == 1 else written * self.scale
        # Large stamps carry rounding noise in their last bits, which would show as jitter.
        digits = int(-np.log10(4 * np.spacing(self.origin) * self.scale))
        return np.round((written - self.origin) * self.scale, digits)


def find_time_bases(
    samples: Samples, columns: list[int], options: ReadOptions, whole_file: bool
) -> list[TimeBase]:
    """One for most files, more where runs lie side by side, and none where rows have no time."""
    if options.time_column == 0:
        return []
    first = options.time_column - 1 if options.time_column else _guess_column(samples, columns)
    if first is None:
        if options.time_unit:
            raise FreerunError("time_unit is set, but no time column was found. Set time_column.")
        return []
    if first not in columns or not (samples.is_stamp(first) or len(_trial(samples.column(first)))):
        raise FreerunError(
            f"Column {first + 1} holds neither numbers nor time stamps. Set time_column to one "
            f"of {', '.join(str(i + 1) for i in columns[:20])}, or to 0 for none."
        )
    return [
        _from_stamps(samples, i, options, whole_file)
        if samples.is_stamp(i)
        else _from_numbers(samples, i, options)
        for i in _with_namesakes(samples, columns, first)
    ]


def is_counter(values: Floats) -> bool:
    trial = _trial(values)
    steps = np.diff(trial)
    return len(steps) > 1 and bool((trial == np.rint(trial)).all() and np.mean(steps == 1) > 0.8)


def is_frequency_axis(channel: Channel, values: Floats) -> bool:
    named = re.match(r"freq|f$", channel.name.lower()) and not clock_unit(channel.unit)
    return bool(named or channel.unit.endswith("Hz")) and _advance(values) > 0.99


def _guess_column(samples: Samples, columns: list[int]) -> int | None:
    if samples.layout.spectrum:
        return None
    channels = samples.layout.channels
    stamps = [i for i in columns if samples.is_stamp(i)]
    numbers = [i for i in columns if i not in stamps]
    named = [i for i in numbers if is_time(channels[i], samples.column(i), i == columns[0])]
    moving = [i for i in stamps if _stamp_moves(samples, i)]
    # An elapsed time beside the stamps usually has the finer resolution.
    if named and (not moving or _is_elapsed(channels[named[0]], samples.column(named[0]))):
        return named[0]
    if moving:
        return next((i for i in moving if np.isfinite(samples.column(i)).any()), moving[0])
    if len(numbers) < 2 or channels[numbers[0]].name or channels[numbers[0]].unit:
        return None
    values = samples.column(numbers[0])
    return numbers[0] if ticks(values) and not is_counter(values) else None


def _stamp_moves(samples: Samples, column: int) -> bool:
    fields = (samples.column(column), samples.dates(column))
    return any(np.fmax.reduce(field) > np.fmin.reduce(field) for field in fields)


def _is_elapsed(channel: Channel, values: Floats) -> bool:
    unit = clock_unit(channel.unit) or clock_unit_in_name(channel.name)
    return unit is not None and _advance(values) > 0.99


def is_time(channel: Channel, values: Floats, leads: bool) -> bool:
    """The first column needs less proof than the others, since time is nearly always there."""
    timed = clock_unit(channel.unit) is not None
    if is_unit(channel.unit) and not timed:
        return False
    if timed and not names_time(channel.name):
        return _advance(values) > (0.1 if leads else 0.9)
    if not timed and re.fullmatch(r"T|[Tt]_?\d+", channel.name):  # a temperature, as a rule
        return leads and ticks(values)
    either_way = max(_advance(values), _advance(-_trial(values)))
    return names_time(channel.name) and either_way > (0 if leads else 0.5)


def _trial(values: Floats) -> Floats:
    head = values[:_TRIAL_ROWS]
    return head[np.isfinite(head)]


def _advance(values: Floats) -> float:
    """The share of steps that rise, or 0 if hardly any do or more than a few fall."""
    steps = np.diff(_trial(values))
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return rises / len(steps) if rises > max(4 * falls, min(len(steps) - 1, 2), 0) else 0.0


def ticks(values: Floats) -> bool:
    """Whether the values rise as a clock does, by nearly the same step throughout."""
    steps = np.diff(_trial(values))
    if len(steps) < _FEWEST_UNNAMED - 1 or np.mean(steps > 0) < 0.98:
        return False
    usual = np.median(steps)
    return bool(np.mean(abs(steps - usual) <= 0.25 * usual) >= 0.85)


def _with_namesakes(samples: Samples, columns: list[int], first: int) -> list[int]:
    """The time columns of runs that lie side by side, each before its own channels."""
    channels = samples.layout.channels

    def alike(i: int) -> bool:
        same = words_of(channels[i].name)[-1:] == words_of(channels[first].name)[-1:]
        if samples.is_stamp(first):
            return samples.is_stamp(i) and channels[i].name == channels[first].name != ""
        return same and not samples.is_stamp(i) and is_time(channels[i], samples.column(i), False)

    found = [first]
    for i in columns[:-1] if samples.layout.side_by_side else []:
        if i > found[-1] + 1 and alike(i):
            found.append(i)
    return found


def _from_stamps(samples: Samples, column: int, options: ReadOptions, whole: bool) -> TimeBase:
    layout = samples.layout
    stamps = [
        column,
        *(i for i in samples.wanted if abs(i - column) == 1 and samples.is_stamp(i)),
    ]
    dated = next((i for i in stamps if np.isfinite(samples.dates(i)).any()), column)
    clocked = next((i for i in stamps if np.isfinite(samples.column(i)).any()), column)
    example = layout.block.columns[clocked].example
    dates, clocks = samples.dates(dated), samples.column(clocked)
    seconds, epoch, order = Stamps(
        dates, clocks, has_zone(example), samples.line_of, whole
    ).elapsed(options)
    channel = Channel(name=layout.channels[column].name or "time", unit="s")
    if not re.fullmatch(r"\d+:\d\d", example) or np.isfinite(dates).any():
        return TimeBase(column, channel, seconds, date_order=order, epoch=epoch)
    if options.time_unit not in ("s", "min"):
        raise Ambiguous(
            f"Line {samples.line_of(0)}: {example} may be hours and minutes, or minutes and "
            "seconds. Set time_unit to the unit of its last part, min or s.",
            "time_unit",
            ["min", "s"],
        )
    return TimeBase(
        column, channel, seconds / 60 * SECONDS[options.time_unit], unit=options.time_unit
    )


def _is_serial_date(channel: Channel, values: Floats, start: float, unit: str | None) -> bool:
    """Days as spreadsheets count them: named so, or with a step that is round in seconds."""
    trial, name = _trial(values), channel.name.lower()
    if not _SERIAL_DAYS[0] < start < _SERIAL_DAYS[1] or len(trial) < 2:
        return False
    if unit == "d" or "dat" in name:
        return True
    step = np.median(np.diff(trial))
    if unit is None and "stamp" in name and step in _DOUBLE_STEPS:
        raise Ambiguous(
            f"'{channel.name}' starts at {start:g}, which may be a spreadsheet's day number or "
            "seconds. Set time_unit to d or s.",
            "time_unit",
            ["d", "s"],
        )
    return any(abs(step * SECONDS["d"] - usual) < 0.002 * usual for usual in _LOGGER_STEPS)


def _from_numbers(samples: Samples, column: int, options: ReadOptions) -> TimeBase:
    channel, values = samples.layout.channels[column], samples.column(column)
    start = float(values[np.isfinite(values).argmax()])
    unit = options.time_unit or clock_unit(channel.unit.lower()) or clock_unit_in_name(channel.name)
    since_1970 = next(
        (u for u in SECONDS if _EPOCH[0] < start * SECONDS[u] < _EPOCH[1] and SECONDS[u] <= 1), None
    )
    serial = _is_serial_date(channel, values, start, unit)
    if unit is None and (packed := packed_fields(values, "dat" in channel.name.lower())):
        seconds, epoch, _ = Stamps(*packed, False, samples.line_of, True).elapsed(options)
        return TimeBase(column, Channel(name=channel.name, unit="s"), seconds, epoch=epoch)
    notes: tuple[Diagnostic, ...] = ()
    if unit is None:
        unit = "d" if serial else since_1970 or "s"
        trial = _trial(values)
        # Large whole steps are what a microcontroller's milliseconds look like.
        doubtful = (trial == np.rint(trial)).all() and np.ptp(trial) * SECONDS[unit] >= 5 * len(
            trial
        )
        title = f"'{channel.name}'" if channel.name else f"Column {column + 1}"
        message = (
            f"{title} is taken as time in {unit}, though the file names no unit. If it is not, "
            "set time_unit, or time_column to 0."
        )
        notes = ((warning if doubtful and not since_1970 else note)("time-assumed", message),)
    origin = start if since_1970 or (serial and unit == "d") else 0.0
    epoch = (origin - (0 if since_1970 else _SERIAL_1970)) * SECONDS[unit] if origin else None
    return TimeBase(column, channel, values, SECONDS[unit], origin, unit, notes=notes, epoch=epoch)
