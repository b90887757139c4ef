"""Records that mislead the choice of the start, the order or the delay."""

import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr
from freerun.numerics.colour import autoregression
from plants import closed_loop, names

SMOOTH = {"b": [0, 0.1, 0.08], "f": [1, -1.5, 0.68]}  # of gain 1


def switching(samples, seed, hold, b, f, noise=0.02):
    """A binary input, cut from a longer run at the start of a hold."""
    random = np.random.default_rng(seed)
    u = np.repeat(random.choice([-1.0, 1.0], (samples + 600) // hold), hold)
    y = lfilter(b, f, u) + noise * random.normal(size=len(u))
    return fr.Dataset(u=u[600:], y=y[600:])


@pytest.mark.parametrize(("samples", "count"), [(10, 80), (40, 24)])
def test_many_short_experiments_give_the_true_order(samples, count):
    fit = fr.StateSpace().fit([switching(samples, seed, 5, **SMOOTH) for seed in range(count)])
    assert fit.method.order == 2
    assert fit.model.gain().item() == pytest.approx(1, abs=0.02)


def test_short_pieces_of_white_noise_have_no_colour():
    pieces = np.random.default_rng(0).normal(size=(30, 18))
    assert len(autoregression(list(pieces - pieces.mean(axis=1, keepdims=True)))[0]) < 6


def test_experiments_that_open_steady_by_chance_are_not_taken_to_rest():
    slow = {"b": [0, 0.01], "f": [1, -1.85, 0.86]}
    runs = [switching(30, seed, 5, **slow, noise=0.15) for seed in range(30)]
    fit = fr.OE(nb=1, nf=2).fit(runs)
    assert fit.method.initial_state == "estimate"
    assert fit.model.gain().item() == pytest.approx(1, abs=0.1)


def test_inputs_still_on_their_way_through_a_dead_time_refute_a_start_at_rest():
    data = switching(1000, 3, 5, b=[0] * 100 + SMOOTH["b"], f=SMOOTH["f"])
    data = data.replace(y=np.vstack([np.tile(data.y[10], (10, 1)), data.y[10:]]))
    fit = fr.Process().fit(data)
    assert fit.method.initial_state == "estimate"
    assert fit.model.gain().item() == pytest.approx(1, abs=0.01)


def test_an_oversampled_plant_gets_its_states_and_not_a_delay():
    fit = fr.StateSpace().fit(switching(6000, 0, 200, [0, 1e-6], np.poly([0.99] * 3), noise=0.01))
    assert fit.method.order == 3
    assert fit.model.delays[0] < 10


def test_the_search_leaves_a_start_with_no_dead_time_under_feedback():
    fit = fr.Process(pairs="P1D").fit(closed_loop(59, 2000))
    assert fit.parameters["T1"] == pytest.approx(-1 / np.log(0.9), rel=0.3)


@pytest.mark.parametrize("hold", [10, 700])
def test_a_controller_s_reply_is_not_feedthrough(hold):
    """With one step of the set point, and with so many that the feedback is faint."""
    random = np.random.default_rng(0)
    wanted = np.repeat(random.permutation(np.tile([-1.0, 1.0], 700 // hold)), hold)
    noise = random.uniform(-0.04, 0.04, 1400)
    u = lfilter([3, -2.7], [1, -0.6], wanted - noise)  # 3 (wanted - y)
    data = fr.Dataset(u=u[100:], y=(wanted - u / 3)[100:])
    assert fr.estimate_delays(data).item() == 1
    assert fr.StateSpace().fit(data).model.gain().item() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("method", [fr.StateSpace(), fr.StateSpace(order=2), fr.Process()])
@pytest.mark.parametrize("rates", [[0.2], [0.1, 0.45, 1.0]])
def test_one_sine_is_too_poor_and_three_are_not(method, rates):
    u = np.sin(np.outer(np.arange(600), rates)).sum(axis=1)
    y = lfilter(SMOOTH["b"], SMOOTH["f"], u) + 0.01 * np.random.default_rng(0).normal(size=600)
    assert ("poor-input" in names(method.fit(fr.Dataset(u=u, y=y)))) == (len(rates) == 1)
