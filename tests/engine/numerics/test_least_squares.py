import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.optimize import least_squares
from scipy.signal import butter, lfilter

from freerun.core import Progress
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.least_squares import factorise
from freerun.numerics.optimiser import minimise
from freerun.numerics.regressors import Regressors, lagged, runs_of, span
from freerun.numerics.subspace import subspace_poles


def explicit(matrix):
    signals = np.ascontiguousarray(matrix.T)
    return Regressors(
        signals, lagged(*((s, [0]) for s in range(len(signals)))), span(0, len(matrix))
    )


@given(st.integers(0, 10_000), st.integers(30, 9000), st.sampled_from([0, 0.01, 0.5]))
def test_regressors_are_the_matrix_they_stand_for(seed, samples, dropped):
    random = np.random.default_rng(seed)
    signals, used = random.normal(size=(2, samples)), random.random(samples) >= dropped
    used[:7], used[7] = False, True
    columns = lagged((0, range(1, 4)), (1, [2, 3, 4, 7]), (0, [0]))
    matrix = np.column_stack([signals[s, np.flatnonzero(used) - lag] for s, lag in columns])
    regressors = Regressors(signals, columns, runs_of(used))
    np.testing.assert_allclose(regressors.gram(), matrix.T @ matrix, atol=1e-9)
    np.testing.assert_array_equal(np.concatenate(list(regressors.blocks())), matrix)


def test_oversampled_regressors_keep_their_accuracy():
    x = lfilter(*butter(4, 0.004), np.random.default_rng(0).normal(size=20_000))
    truth = np.array([1.0, -2, 0.5, 3, -1])
    signals = np.array([x, lfilter(truth, 1, x)])
    part = Regressors(signals, lagged((0, range(5)), (1, [0])), span(5, len(x)))
    assert np.linalg.cond(part.gram()[:-1, :-1]) > 1e14
    np.testing.assert_allclose(factorise([part]).solution(), truth, atol=1e-5)


def test_optimiser_agrees_with_scipy():
    t = np.linspace(0, 4, 200)
    y = 2 * np.exp(-1.3 * t) + 0.01 * np.random.default_rng(0).normal(size=200)

    def linearise(p):
        decay = np.exp(-p[1] * t)
        return factorise([explicit(np.column_stack([decay, -p[0] * t * decay, y - p[0] * decay]))])

    found = minimise(
        linearise,
        np.array([0.3, 2.5]),
        feasible=np.abs,
        on_iteration=lambda _: None,
        tolerance=1e-10,
        max_iterations=100,
    )
    oracle = least_squares(lambda p: y - p[0] * np.exp(-p[1] * t), [1, 1], xtol=1e-14)
    assert found.converged
    np.testing.assert_allclose(found.parameters, oracle.x, rtol=1e-6)


@pytest.mark.parametrize("tail", [[], [-0.95], [-1.2, 0.5]])
def test_colour_of_a_known_autoregression(tail):
    x = lfilter([1], [1, *tail], np.random.default_rng(1).normal(size=30_000))
    found, share = autoregression([x[:10_000], x[10_000:]])
    np.testing.assert_allclose(found[: len(tail)], tail, atol=0.05)
    assert np.abs(found[len(tail) :]).max(initial=0) < 0.07
    assert share == pytest.approx(1 / x.var(), rel=0.2)


def test_covariance_is_the_sandwich():
    random = np.random.default_rng(0)
    x = np.column_stack([np.ones(400), np.arange(400) > 30, random.normal(size=400)])
    parts = [explicit(np.column_stack([x, random.normal(size=400)]))]
    found = covariance(
        parts, factorise(parts), [(np.array([-0.9]), 0.19)], np.eye(1) * 2, Progress()
    )
    solver = np.linalg.pinv(x)
    oracle = solver @ (2 * toeplitz(0.9 ** np.arange(400))) @ solver.T
    np.testing.assert_allclose(found, oracle, rtol=1e-4, atol=1e-8)


def test_subspace_finds_the_poles():
    random, poles = np.random.default_rng(0), [0.8 - 0.4j, 0.8 + 0.4j, -0.5]
    u = random.normal(size=20_000)
    y = lfilter([0, 1, 0.3, 1], np.poly(poles), u) + 0.3 * random.normal(size=len(u))
    found = subspace_poles([(np.array([y, u]), span(0, len(u)))], 3, 12)
    np.testing.assert_allclose(np.sort_complex(found), np.sort_complex(poles), atol=0.02)
