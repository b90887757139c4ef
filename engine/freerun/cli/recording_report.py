"""What `freerun inspect` prints."""

import numpy as np

from freerun.cli import output
from freerun.cli.output import Summary
from freerun.core import Floats
from freerun.data.recording import Recording, Table


def summary(recording: Recording) -> Summary:
    return {
        "tables": [_table(table) for table in recording.tables],
        "notes": [note.fields() for note in recording.notes],
    }


def _table(table: Table) -> Summary:
    channels = zip(table.channels, table.columns, table.values.T, strict=True)
    timed = table.time_channel
    return {
        "name": table.name,
        "rows": len(table.values),
        "sample_time": table.sample_time,
        "has_time_stamps": table.time is not None,
        "time_channel": None if timed is None else table.channels[timed].name,
        "channels": [
            {"name": channel.name, "unit": channel.unit or None, "column": column, **_figures(x)}
            for channel, column, x in channels
        ],
    }


def _figures(values: Floats) -> Summary:
    known = values[np.isfinite(values)]
    first, last, mean = (known[0], known[-1], known.mean()) if len(known) else (np.nan,) * 3
    missing = len(values) - len(known)
    return {"first": float(first), "last": float(last), "mean": float(mean), "missing": missing}


def show(summary: Summary) -> None:
    for table in summary["tables"]:
        timing = "uneven time stamps" if table["has_time_stamps"] else "no sample time"
        if table["sample_time"]:
            timing = f"sample time {table['sample_time']:.6g} s"
        output.say(f"{table['name'] or 'Table'}: {table['rows']} rows, {timing}", "bold")
        headings = ("column", "name", "unit", "first", "last", "mean", "missing")
        output.table(headings, ([c[key] for key in headings] for c in table["channels"]))
    output.say_diagnostics(summary["notes"])
