import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.signal import butter, lfilter

import freerun as fr
from plants import COUPLING, DRIVE, GAIN, B, F, closed_loop, coupled, record

PLANT = {"b1": 1, "b2": 0.5, "f1": -1.5, "f2": 0.7}
SHARED = {"a1": -1.5, "a2": 0.7, "b1": 1, "b2": 0.5}
CASES = {
    "ARX": (fr.ARX(), SHARED, {"d": F}),
    "FIR": (fr.ARX(na=0), {"b1": 1, "b2": 0.5}, {"f": [1]}),
    "ARMAX": (fr.ARMAX(nc=1), SHARED | {"c1": 0.6}, {"c": [1, 0.6], "d": F}),
    "ARARX": (fr.ARARX(nd=1), SHARED | {"d1": 0.6}, {"d": np.convolve(F, [1, 0.6])}),
    "OE": (fr.OE(), PLANT, {}),
    "BJ": (fr.BJ(nc=1, nd=1), PLANT | {"c1": 0.5, "d1": -0.8}, {"c": [1, 0.5], "d": [1, -0.8]}),
}


def assert_finds(fit, truth, sigmas=4):
    assert list(fit.parameters) == list(truth)
    for name, value in truth.items():
        assert abs(fit.parameters[name] - value) < sigmas * fit.standard_errors[name] < 0.25, name


@pytest.mark.parametrize("samples", [2000, 30_000])
@pytest.mark.parametrize("name", CASES)
def test_finds_the_true_parameters(name, samples):
    method, truth, noise = CASES[name]
    fit = method.fit(record(samples, **noise))
    assert_finds(fit, truth)
    assert fit.label.startswith(name + " ")
    assert fit.model.noise_variance[0] == pytest.approx(0.09, rel=0.1)
    assert not fit.diagnostics


@pytest.mark.parametrize(
    ("method", "label", "c", "truth"),
    [
        (fr.ARX(na=2), "AR 2", [1], {"a1": -1.5, "a2": 0.7}),
        (fr.ARMAX(na=2, nc=1), "ARMA 2/1", [1, 0.5], {"a1": -1.5, "a2": 0.7, "c1": 0.5}),
    ],
)
def test_series_with_no_input(method, label, c, truth):
    fit = method.fit(fr.Dataset(y=40 + lfilter(c, F, np.random.default_rng(0).normal(size=4000))))
    assert_finds(fit, truth)
    assert fit.label == label
    np.testing.assert_allclose(fit.model.simulate(5), 40, atol=0.4)


def test_arar_finds_the_product_of_its_polynomials():
    product = np.convolve(F, [1, 0.6])
    y = lfilter([1], product, np.random.default_rng(0).normal(size=8000))
    model = fr.ARARX(na=2, nd=1).fit(fr.Dataset(y=y)).model
    np.testing.assert_allclose(np.convolve(model.a.ravel(), model.d.ravel()), product, atol=0.04)


def test_arx_is_ordinary_least_squares():
    data = record(400, d=F)
    u, y = data.u[:, 0], data.y[:, 0]
    x = np.column_stack([-y[3:-1], -y[2:-2], u[1:-3], u[:-4], np.ones(396)])
    solution, (squares,), *_ = np.linalg.lstsq(x, y[4:])
    fit = fr.ARX(nk=3).fit(data)
    np.testing.assert_allclose(fit.values, solution[:-1], rtol=1e-10)
    assert fit.criteria.loss == pytest.approx(squares / 396)
    assert fit.criteria.aic == pytest.approx(400 * (np.log(2 * np.pi * squares / 396) + 1) + 10)
    assert fit.criteria.bic == pytest.approx(fit.criteria.aic + 5 * (np.log(400) - 2))
    assert fit.criteria.fpe == pytest.approx(squares / 396 * 405 / 395)


def test_bj_is_the_minimum_that_scipy_finds():
    random = np.random.default_rng(3)
    u = np.append(np.zeros(10), random.normal(size=600))
    y = lfilter(B, F, u) + lfilter([1, 0.5], [1, -0.8], 0.3 * random.normal(size=610))

    def errors(p):
        return lfilter([1, p[5]], [1, p[4]], y - lfilter([0, *p[:2]], [1, *p[2:4]], u))

    oracle = least_squares(errors, [1, 0.5, -1.5, 0.7, 0.5, -0.8], xtol=1e-12)
    fit = fr.BJ(nc=1, nd=1, offset=False, input_before=0).fit(fr.Dataset(u=u, y=y))
    np.testing.assert_allclose(fit.values, oracle.x, atol=5e-4)
    textbook = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / 604
    np.testing.assert_allclose(fit.covariance, textbook, rtol=0.02, atol=2e-6)


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(0, 4))
def test_noise_free_plants_are_found_exactly(seed, order, delay):
    random = np.random.default_rng(seed)
    pairs = random.uniform(0.5, 0.98, order // 2) * np.exp(1j * random.uniform(0, 3, order // 2))
    f = np.poly([*pairs, *pairs.conj(), *random.uniform(-0.9, 0.9, order % 2)]).real
    b = np.append(np.zeros(delay), random.normal(size=order))
    fit = fr.OE(nb=order, nf=order, nk=delay).fit(record(600, seed, 0, b, f))
    assert fr.validate(fit.model, record(300, seed + 1, 0, b, f)).fit_percent[0] > 99.999


def test_heavily_oversampled_plant():
    b, f = butter(4, 0.01)
    data = record(40_000, noise=0.01, b=[0, b.sum()], f=f, hold=100)
    found = fr.OE(nb=1, nf=4).fit(data).model.poles()
    np.testing.assert_allclose(np.sort_complex(found), np.sort_complex(np.roots(f)), atol=5e-4)


def test_orders_and_delays_for_each_input():
    random = np.random.default_rng(0)
    u = random.normal(size=(3000, 3))
    u[:, 1] += 0.7 * u[:, 0]
    y = lfilter(B, F, u[:, 0]) + lfilter([0] * 6 + [-2], [1, -0.9], u[:, 1])
    data = fr.Dataset(u=u, y=y + 0.2 * random.normal(size=3000), inputs=["a", "b", "idle"])
    fit = fr.OE(nb=[2, 1, 0], nf=[2, 1, 0], nk=[1, 6, 0]).fit(data)
    truth = {"b1[y,a]": 1, "b2[y,a]": 0.5, "b6[y,b]": -2, "f1[y,a]": -1.5, "f2[y,a]": 0.7}
    assert_finds(fit, truth | {"f1[y,b]": -0.9})
    with pytest.raises(fr.FreerunError, match=r"nb has 2 values.*3 input"):
        fr.OE(nb=[1, 1]).fit(data)


@pytest.mark.parametrize("method", [fr.ARX(na=1, nb=1), fr.ARMAX(na=1, nb=1, nc=1)])
def test_coupled_outputs(method):
    data = coupled()
    fit = method.fit(data.replace(y=data.y * [1, 1000] + [5, -3000]))
    assert fit.parameters["a1[heat,flow]"] == pytest.approx(-COUPLING[0, 1] / 1000, rel=0.02)
    assert fit.parameters["b1[flow,fuel]"] == pytest.approx(DRIVE[1, 0] * 1000, rel=0.02)
    idle = fit.model.simulate(np.zeros((1, 2)), rest_at=[0, 0])[0]
    np.testing.assert_allclose(idle, [5, -3000], rtol=0.005)


def test_uncoupled_outputs_are_separate_fits():
    data = coupled()
    both = fr.ARX(coupled=False).fit(data)
    alone = fr.ARX().fit(data.replace(y=data.y[:, 0], outputs=["heat"]))
    np.testing.assert_allclose(both.values[: len(alone.values)], alone.values)


def test_rarely_measured_output():
    data = record(4000, hold=4)
    y = np.full(4000, np.nan)
    y[::7] = data.y[::7, 0]
    assert_finds(fr.OE().fit(data.replace(y=y)), PLANT)
    with pytest.raises(fr.FreerunError, match="use OE"):
        fr.ARX().fit(data.replace(y=y))


@pytest.mark.parametrize("name", ["ARX", "ARMAX", "BJ"])
def test_scattered_missing_outputs(name):
    method, _, noise = CASES[name]
    data = record(6000, **noise)
    y = np.where(np.random.default_rng(5).random(data.y.shape) < 0.1, np.nan, data.y)
    assert method.fit(data.replace(y=y)).model.gain().item() == pytest.approx(GAIN, rel=0.03)


def test_a_noise_model_makes_closed_loop_data_usable():
    fit = fr.BJ(nb=1, nc=0, nd=1, nf=1).fit(closed_loop())
    assert_finds(fit, {"b1": 0.2, "f1": -0.9, "d1": -0.9})


@pytest.mark.parametrize(("noise", "least"), [({}, 0.92), ({"d": [1, -0.95], "hold": 10}, 0.9)])
def test_intervals_cover(noise, least):
    fits = [fr.OE().fit(record(1000, seed, **noise)) for seed in range(300)]
    misses = [(fit.values - list(PLANT.values())) ** 2 / fit.covariance.diagonal() for fit in fits]
    assert least <= np.mean(np.array(misses) < 1.96**2) <= 0.98
