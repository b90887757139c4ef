import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr

BLOCKS = {"b_in": [0, 0.6, 0.2], "f_in": [1, -0.6], "b_out": [0.3, 0.1], "f_out": [1, -1.2, 0.5]}
LIMIT = {"knots": [-3, -1, 1, 3], "c": [-1, -1, 1, 1]}
MODEL = fr.WienerHammersteinModel.of(
    **BLOCKS, **LIMIT, process_noise=0.8, d_process=[1, -0.7], measurement_noise=0.05
)
U = np.random.default_rng(0).normal(size=400)


def respond(u, w=0.0):
    x = lfilter(BLOCKS["b_in"], BLOCKS["f_in"], u) + w
    return lfilter(BLOCKS["b_out"], BLOCKS["f_out"], np.clip(x, -1, 1))


def noisy_runs(count):
    w, e = np.random.default_rng(1).normal(size=(2, count, len(U)))
    return respond(U, 0.8 * 0.51**0.5 * lfilter([1], [1, -0.7], w)) + 0.05 * e


def test_it_simulates_without_process_noise_and_finds_its_state():
    np.testing.assert_allclose(MODEL.simulate(U)[:, 0], respond(U), atol=1e-12)
    later = MODEL.simulate(U[100:], respond(U)[100:130])[:, 0]
    np.testing.assert_allclose(later[5:], respond(U)[105:], atol=1e-3)


def test_it_rests_at_its_steady_state():
    levels = [-2.0, 0.2]
    settled = [respond(np.full(200, level))[-1] for level in levels]
    np.testing.assert_allclose(MODEL.steady_state(levels)[:, 0], settled)
    np.testing.assert_allclose(MODEL.simulate([0.2] * 3, rest_at=0.2), settled[1])


@pytest.mark.parametrize(
    ("shape", "knots", "c"),
    [("polynomial", [-1, 2], [0, 0, 0, 1]), ("spline", [-1, 0, 2], [1, 0, 4])],
)
def test_the_nonlinearity_goes_on_straight_and_smooth(shape, knots, c):
    f = fr.WienerHammersteinModel.of(shape=shape, knots=knots, c=c).nonlinearity
    inside, at, far = f(np.array([2 - 1e-6, 2, 102]))
    assert (far - at) / 100 == pytest.approx((at - inside) / 1e-6, rel=1e-4)


def test_mean_and_deviation_match_many_runs():
    runs = noisy_runs(3000)[:, 30:]
    np.testing.assert_allclose(MODEL.mean_model().simulate(U)[30:, 0], runs.mean(axis=0), atol=0.06)
    np.testing.assert_allclose(MODEL.output_deviation(U)[30:, 0], runs.std(axis=0), rtol=0.12)
    own = MODEL.realise(U, np.random.default_rng(2))[30:, 0]
    assert np.std((own - runs.mean(axis=0)) / runs.std(axis=0)) == pytest.approx(1, abs=0.2)


def test_validation_tells_whether_the_data_have_process_noise():
    noisy, quiet = (fr.Dataset(u=U, y=y) for y in (noisy_runs(1)[0], respond(U)))
    check = fr.validate(MODEL, noisy)
    low, high = check.noise_band
    assert np.mean((low < noisy.y) & (noisy.y < high)) > 0.9
    np.testing.assert_allclose(high - low, 3.92 * MODEL.output_deviation(U), rtol=1e-3)
    assert check.rmse < fr.validate(MODEL, noisy, process_noise=False).rmse
    clean = fr.validate(MODEL, quiet)
    assert clean.rmse < 1e-6
    assert clean.noise_band is None
    assert "without process noise" in clean.description


def test_bad_coefficients_are_refused():
    with pytest.raises(fr.FreerunError, match="rising knot"):
        fr.WienerHammersteinModel.of(knots=[1, 0], c=[0, 1])
