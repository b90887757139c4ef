"""Channels that were saved apart, perhaps at different rates, as one experiment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from freerun.core import FreerunError
from freerun.data import timing
from freerun.data.dataset import Channel
from freerun.data.signals import Signals


def distinct_channels(parts: Sequence[Sequence[Channel]]) -> list[tuple[Channel, ...]]:
    """A name that an earlier part has taken gets the part's number: "value #2"."""
    taken: set[str] = set()
    renamed = []
    for number, channels in enumerate(parts, 1):
        own = []
        for channel in channels:
            name = channel.name
            while name in taken:
                name += f" #{number}"
            taken.add(name)
            own.append(channel.replace(name=name))
        renamed.append(tuple(own))
    return renamed


def join(parts: Sequence[Signals]) -> Signals:
    """On the time base of the slowest output, so that no output sample is invented.

    The parts' origins are on one clock, and their channel names are distinct.
    """
    if len(parts) == 1:
        return parts[0]
    if len({(p.time_unit, len(p) if p.time_unit == "samples" else 0) for p in parts}) > 1:
        raise FreerunError(
            "A file with no time can only be joined to others of the same length with none. "
            "Name its time column, or add one."
        )
    stamps = [part.read_stamps() for part in parts]
    measured = [i for i, p in enumerate(parts) if any(c.name in p.outputs for c in p.channels)]
    base = parts[max(measured or [0], key=lambda i: stamps[i].step)].even()
    time, slack = base.time + base.origin, 1e-6 * base.step
    first, last = max(s.time[0] for s in stamps), min(s.time[-1] + s.step / 2 for s in stamps)
    rows = slice(*np.searchsorted(time, [first - slack, last]))
    if rows.stop - rows.start < 2:
        spans = " and ".join(f"{s.time[0]:.10g} to {s.time[-1]:.10g} s" for s in stamps)
        raise FreerunError(f"The files share no stretch of time: they span {spans}.")
    columns, notes = [], base.notes
    for part, own in zip(parts, stamps, strict=True):
        if part.channels == base.channels:
            columns += [column[rows] for column in base.columns]
            continue
        notes += own.notes
        for channel, column in zip(part.channels, part.columns, strict=True):
            columns.append(timing.resampled(own, column, time[rows], channel.name in part.inputs))
    joined = replace(
        base,
        channels=tuple(channel for part in parts for channel in part.channels),
        columns=tuple(columns),
        origin=float(time[rows.start]),
        notes=notes,
    )
    return joined.noting(
        "joined",
        f"{len(parts)} tables were joined over the time that they share, every {base.step:.4g} "
        f"{base.time_unit}: inputs held or averaged, other channels interpolated.",
    )
