"""Initial state, offsets and diagnostics."""

import numpy as np
import pytest
from scipy.signal import butter, chirp, lfilter, max_len_seq

import freerun as fr
from plants import B, F, closed_loop, names, record, step_test

FIRST_ORDER = {"nb": 1, "nf": 1}


@pytest.mark.parametrize("step_at", [1, 3, 50])
def test_one_step_gives_gain_and_idle_level(step_at):
    fit = fr.OE(**FIRST_ORDER).fit(step_test(step_at=step_at))
    assert fit.method.initial_state == "rest"
    assert fit.model.gain().item() == pytest.approx(2, rel=0.03)
    np.testing.assert_allclose(fit.model.simulate(np.ones(10)), 20, atol=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_a_start_in_mid_transient_gives_no_bias(seed):
    data = record(400, seed, noise=0.002, b=[0, 0.02], f=[1, -0.98], hold=35)
    fit = fr.OE(**FIRST_ORDER).fit(data)
    assert fit.model.gain().item() == pytest.approx(1, abs=0.01)


def test_experiments_may_rest_at_different_levels():
    low = step_test(noise=0)
    high = low.replace(u=9 - low.u, y=54 - low.y)
    for method in (fr.OE(**FIRST_ORDER), fr.ARX(na=1, nb=1)):
        fit = method.fit([low, high])
        assert fit.rest_levels == ((1,), (8,))
        assert fit.criteria.loss < 1e-18
        assert fit.model.gain().item() == pytest.approx(2)


def test_the_operating_point_can_be_fixed_or_moved():
    data = step_test(noise=0.2)
    fixed = fr.OE(**FIRST_ORDER, output_offset=18).fit(data).model
    assert (fixed.input_offset[0], fixed.output_offset[0]) == (0, 18)
    assert fixed.gain().item() == pytest.approx(2, rel=0.01)
    moved = fr.OE(**FIRST_ORDER, input_offset=10).fit(data).model
    assert moved.output_offset[0] == pytest.approx(38, abs=0.3)


def test_without_offset_the_model_is_the_textbook_one():
    u = np.ones(60)
    fit = fr.ARX(na=1, nb=1, offset=False).fit(fr.Dataset(u=u, y=lfilter([0, 0.5], [1, -0.8], u)))
    assert fit.parameters == pytest.approx({"a1": -0.8, "b1": 0.5})
    assert fit.model.simulate(np.zeros(3)).max() == pytest.approx(0)


@pytest.mark.parametrize("method", [fr.OE(**FIRST_ORDER), fr.ARX(na=1, nb=1)])
def test_an_input_that_never_moves_needs_its_earlier_level(method):
    data = step_test(step_at=0, noise=0.002)
    fit = method.fit(data)
    assert names(fit) == {"input-level-needed"}
    assert fit.model.poles().item() == pytest.approx(0.95, abs=0.002)
    assert np.isnan(fit.model.gain()).all()
    with pytest.raises(fr.FreerunError, match="input_before"):
        fit.model.simulate(np.ones(5))
    told = method.replace(input_before=1).fit(data)
    assert told.model.gain().item() == pytest.approx(2, rel=0.01)


def test_a_short_record_is_flagged():
    assert "short-record" in names(fr.OE(**FIRST_ORDER).fit(step_test(pole=0.99, noise=0.01)))
    assert not names(fr.OE(**FIRST_ORDER).fit(step_test()))


@pytest.mark.parametrize(("pole", "name"), [(1.0, "integrating"), (1.02, "unstable")])
def test_plants_that_do_not_settle(pole, name):
    u = np.random.default_rng(0).normal(size=300)
    data = fr.Dataset(u=u, y=5 + lfilter([0, 1], [1, -pole], u - 0.3))
    fit = fr.ARX(na=1, nb=1).fit(data)
    assert name in names(fit)
    assert fr.validate(fit.model, data).fit_percent[0] > 99.99


def test_lack_of_convergence_is_flagged():
    data = record(300, noise=3)
    assert "not-converged" in names(fr.BJ(nb=5, nf=5, max_iterations=1).fit(data))


def test_surplus_parameters_get_no_error_bars():
    fit = fr.ARX(na=4, nb=4).fit(record(noise=0))
    assert names(fit) == {"undetermined"}
    assert fit.standard_errors is None


def respond(u, noise=0.2):
    y = lfilter(B, F, u) + noise * np.random.default_rng(1).normal(size=len(u))
    return fr.Dataset(u=u[200:], y=y[200:])


T = np.arange(2200)
RANDOM = np.random.default_rng(0)
RICH_INPUTS = {
    "binary": np.repeat(RANDOM.choice([0.0, 1.0], 220), 10),
    "short m-sequence": np.resize(max_len_seq(7)[0], 2200) * 1.0,
    "multisine": np.sin(np.outer(T, np.arange(1, 31)) * np.pi / 125 + RANDOM.uniform(0, 7, 30)).sum(
        1
    ),
    "chirp": chirp(T, 0, 2200, 0.2),
    "low-pass noise": lfilter(*butter(4, 0.1), RANDOM.normal(size=2200)),
    "steps": np.digitize(T, [400, 900, 1500]) % 2 * 1.0,
}


@pytest.mark.parametrize("noise", [0.001, 0.2])
@pytest.mark.parametrize("name", RICH_INPUTS)
def test_good_open_loop_experiments_raise_no_alarm(name, noise):
    assert not names(fr.OE().fit(respond(RICH_INPUTS[name], noise)))


def test_a_sine_is_too_poor():
    assert "poor-input" in names(fr.ARX().fit(respond(np.sin(0.3 * T).round(3))))


def test_inputs_that_move_together():
    data = record()
    twins = fr.Dataset(u=np.hstack([data.u, 3 * data.u + 1]), y=data.y)
    assert names(fr.ARX().fit(twins)) == {"collinear-inputs"}


@pytest.mark.parametrize("seed", range(3))
def test_feedback_is_flagged(seed):
    assert "feedback" in names(fr.OE(**FIRST_ORDER).fit(closed_loop(seed)))
