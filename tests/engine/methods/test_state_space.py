import control
import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.signal import dlsim, freqz, lfilter

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of
from plants import COUPLING, DRIVE, GAIN, B, F, closed_loop, coupled, names, record, step_test

TURNS = np.linspace(0, 0.5, 50)
SECOND = fr.StateSpace(order=2, delay=0, feedthrough=False)


def response_error(model, b=B, f=F):
    truth = freqz(b, f, TURNS, fs=1)[1]
    return np.abs(model.frequency_response(TURNS)[:, 0, 0] - truth).max() / np.abs(truth).max()


@pytest.mark.parametrize("weighting", ["cva", "moesp", "n4sid", "ssarx"])
def test_each_weighting_is_exact_without_noise_and_close_with_it(weighting):
    method = SECOND.replace(weighting=weighting, refine=False)
    assert response_error(method.fit(record(noise=0)).model) < 1e-6
    fit = method.fit(record(20_000))
    assert response_error(fit.model) < 0.003
    assert fit.standard_errors is None
    assert not fit.diagnostics


@pytest.mark.parametrize(
    ("b", "delay", "feedthrough"),
    [(B, 0, False), ([0] * 30 + [1, 0.5], 29, False), ([0.5, 1, 0.5], 0, True)],
)
def test_order_delay_and_feedthrough_are_found(b, delay, feedthrough):
    fit = fr.StateSpace().fit(record(b=b))
    assert (fit.method.order, fit.method.delay, fit.method.feedthrough) == (
        2,
        (delay,),
        feedthrough,
    )
    assert response_error(fit.model, b) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_slow_noise_gets_no_states(seed):
    assert fr.StateSpace().fit(record(seed=seed, noise=0.2, d=[1, -0.95])).method.order == 2


def test_the_simulation_focus_agrees_with_output_error():
    data = record(noise=1.0)
    ours, polynomial = SECOND.fit(data), fr.OE(nb=2, nf=2).fit(data)
    assert ours.model.gain() == pytest.approx(polynomial.model.gain(), rel=1e-3)
    errors = [fr.Confidence(fit).standard_error(lambda m: m.gain()) for fit in (ours, polynomial)]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


@pytest.mark.parametrize("refine", [True, False])
def test_feedback_does_not_bias_it(refine):
    fit = fr.StateSpace(order=1, refine=refine).fit(closed_loop(samples=20_000))
    assert fit.method.focus == "prediction"
    assert fit.model.gain()[0, 0] == pytest.approx(2, abs=0.1)


def test_several_inputs_and_outputs():
    fit = fr.StateSpace(focus="prediction").fit(coupled())
    assert fit.method.order == 2
    np.testing.assert_allclose(
        fit.model.gain(), np.linalg.solve(np.eye(2) - COUPLING, DRIVE), atol=0.02
    )
    np.testing.assert_allclose(np.sqrt(fit.model.noise_variance), 0.05, rtol=0.05)


@pytest.mark.parametrize("options", [{"focus": "prediction"}, {}, {"refine": False}])
def test_the_gain_is_the_kalman_filter_s(options):
    random, samples = np.random.default_rng(0), 20_000
    u, w, v = random.normal(size=(3, samples))
    y = lfilter([0, 1], [1, -0.9], u + 0.5 * w) + v
    model = fr.StateSpace(order=1, delay=0, **options).fit(fr.Dataset(u=u, y=y)).model
    spread = solve_discrete_are([[0.9]], [[1]], [[0.25]], [[1]]).item()
    assert (model.c @ model.k).item() == pytest.approx(0.9 * spread / (spread + 1), abs=0.02)
    errors = y - model.predict(u, y)[:, 0]
    assert errors[50:].var() == pytest.approx(spread + 1, rel=0.03)


def test_an_unstable_plant_stays_unstable_and_a_slow_one_stable():
    random, y, u = np.random.default_rng(0), np.zeros(2000), np.zeros(2000)
    for t in range(1, 2000):
        y[t] = 1.1 * y[t - 1] + u[t - 1] + 0.1 * random.normal()
        u[t] = 0.3 * random.normal() - 0.5 * y[t]
    fit = fr.StateSpace().fit(fr.Dataset(u=u, y=y))
    assert fit.model.poles() == pytest.approx([1.1], abs=0.02)
    assert "unstable" in names(fit)
    for seed in range(5):
        slow = record(200, seed, noise=3, b=[0, 1], f=[1, -0.9995])
        model = fr.StateSpace(order=1, delay=0, focus="prediction").fit(slow).model
        assert abs(model.poles()[0]) <= 1


def test_one_step_test_is_enough():
    fit = fr.StateSpace().fit(step_test())
    assert fit.model.gain()[0, 0] == pytest.approx(2, rel=0.01)
    assert fit.model.simulate(np.ones(5))[:, 0] == pytest.approx(20, abs=0.05)


def test_experiments_that_rest_at_different_levels():
    first = step_test()
    second = step_test(seed=1).replace(u=first.u + 5, y=step_test(seed=1).y + 10)
    fit = fr.StateSpace(order=1).fit([first, second])
    assert fit.model.poles() == pytest.approx([0.95], abs=0.002)
    assert fit.model.gain()[0, 0] == pytest.approx(2, rel=0.003)


def test_an_output_that_is_sampled_rarely():
    data = coupled(noise=0.01)
    y = data.y.copy()
    y[np.arange(len(y)) % 5 > 0, 1] = np.nan
    gain = SECOND.fit(data.replace(y=y)).model.gain()
    np.testing.assert_allclose(gain, np.linalg.solve(np.eye(2) - COUPLING, DRIVE), atol=0.02)
    with pytest.raises(fr.FreerunError, match="between the missing outputs"):
        SECOND.replace(refine=False).fit(data.replace(y=y))


def test_signals_with_no_input():
    data = fr.Dataset(u=None, y=lfilter([1, 0.5], F, np.random.default_rng(0).normal(size=5000)))
    poles = fr.StateSpace().fit(data).model.poles()
    np.testing.assert_allclose(np.sort_complex(poles), np.sort_complex(np.roots(F)), atol=0.02)


def test_the_delay_lines_of_the_state_space_form():
    data = coupled(300)
    model = SECOND.replace(delay=(3, 0), feedthrough=True).fit(data).model
    form = model.state_space()
    expected = dlsim((form.a, form.b, form.c, form.d, 1), data.u - model.input_offset)[1]
    np.testing.assert_allclose(model.simulate(data.u) - model.output_offset, expected, atol=1e-9)


def test_standard_errors_match_the_scatter_of_refits():
    data = record(600)
    fit = SECOND.fit(data)
    scatter = fr.refit(fit, data, runs=80).parameters.std(axis=0)
    np.testing.assert_allclose(scatter, list(fit.standard_errors.values()), rtol=0.3)
    assert fit.model.gain()[0, 0] == pytest.approx(GAIN, rel=0.03)


def test_a_click_on_a_singular_value_offers_that_order():
    data = record()
    fit = fr.StateSpace().fit(data)
    subject = Subject("model", 0, fr.validate(fit.model, data), fit)
    (plot,) = charts_of(fit)["Singular values"](subject, ALL).plots
    assert [offer.method.order for offer in plot.offers[:3]] == [1, 2, 3]
    assert plot.offers[1].y - plot.offers[2].y > 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 10, "horizon": 5}, "horizon of at least 11"),
        ({"order": 2, "horizon": 900}, "Too few samples for a horizon"),
        ({"order": 2, "delay": 1600}, "Too few samples"),
        ({"delay": (1, 2)}, "2 values"),
    ],
)
def test_options_that_do_not_suit_the_data(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.StateSpace(**options).fit(record())


def test_responses_agree_with_python_control():
    model = fr.StateSpace(order=3, delay=(2, 0), feedthrough=True).fit(coupled(300)).model
    form = model.state_space()
    system = control.ss(form.a, form.b, form.c, form.d, 1)
    step = control.step_response(system, np.arange(30)).outputs.transpose(2, 0, 1)
    np.testing.assert_allclose(model.step_response(30), step, atol=1e-9)
    response = system(np.exp(2j * np.pi * TURNS)).transpose(2, 0, 1)
    np.testing.assert_allclose(model.frequency_response(TURNS), response, atol=1e-9)
    np.testing.assert_allclose(model.gain(), system.dcgain(), atol=1e-9)
    zeros = control.ss(model.a, model.b[:, 1], model.c[0], model.d[0, 1], 1).zeros()
    np.testing.assert_allclose(np.sort_complex(model.zeros(0, 1)), np.sort_complex(zeros))
