"""Wiener-Hammerstein systems simulated with SciPy, for the benchmarks of that method."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

import freerun as fr

NONLINEARITIES = {
    "saturation": lambda x: np.clip(x, -0.9, 0.7),
    "dead zone": lambda x: x - np.clip(x, -0.5, 0.7),
    "polynomial": lambda x: x + 0.25 * x**2 + 0.1 * x**3,
}
LEAD = 500  # samples that are dropped, so that a record opens in a transient


def random_block(random, order):
    """Poles at radii 0.3-0.9, and one zero fewer."""

    def polynomial(count, low, high):
        roots = []
        while len(roots) < count:
            radius = random.uniform(low, high)
            if count - len(roots) > 1 and random.random() < 0.7:
                roots += [
                    radius * np.exp(side * 1j * a)
                    for a in [random.uniform(0.2, 1.8)]
                    for side in (1, -1)
                ]
            else:
                roots.append(radius * random.choice([1, 1, 1, -1]))
        return np.atleast_1d(np.poly(roots).real)

    return polynomial(order - 1, 0.1, 1.2), polynomial(order, 0.3, 0.9)


@dataclass
class RandomSystem:
    """G1 u has unit variance, and e is 5 % of the output."""

    seed: int
    nonlinearity: str
    process: float  # the standard deviation of w
    coloured: bool
    binary: bool

    def __post_init__(self):
        random = np.random.default_rng(self.seed)
        self.orders = tuple(random.integers(1, 4, 2).tolist())
        self.first, self.second = (random_block(random, order) for order in self.orders)
        self.gain = 1 / signal.lfilter(*self.first, self._input(random, 20_000)).std()

    def _input(self, random, samples):
        white = random.normal(size=samples)
        return np.repeat(np.sign(white), 2)[:samples] if self.binary else white

    def record(self, samples, noisy=True):
        random, total = np.random.default_rng([self.seed, noisy]), samples + LEAD
        u = self._input(random, total)
        w = signal.lfilter([1], [1, -0.7 * self.coloured], random.normal(size=total))
        x = self.gain * signal.lfilter(*self.first, u) + noisy * self.process * w / w.std()
        y = signal.lfilter(*self.second, NONLINEARITIES[self.nonlinearity](x))
        y += noisy * 0.05 * y.std() * random.normal(size=total)
        return fr.Dataset(u=u[LEAD:], y=y[LEAD:])


def rig(seed, samples, noisy=True, flaw=1.0):
    """An analogue circuit that no model in the class matches.

    It runs eight times faster than it is sampled, behind an anti-aliasing filter. Its nonlinearity
    has a little memory, its output stage compresses, and hum and the input leak into the sensor.
    """
    design, random = np.random.default_rng(seed), np.random.default_rng([seed, noisy])
    total = 8 * (samples + LEAD)

    def low_pass(sections, x):
        x = signal.sosfilt(sections, x)
        return x / x.std()

    def butterworth(order, cycles):
        return signal.butter(order, cycles / 4, output="sos")

    u = low_pass(butterworth(12, 0.2), random.normal(size=total))
    first = signal.cheby1(design.integers(2, 4), 0.5, design.uniform(0.04, 0.1) / 4, output="sos")
    second = signal.cheby2(3, 40, design.uniform(0.07, 0.15) / 4, output="sos")
    w = low_pass(butterworth(2, design.uniform(0.1, 0.3)), random.normal(size=total))
    x = low_pass(first, u) + noisy * design.uniform(0.5, 1.1) * w
    low, high, sharpness = design.uniform([-1.2, 0.4, 4], [-0.4, 1.2, 12])
    z = (
        x
        + 0.9
        * (np.logaddexp(0, sharpness * (low - x)) - np.logaddexp(0, sharpness * (x - high)))
        / sharpness
    )
    z += 0.1 * flaw * signal.sosfilt(butterworth(1, 0.2), np.diff(np.abs(z), prepend=0) * 8)
    y = signal.sosfilt(second, z)
    y += flaw * (
        -0.01 * y**3 + 0.002 * np.tanh(3 * u) + noisy * 0.002 * np.sin(np.arange(total) * 0.21)
    )
    u, y = (signal.decimate(s, 8, ftype="fir")[LEAD:] for s in (u, y))
    return fr.Dataset(u=u, y=y + noisy * 2e-4 * random.normal(size=samples))
