"""Known systems, simulated with SciPy so that they owe nothing to the code under test."""

import numpy as np
from scipy.signal import lfilter

import freerun as fr
from freerun.data.recording import Table

B, F = [0, 1.0, 0.5], [1, -1.5, 0.7]
GAIN = 7.5


def record(samples=1500, seed=0, noise=0.3, b=B, f=F, c=(1,), d=(1,), hold=1, **dataset):
    """y = b/f u + c/d e, cut from the middle of a longer run, so that it opens in a transient."""
    random, total = np.random.default_rng(seed), samples + 300
    u = np.repeat(random.normal(size=total // hold + 1), hold)[:total]
    y = lfilter(b, f, u) + noise * lfilter(c, d, random.normal(size=total))
    return fr.Dataset(u=u[300:], y=y[300:], **dataset)


def surface(samples=100, seed=0, noise=0.01):
    """y(t) = 3 sin u(t) + u(t), a plant with no dynamics."""
    random = np.random.default_rng(seed)
    u = random.uniform(-2, 2, samples)
    return fr.Dataset(u=u, y=3 * np.sin(u) + u + noise * random.normal(size=samples))


def step_test(samples=300, step_at=20, noise=0.05, seed=0, pole=0.95):
    """A first-order plant of gain 2 that rests at u = 1, y = 20 until u steps to 4."""
    u = np.where(np.arange(samples) >= step_at, 4.0, 1.0)
    y = 20 + lfilter([0, 2 * (1 - pole)], [1, -pole], u - 1)
    return fr.Dataset(u=u, y=y + noise * np.random.default_rng(seed).normal(size=samples))


def closed_loop(seed=0, samples=3000):
    """y = 0.2 q^-1 / (1 - 0.9 q^-1) u + AR(0.9) noise, of gain 2, under a PI controller."""
    random = np.random.default_rng(seed)
    reference = np.repeat(random.choice([-0.3, 0.3], samples // 100), 100)
    noise = lfilter([1], [1, -0.9], 0.1 * random.normal(size=samples))
    u, y, state, integral = np.zeros(samples), np.zeros(samples), 0.0, 0.0
    for t in range(samples):
        y[t] = state + noise[t]
        integral += 0.1 * (reference[t] - y[t])
        u[t] = 0.8 * (reference[t] - y[t]) + integral
        state = 0.9 * state + 0.2 * u[t]
    return fr.Dataset(u=u, y=y)


COUPLING = np.array([[0.7, 0.2], [-0.3, 0.6]])
DRIVE = np.array([[1.0, 0.4], [-0.5, 2.0]])


def coupled(samples=2000, noise=0.05, seed=0):
    """y(t) = COUPLING y(t-1) + DRIVE u(t-1) + e."""
    random = np.random.default_rng(seed)
    u, y = random.normal(size=(samples, 2)), noise * random.normal(size=(samples, 2))
    for t in range(1, samples):
        y[t] += COUPLING @ y[t - 1] + DRIVE @ u[t - 1]
    return fr.Dataset(u=u, y=y, inputs=["fuel", "air"], outputs=["heat", "flow"])


def recording(name="rig", time=None, sample_time=None, epoch=None, **columns):
    table = Table(
        channels=tuple(fr.Channel(name=key) for key in columns),
        columns=tuple(range(1, len(columns) + 1)),
        values=np.column_stack(list(columns.values())),
        time=time,
        sample_time=sample_time,
        epoch=epoch,
    )
    return fr.Recording(name=name, tables=(table,))


def names(found):
    return {diagnostic.name for diagnostic in found.diagnostics}
