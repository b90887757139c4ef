import control
import numpy as np
import pytest
from scipy import signal

import freerun as fr
from plants import coupled

STEP = 0.4
FREQUENCIES = np.geomspace(1e-3, 0.45, 30) / STEP
PLANTS = {
    "lag": ([2], [5, 1]),
    "resonance with a zero": ([-1, 3], [1, 0.4, 4]),
    "feedthrough": ([2, 1, 3], [1, 3, 2]),
    "integrator": ([0.5], [3, 1, 0]),
    "double pole": ([1], [4, 4, 1]),
    "unstable": ([1], [1, -0.3]),
    "fourth order": ([1, 2], np.poly([-0.1, -1, -0.5 + 2j, -0.5 - 2j])),
}
HOLDS = ["zoh", "foh", "tustin"]


def continuous(plant, dead_time=0.0, sample_time=STEP):
    return fr.TransferFunctionModel.siso(*PLANTS[plant], dead_time, sample_time=sample_time)


def response(model):
    return model.frequency_response(FREQUENCIES)[:, 0, 0]


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("plant", PLANTS)
def test_both_ways_agree_with_scipy_and_control(plant, hold):
    b, f, _ = signal.cont2discrete(PLANTS[plant], STEP, hold)
    discrete = fr.to_discrete(continuous(plant), hold=hold)
    np.testing.assert_allclose(discrete.b[0, 0], b[0], atol=1e-11)
    np.testing.assert_allclose(discrete.f[0, 0], f, atol=1e-11)
    theirs = control.c2d(control.tf(*PLANTS[plant]), STEP, hold)
    z = np.exp(2j * np.pi * FREQUENCIES * STEP)
    np.testing.assert_allclose(response(discrete), theirs(z), rtol=1e-6)

    back = fr.to_continuous(fr.PolynomialModel.siso(b=b[0], a=f, sample_time=STEP), hold)
    wanted = control.tf(*PLANTS[plant])(2j * np.pi * FREQUENCIES)
    np.testing.assert_allclose(back.continuous_response(FREQUENCIES)[:, 0, 0], wanted, rtol=1e-5)


@pytest.mark.parametrize("samples", [0, 0.25, 1, 3.75, 700.5])
@pytest.mark.parametrize("plant", ["lag", "resonance with a zero", "feedthrough", "integrator"])
def test_a_fractional_dead_time_is_exact(plant, samples):
    model, u = continuous(plant, samples * STEP), np.random.default_rng(0).normal(size=800)
    fine = np.append(np.zeros(int(4 * samples)), np.repeat(u, 4))[:3200]
    b, f, _ = signal.cont2discrete(PLANTS[plant], STEP / 4)
    wanted = signal.lfilter(b[0], f, fine)[::4]
    discrete = fr.to_discrete(model)
    for each in (model, discrete):
        np.testing.assert_allclose(each.simulate(u)[:, 0], wanted, atol=1e-8)
    np.testing.assert_allclose(response(model), response(discrete), rtol=1e-7)
    assert model.delay() == discrete.delay()
    np.testing.assert_allclose(*(np.poly(m.zeros()) for m in (model, discrete)), atol=1e-7)
    if plant != "feedthrough":
        back = fr.to_continuous(discrete)
        assert back.dead_time[0, 0] == pytest.approx(samples * STEP, abs=1e-6)
        wanted = model.continuous_response(FREQUENCIES)
        np.testing.assert_allclose(back.continuous_response(FREQUENCIES), wanted, rtol=1e-5)


def test_a_first_order_hold_with_a_fractional_dead_time():
    u = np.append(0, np.random.default_rng(0).normal(size=60))
    time = np.arange(4 * len(u) - 3) * STEP / 4
    fine = np.interp(time - 1.25 * STEP, time[::4], u)
    wanted = signal.lsim(PLANTS["lag"], fine, time)[1][::4]
    found = fr.to_discrete(continuous("lag", 1.25 * STEP), hold="foh").simulate(u)
    np.testing.assert_allclose(found[:, 0], wanted, atol=1e-10)


@pytest.mark.parametrize(
    ("b", "a", "holds"),
    [
        ([0, 1, 0.5, 0.2, 0.1], [1, -0.8], ["tustin"]),  # nb > na
        ([0, 0, 1], np.poly([0.9, 0.5, 0.3]), HOLDS),  # na > nb
        ([1, 0.4], [1, -0.7], HOLDS),  # nk = 0
        ([0] * 300 + [1, -1.5], [1, -0.7], HOLDS),
        ([0, 0, 0, 2], [1], HOLDS),
    ],
)
def test_any_orders_come_back(b, a, holds):
    model = fr.PolynomialModel.siso(b=b, a=a, sample_time=STEP)
    for hold in holds:
        found = fr.to_continuous(model, hold)
        top, bottom, _ = signal.cont2discrete(found.coefficients(), STEP, hold)
        if len(found.coefficients()[1]) > 1:
            z = np.exp(2j * np.pi * FREQUENCIES * STEP)
            sampled = np.polyval(top[0], z) / np.polyval(bottom, z)
            delay = z ** -round(found.dead_time[0, 0] / STEP)
            np.testing.assert_allclose(sampled * delay, response(model), rtol=1e-6)
        again = fr.to_discrete(found, hold=hold)
        np.testing.assert_allclose(response(again), response(model), rtol=1e-6)


@pytest.mark.parametrize(
    ("b", "a", "hold", "message"),
    [
        ([0, 1], [1, 0.5], "zoh", "pole at -0.5, on the negative axis. Use hold='tustin'"),
        ([0, 1, 2, 3], [1, -0.5], "foh", r"more zeros \(2\) than poles \(1\)"),
        ([0, 1], [1, 1], "tustin", "pole at −1"),
        ([0, 1], [1, -0.5], "cubic", "no hold 'cubic'"),
    ],
)
def test_no_equivalent_gets_a_message(b, a, hold, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.to_continuous(fr.PolynomialModel.siso(b=b, a=a), hold)


@pytest.mark.parametrize("method", [fr.ARX(na=1, nb=1), fr.StateSpace(order=2)])
def test_coupled_models_convert_pair_by_pair(method):
    data = coupled()
    model = method.fit(data.replace(y=data.y + 5)).model
    found = fr.to_continuous(model)
    np.testing.assert_allclose(found.simulate(data.u), model.simulate(data.u), atol=1e-6)
    ours, theirs = (control.ss(*vars(m.state_space()).values(), 1) for m in (found, model))
    np.testing.assert_allclose(ours(np.exp(0.3j)), theirs(np.exp(0.3j)), rtol=1e-6)


@pytest.mark.parametrize("pole", [1, 1 - 1e-9])
def test_a_drift_is_kept(pole):
    model = fr.PolynomialModel.siso(b=[0, 2], a=[1, -pole], sample_time=STEP).replace(bias=[0.1])
    runs = (each.simulate(np.ones(50))[:, 0] for each in (model, fr.to_continuous(model)))
    np.testing.assert_allclose(*map(np.diff, runs), rtol=1e-5)


def test_another_sample_time():
    slow = fr.to_discrete(fr.to_discrete(continuous("resonance with a zero")), 3 * STEP)
    wanted = continuous("resonance with a zero").step_response(60)[::3]
    np.testing.assert_allclose(slow.step_response(20), wanted, atol=1e-8)


def test_heavy_oversampling_keeps_its_accuracy():
    lags = np.array([1e5, 300, 0.2])
    model = fr.TransferFunctionModel.siso([1], np.poly(-1 / lags) * lags.prod())
    time = np.arange(200_000)
    wanted = 1 - sum(t**2 * np.exp(-time / t) / np.prod(t - lags[lags != t]) for t in lags)
    np.testing.assert_allclose(model.simulate(np.ones(len(time)))[:, 0], wanted, atol=1e-9)
