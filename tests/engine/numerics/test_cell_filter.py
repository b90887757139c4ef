"""The filter's likelihood against direct quadrature, a Kalman filter and a particle filter."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal, norm

from freerun.numerics.cell_filter import Lanes, log_likelihoods

KNOTS, VALUES = np.array([-50, -0.8, 0.6, 50]), np.array([-5.72, -0.8, 0.6, 10.48])


def bent(x):
    return np.interp(x, KNOTS, VALUES)


def lanes(b, f, process, measurement, reflections=(), values=VALUES):
    slopes = np.diff(values) / np.diff(KNOTS)
    lines = np.column_stack([values[:-1] - slopes * KNOTS[:-1], slopes])
    arrays = (lines, b, f, 0.0, reflections, process, measurement)
    return Lanes(KNOTS, *(np.array(array, float)[..., None] for array in arrays))


def simulated(b, f, process, measurement, colour=0.0, samples=150, function=bent):
    x, w, e = np.random.default_rng(0).normal(size=(3, samples))
    w = process * (1 - colour**2) ** 0.5 * lfilter([1], [1, -colour], w)
    return x, lfilter(b, f, function(x + w)) + measurement * e


@pytest.mark.parametrize("measurement", [1.0, 0.1, 0.002])
def test_a_wiener_model_matches_quadrature(measurement):
    x, y = simulated([1], [1], 0.7, measurement, samples=30)
    w = np.linspace(-6, 6, 40_001)
    joint = norm.pdf(w, 0, 0.7) * norm.pdf(y[:, None], bent(x[:, None] + w), measurement)
    found = log_likelihoods(lanes([1], [1], 0.7, measurement), x[:, None], y)[:, 0]
    np.testing.assert_allclose(
        found, np.log(np.trapezoid(joint, w)), atol=1e-4
    )  # the grid's own error


def test_a_straight_function_gives_the_gaussian_likelihood_with_outputs_missing():
    b, f = [0.5, -0.8, 0.2], [1, -1.2, 0.5]
    x, y = simulated(b, f, 0.7, 0.2, 0.6, function=lambda x: x)
    y[[70, 71, 100]] = np.nan
    through = lfilter(b, f, np.eye(len(x)), axis=0)
    lags = np.abs(np.subtract.outer(*[np.arange(len(x))] * 2))
    covariance = through @ (0.49 * 0.6**lags) @ through.T + 0.04 * np.eye(len(x))

    def exact(samples):
        seen = np.flatnonzero(np.isfinite(y[:samples]))
        return multivariate_normal.logpdf(
            y[seen], (through @ x)[seen], covariance[np.ix_(seen, seen)]
        )

    found = log_likelihoods(lanes(b, f, 0.7, 0.2, [-0.6], KNOTS), x[:, None], y)[:, 0]
    assert found[60:][np.isfinite(y[60:])].sum() == pytest.approx(exact(150) - exact(60), abs=1e-4)


def particle_filter(x, y, b, f, process, measurement, colour, count=20_000):
    random, logs = np.random.default_rng(1), []
    w, state = process * random.normal(size=count), np.zeros((len(f) - 1, count))
    for inner, output in zip(x, y, strict=True):
        w = colour * w + process * (1 - colour**2) ** 0.5 * random.normal(size=count)
        run, state = lfilter(b, f, bent(inner + w)[None], axis=0, zi=state)
        weights = np.cumsum(np.exp(-0.5 * ((output - run[0]) / measurement) ** 2))
        logs.append(np.log(weights[-1] / count / (measurement * (2 * np.pi) ** 0.5)))
        kept = weights.searchsorted((np.arange(count) + random.random()) / count * weights[-1])
        w, state = w[kept], state[:, kept]
    return np.array(logs)


@pytest.mark.parametrize(
    ("b", "f", "measurement", "colour"),
    [
        ([1], [1, -0.8], 0.3, 0.0),
        ([1, 0.4], [1, -0.8], 0.3, 0.7),
        ([0.02, 0.04, 0.02], [1, -1.6, 0.68], 0.03, 0.5),
    ],
    ids=["white", "coloured", "strongly low-pass"],
)
def test_it_matches_a_particle_filter(b, f, measurement, colour):
    x, y = simulated(b, f, 0.8, measurement, colour, samples=250)
    found = log_likelihoods(lanes(b, f, 0.8, measurement, [-colour]), x[:, None], y)[:, 0]
    differences = (found - particle_filter(x, y, b, f, 0.8, measurement, colour))[30:]
    assert abs(differences.mean()) < 0.01
