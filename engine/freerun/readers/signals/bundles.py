"""Which signals share a time base."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freerun.readers.grid.timebase import is_time
from freerun.readers.signals.signal import Signal


@dataclass
class Bundle:
    """Signals of one length and one time base. Stamps that the file ties to them come first."""

    signals: list[Signal]
    first: Signal  # its step, start and group stand for all

    @cached_property
    def clocks(self) -> list[Signal]:
        """The signals that could be the time, the likeliest first."""
        if self.first.spectrum:
            return []
        if self.first.time is not None:
            return [self.first.time]
        return [x for n, x in enumerate(self.signals) if _tells_time(x, n == 0)]

    @property
    def axis(self) -> Signal | None:
        return self.first.time or next(iter(self.clocks), None)

    @property
    def timed(self) -> bool:
        return bool(self.axis or self.first.step or self.first.spectrum)

    def absorb(self, other: "Bundle") -> bool:
        """Take its signals, unless a name repeats: then it is another run of the same rig."""
        added = [x for x in other.signals if x is not other.axis]
        if {x.name for x in added} & {x.name for x in self.signals}:
            return False
        self.signals += added
        return True


def bundles_of(signals: Sequence[Signal]) -> list[Bundle]:
    """In the order of the file."""
    bundles: dict[Hashable, Bundle] = {}
    stamps: dict[int, Hashable] = {}
    for signal in signals:
        if id(signal.time) not in stamps:
            stamps[id(signal.time)] = _fingerprint(signal.time)
        key = (signal.group, _sampling(signal), stamps[id(signal.time)])
        if key not in bundles:
            bundles[key] = Bundle([signal.time] if signal.time else [], signal)
        bundles[key].signals.append(signal)
    return _with_untimed(_across_groups(list(bundles.values())))


def _across_groups(bundles: list[Bundle]) -> list[Bundle]:
    latest: dict[Hashable, Bundle] = {}
    kept = []
    for bundle in bundles:
        key = (_sampling(bundle.first), _fingerprint(bundle.axis))
        if key not in latest or not latest[key].absorb(bundle):
            latest[key] = bundle
            kept.append(bundle)
    return kept


def _with_untimed(bundles: list[Bundle]) -> list[Bundle]:
    """Signals with no time of their own go with the one time vector of their length."""
    hosts: defaultdict[int, list[Bundle]] = defaultdict(list)
    for bundle in bundles:
        if bundle.clocks:
            hosts[bundle.first.length].append(bundle)
    kept = []
    for bundle in bundles:
        found = hosts[bundle.first.length]
        if not bundle.timed and len(found) == 1:
            if found[0].absorb(bundle):
                continue
            bundle = Bundle([found[0].clocks[0], *bundle.signals], bundle.first)
        kept.append(bundle)
    return kept


def _sampling(signal: Signal) -> Hashable:
    step = signal.step[0] if signal.step else None
    return signal.length, step, signal.start, signal.spectrum


def _fingerprint(time: Signal | None) -> Hashable:
    if time is None:
        return None
    return time.unit or "s", time.epoch, hash(np.ascontiguousarray(time.values).tobytes())


def _tells_time(signal: Signal, leads: bool) -> bool:
    if signal.values.dtype.kind == "U":  # the only text that is kept is time stamps
        return bool((signal.values != signal.values[0]).any())
    return is_time(signal.channel, signal.values[:100_000].astype(float), leads)
