"""pandas data frames, which is also how MATLAB's tables arrive."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from freerun.core import FreerunError
from freerun.readers.grid.units import split_label
from freerun.readers.job import Job
from freerun.readers.signals.signal import Signal, Values


def signals(frame: Any, job: Job) -> Iterator[Signal]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise FreerunError(f"Expected a path or a pandas DataFrame, not {type(frame).__name__}.")
    return columns_of(frame, "", {})


def columns_of(frame: Any, group: str, units: dict[str, str]) -> Iterator[Signal]:
    """An index that says more than the row number comes first."""
    time = None
    for level in range(frame.index.nlevels):
        index = frame.index.get_level_values(level)
        values = _values(index.to_series())
        if time is None and values.dtype.kind in "mM":
            time = Signal(str(index.name or "time"), values).in_seconds()
        elif index.name is not None or (values.dtype.kind != "i" and index.dtype.kind != "i"):
            label = split_label(str(index.name or "index"))
            yield Signal(label.name, values, label.unit, group, time)
    for name, column in frame.items():
        text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        label = split_label("" if isinstance(name, int) else text)
        yield Signal(label.name, _values(column), units.get(text) or label.unit, group, time)


def _values(column: Any) -> Values:
    import pandas as pd

    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    if column.dtype.kind in "mMc":
        return np.asarray(column)
    try:
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    except (TypeError, ValueError):
        return np.asarray(column, dtype=object)
