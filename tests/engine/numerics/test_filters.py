import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from freerun.numerics.filters import filtered, is_stable, memory, stabilised

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(0, 12), st.integers(1, 5000))
def test_filter_agrees_with_scipy(seed, order, samples):
    random = np.random.default_rng(seed)
    b, x = random.normal(size=random.integers(1, 9)), random.normal(size=samples)
    a = np.atleast_1d(np.poly(random.uniform(-0.7, 0.7, order)))
    np.testing.assert_allclose(filtered(b, a, x), lfilter(b, a, x), atol=1e-9)


@given(seeds, st.integers(1, 9))
def test_stability_agrees_with_the_roots(seed, order):
    tail = np.random.default_rng(seed).normal(size=order) * 0.6
    radii = np.abs(np.roots([1, *tail]))
    assert is_stable(tail) == (radii.max() < 1)
    mirrored = np.abs(np.roots([1, *stabilised(tail)]))
    np.testing.assert_allclose(np.sort(mirrored), np.sort(np.minimum(radii, 1 / radii)), atol=1e-6)


def test_memory_is_the_decay_time():
    assert memory(np.array([-0.99]), 10_000, 0.01) == np.ceil(np.log(0.01) / np.log(0.99))
    assert memory(np.array([-1.0]), 500, 0.01) == 500
