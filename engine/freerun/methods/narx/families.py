"""The pools of candidate terms: which lags, delays and degrees are tried, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from math import comb
from typing import Self

from freerun.core import FreerunError
from freerun.methods.narx.names import in_order
from freerun.methods.narx.options import NARXOptions
from freerun.methods.narx.record import FOLDS, Record
from freerun.numerics.monomials import Term

_LAGS, _DEPTHS, _DEGREES = (1, 2, 3, 4, 6, 10, 16), (0, 1, 2, 3, 4, 6), (1, 2, 3, 4, 5)
# As (lags, depth, degree). The search climbs on from the best of them.
_LINEAR = ((1, 0, 1), (2, 0, 1), (4, 0, 1), (10, 0, 1))
_FIRST = (*_LINEAR, (2, 2, 2), (2, 2, 3), (4, 4, 2), (3, 3, 3), (10, 2, 3))
_USUAL_POOL, _LARGEST_POOL = 600, 3000


@dataclass(frozen=True)
class Family:
    """Every power of each lagged signal, and every product of the `depth` newest of them."""

    lags: int
    depth: int
    degree: int
    delays: tuple[int, ...]


@dataclass(frozen=True)
class Families:
    """Those that the options and the record allow."""

    options: NARXOptions
    record: Record  # with the rows on which all of them are compared
    most_lags: int
    delays: tuple[int, ...]
    earliest: int | None  # the shortest delay worth trying; None where the delays are given

    @classmethod
    def of(
        cls, options: NARXOptions, record: Record, delays: tuple[int, ...], feedback: bool
    ) -> Self:
        if options.na == 0 and (options.nb == 0 or not record.inputs):
            raise FreerunError("With no past outputs and no inputs, there is nothing to fit to.")
        # A controller's reply would pass for feedthrough.
        earliest = int(feedback) if options.nk is None else None
        delays = tuple(max(delay, earliest or 0) for delay in delays)
        rows = 0
        for lags in _LAGS:
            na, nb = (lags if n is None else n for n in (options.na, options.nb))
            longer = replace(record, memory=na, reach=max(delays, default=-nb) + nb - 1)
            count, variables = len(longer.rows), na * len(record.y) + nb * record.inputs
            if not rows:
                refuse_too_few(longer, variables + 1)
            elif count < max(0.6 * rows, 10 * variables):
                break
            rows, chosen = rows or count, cls(options, longer, lags, delays, earliest)
            if options.na is not None and options.nb is not None:
                break
        return chosen

    def first(self) -> list[Family]:
        families = [self._allowed(Family(*shape, self.delays)) for shape in _FIRST]
        families = list(dict.fromkeys(families))
        smallest = min(families, key=self._size)
        if self._size(smallest) > _LARGEST_POOL:
            raise FreerunError(
                f"These options make {self._size(smallest)} candidate terms, and the limit is "
                f"{_LARGEST_POOL}. Lower degree, nonlinear_lags, na or nb."
            )
        chosen = [family for family in families if self._is_modest(family)] or [smallest]
        if not any(family.depth for family in chosen):  # with many channels, or on few rows
            simple = (self._allowed(Family(1, depth, 2, self.delays)) for depth in (0, 1))
            most = min(_LARGEST_POOL, len(self.record.rows))
            chosen += [family for family in simple if self._size(family) <= most]
        return list(dict.fromkeys(chosen))

    def around(self, family: Family) -> list[Family]:
        near = [
            replace(family, **{name: value})  # type: ignore[arg-type]
            for name, ladder in (("lags", _LAGS), ("depth", _DEPTHS), ("degree", _DEGREES))
            for value in _beside(getattr(family, name), ladder)
        ]
        if self.earliest is not None:
            # The estimate of a delay sees only the linear part of the response.
            for j, delay in enumerate(family.delays):
                for other in {self.earliest + 1, delay - 2, delay + 2}:
                    if self.earliest < other <= self.delays[j]:
                        delays = (*family.delays[:j], other, *family.delays[j + 1 :])
                        near.append(replace(family, delays=delays))
        return [family for family in map(self._allowed, near) if self._is_modest(family)]

    def variables(self, family: Family, newest: int | None = None) -> list[tuple[int, int]]:
        """An input whose delay was estimated brings the sample before it too."""
        na, nb = (min(n, n if newest is None else newest) for n in self.orders(family))
        found = []
        for j, delay in enumerate(family.delays if nb else ()):
            first = delay if self.earliest is None else max(delay - 1, self.earliest)
            found += [(j, lag) for lag in range(first, delay + nb)]
        outputs = range(self.record.inputs, len(self.record.signals))
        return found + [(signal, lag) for signal in outputs for lag in range(1, na + 1)]

    def pool(self, family: Family) -> tuple[Term, ...]:
        """Simplest first."""
        terms: list[Term] = [()]
        every, newest = self.variables(family), self.variables(family, family.depth)
        for power in range(1, family.degree + 1):
            terms += [(v,) * power for v in every]
            terms += combinations_with_replacement(newest, power)
        return in_order(terms)

    def orders(self, family: Family) -> tuple[int, int]:
        na, nb = (family.lags if n is None else n for n in (self.options.na, self.options.nb))
        return na, nb

    def _allowed(self, family: Family) -> Family:
        options = self.options
        family = replace(family, lags=min(family.lags, self.most_lags))
        degree, depth, longest = (
            options.degree or family.degree,
            family.depth,
            max(self.orders(family)),
        )
        if options.nonlinear_lags is not None:
            depth = options.nonlinear_lags
        elif None not in (options.na, options.nb, options.degree):
            depth = longest
        return replace(family, degree=degree, depth=min(depth, longest) * (degree > 1))

    def _size(self, family: Family) -> int:
        every, newest = (len(self.variables(family, n)) for n in (None, family.depth))
        return comb(newest + family.degree, newest) + (every - newest) * family.degree

    def _is_modest(self, family: Family) -> bool:
        return self._size(family) <= min(_USUAL_POOL, len(self.record.rows))


def _beside(value: int, ladder: Sequence[int]) -> Iterator[int]:
    yield from [step for step in ladder if step > value][:1]
    yield from [step for step in ladder if step < value][-1:]


def refuse_too_few(record: Record, parameters: int) -> None:
    needed = max(2 * parameters, 3 * FOLDS)
    if len(record.rows) < needed:
        raise FreerunError(
            f"Too few samples: {len(record.rows)} have their inputs and past outputs all measured "
            f"and within the limits, and this model needs {needed}. Use more data or fewer lags."
        )
