from functools import cache

import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of, tables_of
from freerun.methods.block_oriented.candidate import Block, Candidate, Curve
from freerun.methods.block_oriented.likelihood import Likelihood
from freerun.methods.block_oriented.record import Record, Scaling
from freerun.session.study_files import read_study
from plants import coupled, names

FIRST, SECOND, NONE = ([0, 0.6], [1, -0.7]), ([0.2, 0.1], [1, -1.3, 0.6]), ([1], [1])
WH = fr.WienerHammerstein


def limit(x):
    return np.clip(x, -0.8, 0.5)


def rig(seed=0, samples=1200, first=FIRST, f=limit, second=SECOND, w=0.0, e=0.01):
    u, inner, outer = np.random.default_rng(seed).normal(size=(3, samples + 100))
    inner = w * 0.8 * lfilter([1], [1, -0.6], inner)
    y = lfilter(*second, f(lfilter(*first, u) + inner)) + e * outer
    return fr.Dataset(u=u[100:], y=y[100:])


def error(model, **system):
    fresh = rig(99, e=0, **system)
    return np.std((model.simulate(fresh.u) - fresh.y)[100:]) / fresh.y.std()


@cache
def plain_fit():
    return WH().fit(rig())


@cache
def noisy_fit():
    return WH().fit(rig(w=0.6))


def test_it_finds_the_orders_the_split_and_the_corners():
    fit = plain_fit()
    assert (fit.label, fit.method.delay, fit.method.process_noise) == ("WH 1/2", 1, False)
    # With unit gains in both blocks, x is half the true one, and f is scaled by G2's gain of 1.
    truth = {"f_in1": -0.7, "f_out1": -1.3, "f_out2": 0.6, "knot1": -0.4, "knot2": 0.25, "c1": -0.8}
    for name, value in truth.items():
        assert abs(fit.parameters[name] - value) < 4 * fit.standard_errors[name] < 0.03
    assert not fit.diagnostics


@pytest.mark.parametrize(
    ("system", "label"),
    [
        ({"first": NONE, "f": np.tanh}, "Hammerstein 2"),
        ({"second": NONE, "f": np.abs}, "Wiener 1"),
        ({"second": ([1, -1], [1, -0.5]), "f": lambda x: x + x**2}, "WH 1/1"),
    ],
)
def test_special_cases(system, label):
    fit = WH().fit(rig(**system))
    assert fit.label == label
    assert error(fit.model, **system) < 0.01


def test_units_do_not_matter():
    data = rig()
    model = WH().fit(data.replace(u=5e4 - 1e3 * data.u, y=273 + 1e-3 * data.y)).model
    levels = np.linspace(-0.8, 0.8, 9)
    found = (model.steady_state(5e4 - 1e3 * levels) - 273) * 1e3
    np.testing.assert_allclose(found, plain_fit().model.steady_state(levels), atol=1e-3)


def test_a_staircase_from_rest_gives_the_steady_state_curve():
    u = np.repeat([0, 1, 2, 3, 4, 2, 0.5, 3.5], 60)
    y = 20 + lfilter([0, 0.1], [1, -0.9], u**2) + 0.02 * np.random.default_rng(0).normal(size=480)
    fit = WH(order_in=0).fit(fr.Dataset(u=u, y=y))
    assert fit.rest_levels == ((0.0,),)
    np.testing.assert_allclose(fit.model.steady_state([0, 2.5])[:, 0], [20, 26.25], atol=0.02)


def test_two_input_levels_give_a_straight_line_and_say_why():
    u, e = np.random.default_rng(0).normal(size=(2, 500))
    fit = WH(order_in=0).fit(fr.Dataset(u=u > 0, y=lfilter(*SECOND, u > 0) + 0.01 * e))
    assert len(fit.model.c) == 2
    assert "two levels" in fit.diagnostics[0].message


def test_process_noise_is_noticed_and_its_bias_removed():
    fit = noisy_fit()
    assert (fit.label, fit.method.noise_order, names(fit)) == ("WH 1/2 ML", 1, {"process-noise"})
    for name, value in {"sd_w": 0.3, "sd_e": 0.01, "d1": -0.6, "f_in1": -0.7}.items():
        assert abs(fit.parameters[name] - value) < 4 * fit.standard_errors[name] < abs(value)
    check = fr.validate(fit.model, rig(5, w=0.6))
    assert check.prediction_percent(1) > check.fit_percent + 20
    blurred = WH(process_noise=False).fit(rig(w=0.6))
    assert error(fit.model) < 0.08 < 0.15 < error(blurred.model)
    assert names(blurred) == {"process-noise-ignored"}


@pytest.mark.parametrize("kind", ["heavy tails", "proportional"])
def test_odd_sensor_noise_is_not_taken_for_process_noise(kind):
    data, random = rig(samples=600, e=0), np.random.default_rng(1)
    size = data.y.shape
    noise = (
        random.standard_t(3, size) if kind == "heavy tails" else data.y * random.normal(size=size)
    )
    assert (
        not WH(order_in=1, order_out=2)
        .fit(data.replace(y=data.y + 0.05 * noise))
        .method.process_noise
    )


@pytest.mark.parametrize("shape", ["spline", "piecewise-linear"])
def test_the_scores_are_the_likelihoods_derivatives(shape):
    data = rig(samples=200, w=0.6)
    record = Record.of(data, Scaling.of(data), 1, 3.0)
    likelihood = Likelihood(record, fr.Progress(), np.ones(1), 1e-3)
    curve = Curve(shape, np.array([-4, -1, 0.7, 4.0]), np.array([-1.5, -1.4, 1.2, 1.4]))
    blocks = [Block(np.array(b), np.array(f, float)) for b, f in (FIRST, SECOND)]
    start = Candidate(blocks[0], curve, blocks[1], 0.1, np.array([-0.5, -2, -0.5, 0.2]))
    moves = likelihood.freedom(start)
    factors = likelihood.linearise(start, moves)
    steps = 1e-5 * (moves @ factors.directions).T
    losses = [
        [likelihood.loss(start.at(start.vector + s * step)) for s in (1, -1)] for step in steps
    ]
    slopes = np.diff(losses)[:, 0] / 4e-5
    np.testing.assert_allclose(slopes, factors.projections * factors.singular, rtol=2e-3, atol=1e-4)


def test_a_known_block_keeps_its_gain():
    fit = WH(b_in=FIRST[0], f_in=FIRST[1]).fit(rig())
    np.testing.assert_allclose(fit.model.b_in, FIRST[0])
    np.testing.assert_allclose(fit.model.knots[1:3], [-0.8, 0.5], atol=0.01)
    assert "f_in1" not in fit.names


def test_every_chart_and_table_can_be_made_and_a_split_can_be_picked():
    for fit, data in ((noisy_fit(), rig(w=0.6)), (plain_fit(), rig())):
        subject = Subject(fit.label, 0, fr.validate(fit.model, data), fit, data)
        charts = {title: make(subject, ALL) for title, make in charts_of(fit).items()}
        assert len(charts["Linear, PEM and ML"].rows[0]) == 2 + fit.method.process_noise
        assert {"Block diagram", "Nonlinearity", "Block responses"} < charts.keys()
        assert "Splits" in [table.title for table in tables_of(fit)]
    *_, ranking = charts["Splits"].plots
    best, worst = (ranking.offers[rank].method.fit(data) for rank in (0, -1))
    assert error(best.model) < 0.01 < error(worst.model)


def test_refits_draw_process_noise():
    data = rig(samples=400, w=0.6, second=NONE)
    options = {"b_in": FIRST[0], "f_in": FIRST[1], "order_out": 0, "delay": 1, "noise_order": 1}
    fit = WH(**options, process_noise=True, nonlinearity="piecewise-linear", knots=4).fit(data)
    refits = fr.refit(fit, data, runs=4)
    levels = refits.parameters[:, fit.names.index("sd_w")]
    assert not refits.failures
    assert 0.2 < levels.std() / fit.standard_errors["sd_w"] < 3


def test_the_ready_made_study_shows_the_bias_of_least_squares():
    study = read_study("wiener-hammerstein")
    linear, _, likely = study.run_once(1, fr.Progress())
    assert "estimate of pole 2" in linear
    assert abs(likely["error of c1"]) < 0.35
    assert likely["right split (% of runs)"] == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"degree": 3, "knots": 5}, "no knots"),
        ({"process_noise": False, "noise_order": 1}, "only with process noise"),
        ({"f_in": (1, -2)}, "unit circle"),
        ({"f_out": (1, -0.5), "order_out": 1}, "whole block"),
        ({"split": 900}, "only .* split"),
    ],
)
def test_bad_options_get_a_message(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        WH(**options).fit(rig(samples=300))


def test_several_channels_are_refused():
    with pytest.raises(fr.FreerunError, match="one input and one output"):
        WH().fit(coupled(200))
