"""Charts of data on their way in: a table as it was read, and what a step does."""

from collections.abc import Collection, Sequence

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Plot
from freerun.data.recording import Table
from freerun.data.signals import Signals

MOST_STRIPS = 12


def table_chart(table: Table, chosen: Collection[int] = ()) -> Chart:
    """The chosen channels, or else the first ones, against the file's own time."""
    signals = table.signals()
    time, axis = signals.time, Axis(f"Time ({signals.time_unit})", link="time")
    others = [i for i in range(len(table.channels)) if i != table.time_channel]
    shown = (sorted(chosen) or others or [0])[:MOST_STRIPS]
    lines = {i: Line(time, signals.columns[i], colour="measured") for i in shown}
    return Chart.grid(
        [Plot(axis, Axis(table.channels[i].label), (line,))] for i, line in lines.items()
    )


def change_chart(before: Sequence[Signals], after: Sequence[Signals], caption: str = "") -> Chart:
    """A column for each experiment, on the clock from before. Changed channels come first."""
    shown = _worth_showing(before[0], after[0])[:MOST_STRIPS]
    columns = []
    for number, (old, new) in enumerate(zip(before, after, strict=True)):
        axis = Axis(f"Time ({old.time_unit})", link=f"time {number}")
        old_time, new_time = old.time, new.time + (new.origin - old.origin)
        plots: list[Plot] = []
        for name in shown:
            lines, label = [], name
            if name in (names := [channel.name for channel in new.channels]):
                i, held = names.index(name), name in new.inputs
                label = new.channels[i].label
                if i < len(old.columns) and old is not new:
                    lines += [
                        Line(old_time, old.columns[i], held=held, colour="guide", label="before")
                    ]
                word = "" if old is new else "after"
                lines += [Line(new_time, new.columns[i], held=held, colour=0, label=word)]
            title = f"Part {number + 1}" if len(after) > 1 and not plots else ""
            plots.append(Plot(axis, Axis(label), tuple(lines), title))
        columns.append(plots)
    return Chart.grid(zip(*columns, strict=True), caption)


def _worth_showing(old: Signals, new: Signals) -> list[str]:
    """Steps keep each channel in its place, and add new ones at the end."""
    names = [channel.name for channel in new.channels]
    changed = [
        name
        for i, name in enumerate(names)
        if i >= len(old.columns)
        or old.channels[i] != new.channels[i]
        or (len(old) == len(new) and not np.array_equal(old.columns[i], new.columns[i], True))
    ]
    used = [name for side in (new.outputs, new.inputs) for name in names if name in side]
    if len(changed) == len(names):
        changed = []
    return list(
        dict.fromkeys([*sorted(changed, key=lambda n: n not in new.outputs), *(used or names)])
    )
