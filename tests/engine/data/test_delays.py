import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr
from plants import closed_loop, record, step_test


def response(random, u, delay):
    """Of a random plant with two or three poles, scaled to unit spread."""
    pole = random.uniform(0.5, 0.95) * np.exp(1j * random.uniform(0, np.pi))
    f = np.poly([pole, pole.conjugate(), random.uniform(0, 0.8)][: random.integers(2, 4)]).real
    y = lfilter([*np.zeros(delay), 1, random.uniform(-1, 1)], f, u)
    return y / y.std()


@pytest.mark.parametrize("hold", [1, 10])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_random_plants_in_any_units(hold, noise):
    random, right = np.random.default_rng(hold), 0
    for delay in [0, 1, 2, 7, 40, 200] * 5:
        u = np.repeat(random.choice([-1.0, 1.0], 1300), hold)[:1300]
        y = response(random, u, delay) + noise * random.normal(size=1300)
        data = fr.Dataset(u=1e7 + 1e5 * u, y=3 + 1e-4 * y)[300:]
        right += fr.estimate_delays(data).item() == delay
    assert right >= (28 if noise else 30)


@pytest.mark.parametrize("delay", [1, 12, 70])
def test_one_noisy_step(delay):
    data = step_test(noise=0.02)
    late = np.append(np.full(delay - 1, 20.0), data.y[: len(data) - delay + 1])
    late += 0.02 * np.random.default_rng(delay).normal(size=len(late))
    assert fr.estimate_delays(data.replace(y=late)).item() == delay


def test_correlated_inputs_and_a_pair_with_no_effect():
    random = np.random.default_rng(0)
    u = 0.5 * random.normal(size=(2000, 2)) + random.normal(size=(2000, 1))
    first = response(random, u[:, 0], 3) + response(random, u[:, 1], 25)
    y = np.column_stack([first, response(random, u[:, 0], 9)])
    data = fr.Dataset(u=u, y=y + 0.05 * random.normal(size=y.shape))[200:]
    found = fr.find_delays(data)
    assert found.samples.tolist() == [[3, 25], [9, 25]]
    assert found.seen.tolist() == [[True, True], [True, False]]
    assert found.per_input == (3, 25)


def test_experiments_with_missing_values():
    random, runs = np.random.default_rng(0), []
    for seed in range(4):
        run = record(300, seed, b=[0] * 14 + [1, 0.5])
        u, y = run.u.copy(), run.y.copy()
        u[random.random(300) < 0.01], y[random.random(300) < 0.15] = np.nan, np.nan
        runs.append(run.replace(u=u, y=y))
    assert fr.estimate_delays(fr.Dataset.combine(runs)).item() == 14


def test_a_controller_is_not_feedthrough():
    assert fr.estimate_delays(closed_loop()).item() == 1


def test_nothing_to_see():
    noise = np.random.default_rng(0).normal(size=(500, 2))
    for u, y in (noise.T, (np.ones(500), noise[:, 0]), noise[:5].T):
        found = fr.find_delays(fr.Dataset(u=u, y=y))
        assert (found.samples.item(), found.seen.item()) == (1, False)
    assert fr.estimate_delays(fr.Dataset(y=noise)).shape == (2, 0)


@pytest.mark.parametrize("samples", [13, 20, 45])
def test_short_records(samples):
    data = record(samples, noise=0, b=[0, 0, 1], f=[1])
    assert fr.estimate_delays(data).item() in (1, 2)[samples > 15 :]


def test_mistakes():
    with pytest.raises(fr.FreerunError, match="longest delay"):
        fr.estimate_delays(record(100), longest=100)
    with pytest.raises(fr.FreerunError, match="Static"):
        fr.estimate_delays(record(100, sample_time=None))


def test_noise_does_not_pass_for_feedthrough():
    assert fr.estimate_delays(fr.example("mixer")[:1000]).tolist() == [[1, 1], [1, 1]]


def test_a_sharp_onset_under_coloured_noise_is_not_put_early():
    for seed in range(25):
        data = record(3000, seed, 0.2, b=[0] * 10 + [1], f=[1, -0.94], d=[1, 0.9, 0.6])
        assert fr.estimate_delays(data).item() == 10
