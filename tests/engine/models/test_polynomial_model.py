import control
import numpy as np
import pytest
from scipy import signal

import freerun as fr
from plants import COUPLING, DRIVE, coupled, record

SHAPES = {
    "more zeros than poles": {"b": [0, 1, 0.5, -0.2, 0.3], "f": [1, -0.6]},
    "more poles than zeros": {"b": [0, 2], "a": [1, -1.2, 0.6, -0.1]},
    "feedthrough": {"b": [0.7, 1, 0.5], "f": [1, -1.5, 0.7]},
    "long delay": {"b": [0] * 40 + [1, 0.4], "a": [1, -0.9]},
    "both denominators": {"b": [0.2, 1], "a": [1, -0.5], "f": [1, 0.3, 0.4]},
    "no poles": {"b": [1, 2, 3]},
}


@pytest.fixture(params=SHAPES.values(), ids=SHAPES)
def pair(request):
    shape = request.param
    denominator = np.convolve(shape.get("a", [1]), shape.get("f", [1]))
    return fr.PolynomialModel.siso(**shape, sample_time=0.1), np.array(shape["b"]), denominator


def test_free_run_and_responses_agree_with_scipy(pair):
    model, b, a = pair
    u, hertz = np.random.default_rng(0).normal(size=200), np.linspace(0, 5, 30)
    np.testing.assert_allclose(model.simulate(u)[:, 0], signal.lfilter(b, a, u), atol=1e-10)
    step = signal.lfilter(b, a, np.ones(80))
    np.testing.assert_allclose(model.step_response(80).ravel(), step, atol=1e-10)
    oracle = signal.freqz(b, a, hertz, fs=10)[1]
    np.testing.assert_allclose(model.frequency_response(hertz).ravel(), oracle, atol=1e-10)
    assert model.gain().item() == pytest.approx(b.sum() / a.sum())
    np.testing.assert_allclose(np.sort_complex(model.poles()), np.sort_complex(np.roots(a)))
    np.testing.assert_allclose(np.sort_complex(model.zeros()), np.sort_complex(np.roots(b)))


@pytest.mark.parametrize("form", ["observer", "shift-register"])
def test_state_space_forms_run_the_same(pair, form):
    model, b, a = pair
    u, matrices = np.random.default_rng(0).normal(size=120), model.state_space(form)
    run = signal.dlsim((matrices.a, matrices.b, matrices.c, matrices.d, 1), u)[1]
    np.testing.assert_allclose(run[:, 0], signal.lfilter(b, a, u), atol=1e-10)


def test_a_warm_up_recovers_the_state_exactly(pair):
    model, b, a = pair
    u = np.random.default_rng(0).normal(size=400)
    y = signal.lfilter(b, a, u)
    np.testing.assert_allclose(model.simulate(u[100:], y[100:160])[:, 0], y[100:], atol=1e-7)


def test_a_noisy_warm_up_does_not_invent_a_transient():
    f = np.poly([0.995, 0.99, 0.98])
    model = fr.PolynomialModel.siso(b=[0, f.sum()], f=f)
    noise = np.random.default_rng(0).normal(size=(20, 50))
    assert np.median([np.abs(model.simulate(np.zeros(2000), y)).max() for y in noise]) < 0.5


@pytest.mark.parametrize("form", ["observer", "shift-register"])
def test_coupled_outputs_agree_with_python_control(form):
    model = fr.ARX(na=1, nb=1, offset=False).fit(coupled(noise=0)).model
    oracle, matrices = control.ss(COUPLING, DRIVE, np.eye(2), 0, 1), model.state_space(form)
    ours = control.ss(matrices.a, matrices.b, matrices.c, matrices.d, 1)
    z = np.exp(0.2j * np.pi)
    np.testing.assert_allclose(model.frequency_response(0.1)[0], oracle(z), atol=1e-9)
    np.testing.assert_allclose(ours(z), oracle(z), atol=1e-9)
    np.testing.assert_allclose(model.gain(), oracle.dcgain())
    np.testing.assert_allclose(np.sort_complex(model.poles()), np.sort_complex(oracle.poles()))
    np.testing.assert_allclose(model.zeros(0, 1), oracle[0, 1].zeros(), atol=1e-8)


@pytest.mark.parametrize("horizon", [1, 2, 7])
def test_prediction_is_ljungs(horizon):
    a, b, f, c, d = [1, -0.5], [0, 1, 0.4], [1, 0.3], [1, 0.6], [1, -0.8]
    data = record(300)
    u, y = data.u[:, 0], data.y[:, 0]
    free = signal.lfilter(b, np.convolve(a, f), u)
    first_terms = signal.lfilter(c, np.convolve(a, d), np.eye(1, horizon)[0])
    unforeseen = signal.lfilter(np.convolve(first_terms, np.convolve(a, d)), c, y - free)
    found = fr.PolynomialModel.siso(a=a, b=b, f=f, c=c, d=d).predict(u, y, horizon)
    np.testing.assert_allclose(found[:, 0], y - unforeseen, atol=1e-9)


def test_prediction_without_outputs_is_the_free_run():
    model, u = fr.PolynomialModel.siso(a=[1, -0.8], b=[0, 1], c=[1, 0.5]), np.ones(30)
    np.testing.assert_allclose(model.predict(u, np.full(30, np.nan)), model.simulate(u))


def test_rest_at_another_level():
    model = fr.PolynomialModel.siso(b=[0, 1], f=[1, -0.5])
    np.testing.assert_allclose(model.simulate(np.full(9, 3.0), rest_at=3), 6)


def test_description():
    assert str(fr.PolynomialModel.siso(b=[0, 0, -2], f=[1, -0.5])).splitlines() == [
        "y(t) = B(q)/F(q) u(t) + e(t)",
        "B(q) = −2 q⁻²",
        "F(q) = 1 − 0.5 q⁻¹",
    ]


@pytest.mark.parametrize(("u", "message"), [(np.zeros((5, 2)), "shape"), ([1, np.nan], "missing")])
def test_bad_inputs_are_refused(u, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.PolynomialModel.siso(b=[1]).simulate(u)


def test_a_slow_predictor_gets_its_start_from_the_warm_up():
    b, f, c = [0, 1], [1, -0.8], [1, -1.6, 0.9999]
    u, e = np.random.default_rng(0).normal(size=(2, 1500)) * [[1], [0.01]]
    y = signal.lfilter(b, f, u) + signal.lfilter(c, [1, -0.95], e)
    model = fr.PolynomialModel.siso(b=b, f=f, c=c, d=[1, -0.95])
    errors = y[500:] - model.predict(u[500:], y[500:], warm_up=300)[:, 0]
    np.testing.assert_allclose(errors[300:], e[800:], atol=0.004)
