"""Known nonlinear systems, simulated in plain Python."""

import numpy as np

import freerun as fr


def bilinear(y, u, t):
    return 0.2 * y[t - 1] + 0.1 * y[t - 1] * u[t - 1] + 0.9 * u[t - 2]


def quadratic(y, u, t):
    return 0.5 + 0.5 * y[t - 1] + 0.8 * u[t - 2] + u[t - 1] ** 2 - 0.05 * y[t - 2] ** 2


def spring(y, u, t):
    return 1.5 * y[t - 1] - 0.7 * y[t - 2] + 0.3 * u[t - 7] - 0.1 * y[t - 1] ** 3


def soft(y, u, t):
    return 0.7 * y[t - 1] + np.tanh(2 * u[t - 1]) - 0.2 * np.sin(y[t - 1])


def respond(equation, u, e=None):
    """From rest at zero."""
    u, y = np.append(np.zeros(8), u), np.zeros(len(u) + 8)
    for t in range(8, len(u)):
        y[t] = equation(y, u, t) + (0 if e is None else e[t - 8])
    return y[8:]


def record(equation, samples=1000, seed=0, noise=0.0, output_noise=0.0, size=1.0, hold=1):
    random, total = np.random.default_rng(seed), samples + 50
    u = size * np.repeat(random.uniform(-1, 1, total), hold)[:total]
    y = respond(equation, u, noise * random.normal(size=total))
    return fr.Dataset(u=u[50:], y=y[50:] + output_noise * random.normal(size=samples))


def tanks(seed, samples=1000):
    """Two tanks in series that drain by the square root of their level, under a slow input."""
    random, total = np.random.default_rng(seed), samples + 300
    u = np.fft.irfft(np.append(0, np.exp(2j * np.pi * random.random(25))), total)
    u, y, upper, lower = (2.7 + u / u.std()).clip(0), np.empty(total), 4.0, 4.0
    for t in range(total):
        y[t], flow = lower, 0.18 * upper**0.5
        upper = max(upper + 0.16 * u[t] - flow + 0.016 * random.normal(), 0)
        lower = max(lower + 1.3 * flow - 0.24 * lower**0.5, 0)
    return fr.Dataset(u=u[300:], y=y[300:] + 0.02 * random.normal(size=samples))
