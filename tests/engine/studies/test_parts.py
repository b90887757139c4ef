import numpy as np
import pytest
from scipy import signal

import freerun as fr
from freerun.studies import statistics
from freerun.studies.experiment import Experiment
from freerun.studies.noise import Noise
from freerun.studies.truths import Continuous, Discrete


def record(truth, **design):
    return Experiment(**design).draw(truth, np.random.default_rng(0)).data


def test_a_prbs_has_the_autocorrelation_of_a_maximum_length_sequence():
    u = fr.Signal.of({"kind": "prbs", "bits": 7, "amplitude": 2, "centre": 5}).generate(127)[:, 0]
    assert set(u) == {3, 7}
    assert [(u - 5) @ np.roll(u - 5, k) / 4 for k in range(127)] == [127] + [-1] * 126


def test_a_multisine_is_flat_in_its_band_and_keeps_to_its_peak():
    options = {"low": 2, "high": 10, "period": 200, "odd": True, "amplitude": 3}
    u = fr.Signal.of({"kind": "multisine", **options}).generate(400, 0.01)[:, 0]
    sizes = np.abs(np.fft.rfft(u[200:]))
    assert np.flatnonzero(sizes > 1e-9).tolist() == list(range(5, 20, 2))
    np.testing.assert_allclose(sizes[5:20:2], sizes[5])
    assert np.abs(u).max() == pytest.approx(3)


def test_a_chirp_matches_scipy():
    u = fr.Signal.of({"kind": "chirp", "low": 1, "high": 5}).generate(4000, 0.001)[:, 0]
    np.testing.assert_allclose(u, signal.chirp(np.arange(4000) / 1000, 1, 4, 5, phi=-90), atol=0.02)


@pytest.mark.parametrize("kind", ["prbs", "step", "multisine", "chirp", "noise"])
def test_several_channels_can_be_told_apart_and_are_saved(kind, tmp_path):
    chosen, path = fr.Signal.of(kind), tmp_path / "signal.csv"
    u = chosen.generate(300, 0.5, channels=3)
    assert np.linalg.cond(u) < 10
    chosen.save(path, 300, 0.5, channels=3)
    saved = fr.read(path).dataset(inputs=["u1", "u2"], outputs=["u3"])
    assert saved.sample_time == 0.5
    np.testing.assert_allclose(np.hstack([saved.u, saved.y]), u, atol=1e-11)
    with pytest.raises(fr.FreerunError, match="exists"):
        chosen.save(path, 10)


@pytest.mark.parametrize("distribution", ["normal", "uniform", "laplace"])
def test_noise_is_stationary_from_its_first_sample(distribution):
    noise = Noise(level=2, c=(1, 0.5), d=(1, -0.9), distribution=distribution)
    first = noise.draw(2, 1.0, 3000, np.random.default_rng(0))[0]
    assert first.var() == pytest.approx(4 * (1 + 0.25 + 0.9) / (1 - 0.81), rel=0.1)


def test_noise_varies_in_time_and_stays_off_the_true_input():
    truth, noise = Discrete(a=1, b=2), {"envelope": "1 + 9 * (t >= 2000)"}
    data = record(truth, samples=4000, noise=noise, input_noise={"level": 0.01})
    np.testing.assert_allclose((data.y - 2 * data.u).reshape(2, -1).std(axis=1), [1, 10], rtol=0.06)
    data = record(truth, noise={"level": 0}, input_noise={"level": 0.3})
    assert set(data.y[:, 0]) == {-2, 2}
    assert (data.u - data.y / 2).std() == pytest.approx(0.3, rel=0.1)


def test_a_plant_that_changes_carries_its_past_on():
    truth = Discrete(a=(1, -0.8), b=(0, 1), a_after=(1, -0.5), b_after=(0, 2), first_outputs=7)
    data, y = record(truth, samples=20, noise={"level": 0}), [7]
    for t in range(1, 20):
        y.append((0.8 if t < 10 else 0.5) * y[-1] + (1 if t < 10 else 2) * data.u[t - 1, 0])
    np.testing.assert_allclose(data.y[:, 0], y)


@pytest.mark.parametrize("enters", ["output", "equation"])
def test_a_loop_around_an_unstable_plant_obeys_plant_and_controller(enters):
    truth, feedback = Discrete(a=(1, -1.2), b=(0, 1)), {"gain": 0.7, "integral_time": 8}
    data = record(truth, samples=3000, noise={"level": 0.1}, noise_enters=enters, feedback=feedback)
    u, y = data.u[:, 0], data.y[:, 0]
    error = data.extras["reference"] - y
    np.testing.assert_allclose(u, 0.7 * (error + error.cumsum() / 8), atol=1e-9)
    expected = 0.1 * (np.hypot(1, 1.2) if enters == "output" else 1)
    assert (y[1:] - 1.2 * y[:-1] - u[:-1]).std() == pytest.approx(expected, rel=0.05)


def test_a_continuous_truth_gives_its_step_response():
    truth = Continuous(numerator=3, denominator=(5, 1), dead_time=1.25, sample_time=0.5)
    data = record(truth, samples=50, input={"kind": "step", "at": 0}, noise={"level": 0})
    expected = 3 * (1 - np.exp(-np.maximum(data.time - 1.25, 0) / 5))
    np.testing.assert_allclose(data.y[:, 0], expected, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["mean", "median", "spread", "root_mean_square", "ratio_of_means", "median_ratio"]
)
def test_monte_carlo_errors_match_the_scatter_of_repeats(name):
    random, paired = np.random.default_rng(1), "ratio" in name
    shared = random.exponential(size=(400, 200))
    samples = [shared + random.random(shared.shape) for _ in range(1 + paired)]
    found = [getattr(statistics, name)(*runs) for runs in zip(*samples, strict=True)]
    scatter = np.std([each.value for each in found])
    assert np.mean([each.error for each in found]) == pytest.approx(scatter, rel=0.15)


def test_a_statistic_shows_the_digits_that_its_error_leaves():
    pairs = [(0.37912, 0.0046), (-1234.5, 56), (7.7e-5, 6e-6), (np.inf, np.nan), (np.nan, np.nan)]
    texts = ["0.3791 ± 0.0046", "−1234 ± 56", "(7.70 ± 0.60)e−5", "diverges", "–"]
    assert [str(statistics.Statistic(*pair)) for pair in pairs] == texts
    assert statistics.share(np.full(20, 100.0)).error > 0
