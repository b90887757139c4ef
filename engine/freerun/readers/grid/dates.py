"""From the fields of stamps to elapsed seconds: date order, midnight and daylight saving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.readers.grid.stamps import FIELD
from freerun.readers.options import Ambiguous, DateOrder, ReadOptions

DAY = 86400.0
HOUR = 3600.0
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_SMOOTH = 20  # a step this many times the usual one is a jump
_CHANGE_MONTHS = (3, 4, 9, 10, 11)
_SUNDAY = 6


@dataclass(frozen=True)
class Stamps:
    dates: Floats  # as `stamp_fields` gives them
    clocks: Floats
    zoned: bool  # the stamps carry their own offsets
    line_of: Callable[[int], int]
    whole_file: bool  # if not, later rows may yet settle the date order

    def elapsed(self, options: ReadOptions) -> tuple[Floats, float | None, DateOrder | None]:
        """Seconds from the first stamp, its seconds from 1970, and the date order if settled."""
        if np.isnan(self.dates).all():
            return _from_first(_across_midnight(self.clocks)), None, None
        clocks = np.zeros_like(self.dates) if np.isnan(self.clocks).all() else self.clocks
        order, settled = self._order(clocks, options.date_order)
        midnights = _midnights(self.dates, order)
        if not self.zoned:
            clocks = clocks - self._offsets(midnights + clocks, options.time_zone)
        # Days and seconds stay apart until here, which keeps the digits of fast records.
        seconds = _from_first(_from_first(midnights) + clocks)
        first = np.isfinite(seconds).argmax()
        return seconds, float(midnights[first] + clocks[first]), order if settled else None

    def _order(self, clocks: Floats, stated: DateOrder | None) -> tuple[DateOrder, bool]:
        if np.nanmin(self.dates) >= 1000 * FIELD**2:
            return "ymd", False
        rows = np.flatnonzero(np.isfinite(self.dates + clocks))
        times = {
            order: _midnights(self.dates[rows], order) + clocks[rows]
            for order in ((stated,) if stated else _ORDERS)
        }
        wrong = {order: int(np.isnan(time).sum()) for order, time in times.items()}
        closest = min(wrong, key=wrong.__getitem__)
        if wrong[closest] > 0.01 * len(rows) or not len(rows):
            row = int(rows[np.isnan(times[closest]).argmax()]) if len(rows) else 0
            raise FreerunError(
                f"{self._quote(row)} is no date in the order {closest}. Set date_order to "
                "dmy, mdy or ymd, or time_column to 0 to read the file without its dates."
            )
        valid = {
            order: time[np.isfinite(time)]
            for order, time in times.items()
            if wrong[order] == wrong[closest]
        }
        # Two-digit years seldom come first: believe it only if it makes the record shorter.
        others = [np.ptp(time) for order, time in valid.items() if order != "ymd"]
        if "ymd" in valid and others and np.ptp(valid["ymd"]) >= min(others):
            del valid["ymd"]
        if np.nanmin(self.dates) == np.nanmax(self.dates):
            return next(iter(valid)), len(valid) == 1 and stated is not None
        for test in (_never_back, _without_jumps):
            valid = {order: time for order, time in valid.items() if test(time)} or valid
        if len(valid) > 1 and self.whole_file:
            row = int(rows[(self.dates[rows] != self.dates[rows[0]]).argmax()])
            raise Ambiguous(
                f"{self._quote(row)} can be read in more than one order of day, month and year. "
                f"Set date_order to {' or '.join(valid)}.",
                "date_order",
                valid,
            )
        return next(iter(valid)), len(valid) == 1

    def _offsets(self, local: Floats, zone: str | None) -> Floats:
        """Seconds by which the local clock is ahead of UTC."""
        import pandas as pd

        rows = np.flatnonzero(np.isfinite(local))
        offsets = np.zeros_like(local)
        if zone is None:
            self._refuse_clock_change(local[rows], rows)
            return offsets
        naive = pd.DatetimeIndex(np.floor(local[rows]).astype("datetime64[s]"))
        try:
            aware = naive.tz_localize(zone, ambiguous="infer")
        except (KeyError, ValueError, OSError) as error:
            raise FreerunError(
                f"The time stamps do not fit the time zone '{zone}' ({error}). Set time_zone to a "
                "name such as Europe/Berlin, or to UTC if the clock ignores daylight saving."
            ) from None
        offsets[rows] = (naive - aware.tz_convert(None)).total_seconds()
        return offsets

    def _refuse_clock_change(self, local: Floats, rows: np.typing.NDArray[np.intp]) -> None:
        steps = np.diff(local)
        if len(steps) < 3:
            return
        usual = np.median(steps)
        for step in np.flatnonzero(abs(abs(steps - usual) - HOUR) <= min(abs(usual) / 2 + 1, 60)):
            after = local[step + 1].astype("datetime64[s]").item()
            if after.weekday() == _SUNDAY and after.month in _CHANGE_MONTHS and after.hour <= 4:
                raise Ambiguous(
                    f"Line {self.line_of(int(rows[step + 1]))}: the clock moves by an hour to "
                    f"{after}, as it does for daylight saving. Set time_zone to the place of "
                    "the recording, such as Europe/Berlin, or to UTC to take the stamps as "
                    "written.",
                    "time_zone",
                    ["UTC"],
                )

    def _quote(self, row: int) -> str:
        a, b, c = (int(field[0]) for field in _split(np.nan_to_num(self.dates[row : row + 1])))
        return f"Line {self.line_of(row)}: {a:02}/{b:02}/{c:02}"


def _split(dates: Floats) -> tuple[Floats, Floats, Floats]:
    return dates // FIELD**2, dates // FIELD % FIELD, dates % FIELD


def _midnights(dates: Floats, order: DateOrder) -> Floats:
    """Seconds since 1970; NaN for a date that does not exist."""
    import pandas as pd

    which, distinct = pd.factorize(np.nan_to_num(dates))
    fields = dict(zip(order, _split(np.asarray(distinct)), strict=True))
    year = np.where(fields["y"] < 100, (fields["y"] + 30) % 100 + 1970, fields["y"])
    texts = [
        f"{y:.0f}-{m:.0f}-{d:.0f}" for y, m, d in zip(year, fields["m"], fields["d"], strict=True)
    ]
    days = pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce").as_unit("s")
    seconds: Floats = (days.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return seconds[which]


def _never_back(time: Floats) -> bool:
    return bool(np.diff(time).min(initial=0) >= -HOUR)


def _without_jumps(time: Floats) -> bool:
    steps = abs(np.diff(time))
    moves = steps[steps > 0]
    return bool(len(moves) > 1 and moves.max() <= _SMOOTH * np.median(moves))


def _across_midnight(clocks: Floats) -> Floats:
    """Times of day run on past midnight, and minutes and seconds past the hour."""
    rows = np.flatnonzero(np.isfinite(clocks))
    period = HOUR if clocks[rows].max(initial=0) < HOUR else DAY
    unwrapped = clocks.copy()
    unwrapped[rows[1:]] += period * np.cumsum(np.diff(clocks[rows]) < -period / 2)
    return unwrapped


def _from_first(seconds: Floats) -> Floats:
    return seconds - float(seconds[np.isfinite(seconds).argmax()])
