"""Ways to write one transfer function as parameters. Time is in samples, and signals are scaled.

Each form's parameters end with the dead time, and its polynomials leave out the integrator.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.shapes import Shape
from freerun.numerics.realisation import roots_in_s, times

SHORTEST = 1e-3  # the least time constant
_LEAST_DAMPING = 1e-6
_OPEN = (-np.inf, np.inf)
Limits = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Scales:
    """What ties one pair's parameters to physical units, and the user's limits in those."""

    gain: float
    time: float
    record: int  # samples in the longest stretch
    limits: Limits
    knows_gain: bool = True
    reach: float = 1000.0  # the greatest time constant, in records

    @property
    def longest(self) -> float:
        return self.reach * self.record


@dataclass(frozen=True)
class Parameter:
    name: str
    unit: float = 1.0  # the physical value of one
    lower: float = -np.inf
    upper: float = np.inf
    array: str = ""  # where the model keeps it
    index: tuple[int, ...] = ()
    is_driven: bool = False  # only a moving input can tell it


class Form(ABC):
    def __init__(self, shape: Shape, scales: Scales) -> None:
        self.shape, self.scales = shape, scales
        longest = scales.record * shape.dead_time
        delay = Parameter("L", scales.time, 0, longest, "dead_time", is_driven=True)
        self.parameters = [*self._parameters(), delay]
        self.lower, self.upper = np.array([self._range(p) for p in self.parameters]).T
        self.free = self.lower < self.upper
        self.free[-1] &= not shape.jumps

    def _range(self, parameter: Parameter) -> tuple[float, float]:
        if parameter.is_driven and not self.scales.knows_gain:
            return 0.0, 0.0
        low, high = (x / parameter.unit for x in self.scales.limits.get(parameter.name, _OPEN))
        low = min(max(low, parameter.lower), high)
        return low, max(min(high, parameter.upper), low)

    @abstractmethod
    def _parameters(self) -> list[Parameter]: ...

    @abstractmethod
    def polynomials(self, theta: Floats) -> tuple[Floats, Floats]:
        """The numerator and denominator: a first row of values, then one for each derivative."""

    @abstractmethod
    def theta(self, numerator: Floats, denominator: Floats) -> Floats:
        """The parameters, without the dead time, that come closest to a stable fraction."""

    def is_stable(self, denominator: Floats) -> bool:
        return True

    def _gain(self, name: str) -> Parameter:
        unit = self.scales.gain / self.scales.time**self.shape.integrator
        return Parameter(name, unit, array="k", is_driven=True)

    def _linear_numerator(self, theta: Floats) -> Floats:
        count = self.shape.zeros + 1
        rows = np.eye(len(theta), count, -1)
        rows[0] = theta[:count]
        return rows

    def _padded(self, numerator: Floats) -> Floats:
        return np.append(numerator, np.zeros(self.shape.zeros))[: self.shape.zeros + 1]


class Routh(Form):
    """For the search: every point is stable, and real poles turn into a pair without a seam.

    D(k) = D(k-1) + t(k-1) t(k) s² D(k-2), from D(0) = 1 and D(1) = 1 + t(1) s. This is Routh's
    table, read backwards. The parameters are the logarithms of the times t.
    """

    def _parameters(self) -> list[Parameter]:
        time = Parameter("", 1.0, np.log(SHORTEST), np.log(self.scales.longest))
        zero = Parameter("", is_driven=True)
        return [self._gain("K"), *[zero] * self.shape.zeros, *[time] * self.shape.poles]

    def polynomials(self, theta: Floats) -> tuple[Floats, Floats]:
        first, poles = self.shape.zeros + 1, self.shape.poles
        spans = np.exp(theta[first:-1]).tolist()
        rows = np.zeros((len(theta), poles + 1))
        rows[0, 0] = 1
        before = rows.copy()
        if poles:
            rows[0, 1] = rows[first + 1, 1] = spans[0]
        for k in range(1, poles):
            added = spans[k - 1] * spans[k] * before[:, :-2]
            added[first + k : first + k + 2] += added[0]
            before, rows = rows, rows.copy()
            rows[:, 2:] += added
        return self._linear_numerator(theta), rows

    def theta(self, numerator: Floats, denominator: Floats) -> Floats:
        even, odd = (np.append(denominator[k::2], np.zeros(len(denominator))) for k in (0, 1))
        upper, lower, spans = even[: len(odd)], odd, []
        for _ in range(self.shape.poles):
            spans.append(span := float(np.clip(lower[0] / upper[0], SHORTEST, self.scales.longest)))
            lower[0] = span * upper[0]
            upper, lower = lower, np.append(upper[1:] - lower[1:] / span, 0)
        return np.append(self._padded(numerator) / denominator[0], np.log(spans))


class Lags(Form):
    """A process model's gain, time constants and damping."""

    def _parameters(self) -> list[Parameter]:
        shape, time = self.shape, (self.scales.time, SHORTEST, self.scales.longest)
        count = shape.poles - 2 * shape.underdamped
        pair = [Parameter("Tw", *time, "tw"), Parameter("zeta", 1.0, _LEAST_DAMPING, array="zeta")]
        return [
            self._gain("K"),
            *pair * shape.underdamped,
            *(Parameter(f"T{k + 1}", *time, "lags", (k,)) for k in range(count)),
            *[Parameter("Tz", self.scales.time, array="tz", is_driven=True)] * shape.zeros,
        ]

    @property
    def lags(self) -> range:
        """The places of the real time constants."""
        return range(1 + 2 * self.shape.underdamped, 1 + self.shape.poles)

    def polynomials(self, theta: Floats) -> tuple[Floats, Floats]:
        top, bottom = np.zeros((len(theta), self.shape.zeros + 1)), np.eye(len(theta), 1)
        top[:2, 0] = theta[0], 1
        if self.shape.zeros:
            top[[0, 1, -1], 1] = theta[0] * theta[-2], theta[-2], theta[0]
        if self.shape.underdamped:
            tw, zeta = theta[1:3]
            bottom = np.eye(len(theta), 3) * np.eye(1, 3)
            bottom[[0, 2, 3], 1:] = [2 * zeta * tw, tw**2], [2 * zeta, 2 * tw], [2 * tw, 0]
        for place in self.lags:
            others, bottom = bottom[0], times(bottom, np.array([1, theta[place]]))
            bottom[place + 1, 1:] = others
        return top, bottom

    def theta(self, numerator: Floats, denominator: Floats) -> Floats:
        spans = sorted(-1 / roots_in_s(denominator), key=lambda t: (-abs(t.imag), -t.real))
        pair = []
        if self.shape.underdamped:
            tw = np.sqrt((spans[0] * spans[1]).real)
            pair, spans = [tw, (spans[0] + spans[1]).real / (2 * tw)], spans[2:]
        # Lags that start out equal would stay so.
        lags = sorted((abs(t) * (1 + 0.1 * np.sign(t.imag)) for t in spans), reverse=True)
        lower, upper = self.lower[self.lags], self.upper[self.lags]
        nearest = min(
            permutations(lags), key=lambda t: np.abs(np.log(np.clip(t, lower, upper) / t)).sum()
        )
        gain, *lead = self._padded(numerator) / denominator[0]
        return np.array([gain, *pair, *nearest, *(b / (gain or 1.0) for b in lead)])


class Coefficients(Form):
    """The numerator, and a denominator whose highest power has the coefficient one."""

    def _parameters(self) -> list[Parameter]:
        shape, time = self.shape, self.scales.time
        order = shape.poles + shape.integrator
        b = [
            Parameter(f"b{k}", self.scales.gain * time ** (k - order), *_OPEN, "b", (k,), True)
            for k in range(shape.zeros + 1)
        ]
        a = [
            Parameter(
                f"a{k}",
                time ** (k - order),
                self.scales.longest ** (k - order),
                SHORTEST ** (k - order),
                "a",
                (k,),
            )
            for k in range(shape.integrator, order)
        ]
        return b + a

    def polynomials(self, theta: Floats) -> tuple[Floats, Floats]:
        first = self.shape.zeros + 1
        bottom = np.eye(len(theta), self.shape.poles + 1, -first - 1)
        bottom[0] = np.append(theta[first:-1], 1)
        return self._linear_numerator(theta), bottom

    def theta(self, numerator: Floats, denominator: Floats) -> Floats:
        return np.asarray(np.append(self._padded(numerator), denominator[:-1]) / denominator[-1])

    def is_stable(self, denominator: Floats) -> bool:
        return len(denominator) < 4 or bool((roots_in_s(denominator).real < 0).all())


@dataclass(frozen=True)
class Branch:
    """One input's transfer function."""

    form: Form
    theta: Floats

    @classmethod
    def near(cls, form: Form, numerator: Floats, denominator: Floats, delay: float) -> "Branch":
        delay = round(delay) if form.shape.jumps else delay
        theta = np.append(form.theta(numerator, denominator), delay)
        return cls(form, theta.clip(form.lower, form.upper))

    @property
    def shape(self) -> Shape:
        return self.form.shape

    @property
    def delay(self) -> float:
        return float(self.theta[-1])

    @property
    def fraction(self) -> tuple[Floats, Floats]:
        top, bottom = self.form.polynomials(self.theta)
        return top[0], bottom[0]

    @property
    def slowest(self) -> float:
        """The time constant of the slowest pole that does not oscillate."""
        poles = roots_in_s(self.fraction[1])
        return float((1 / np.abs(poles)).max(initial=0))
