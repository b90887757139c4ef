import numpy as np
import pytest
from scipy import signal
from scipy.signal import freqz, lfilter

import freerun as fr
from freerun.analysis.charts.estimates import frequency_chart
from freerun.analysis.charts.spectra import distortion_chart, spectra_chart
from freerun.analysis.charts.subjects import Subject
from plants import B, F, closed_loop, names, record, step_test

RESONANT = {"b": [0, 0.1], "f": [1, -1.99 * np.cos(0.5), 0.995**2], "samples": 8000}


def truth(found, b=B, f=F, **_):
    return freqz(b, f, found.frequencies, fs=1)[1]


def multisine(period, lines, periods):
    spectrum = np.zeros(period // 2 + 1, complex)
    spectrum[lines] = np.exp(2j * np.pi * np.random.default_rng(0).random(len(lines)))
    wave = np.fft.irfft(spectrum)
    return np.tile(wave / wave.std(), periods)


def distorted(square, periods, noise=0.02):
    """An odd multisine from rest, through a plant and then a parabola."""
    u = multisine(1024, np.arange(1, 300, 2), periods)
    x = lfilter(B, F, u) / lfilter(B, F, u).std()
    y = x + square * x**2 + noise * np.random.default_rng(1).normal(size=len(u))
    return fr.Dataset(u=u, y=y), 100 * (square * x**2).std() / y.std()


def subject(method, data):
    return Subject("model", 0, fr.validate(method.fit(data).model, data))


@pytest.mark.parametrize("plant", [{"d": [1, -0.9]}, {"b": [0] * 100 + B}, RESONANT])
def test_frequency_bands_cover_the_truth(plant):
    covered = []
    for seed in range(5):
        found = fr.estimate_frequency_response(record(seed=seed, **plant))
        error, margin = found.response[:, 0, 0] - truth(found, **plant), found.margin[:, 0, 0]
        covered += [*(abs(error.real) < margin), *(abs(error.imag) < margin)]
    assert 0.89 < np.mean(covered) < 0.985


def test_correlated_inputs_in_experiments_with_a_gap():
    random, runs, other = np.random.default_rng(0), [], ([0, 0, 0, 2], [1, -0.5])
    for samples in (1500, 900):
        u = random.normal(size=(samples, 2)) + random.normal(size=(samples, 1))
        first = lfilter(B, F, u[:, 0]) + lfilter(*other, u[:, 1])
        y = np.column_stack([first, u[:, 1]]) + 0.01 * random.normal(size=(samples, 2))
        y[500:510, 0] = np.nan
        runs.append(fr.Dataset(u=1e4 + 1e3 * u, y=y)[100:])
    found = fr.estimate_frequency_response(runs)
    zero = np.zeros(len(found.frequencies))
    wanted = np.array([[truth(found), truth(found, *other)], [zero, zero + 1]]).transpose(2, 0, 1)
    np.testing.assert_allclose(1e3 * found.response, wanted, atol=0.02, rtol=0.02)
    pulses = fr.estimate_impulse_response(runs).impulse[:30, 0]
    wanted = [lfilter(*plant, np.eye(30)[0]) for plant in ((B, F), other)]
    np.testing.assert_allclose(1e3 * pulses.T, wanted, atol=0.01)


def test_spectra_and_coherence_agree_with_scipy():
    data = record(40_000, noise=1, d=[1, -0.5], sample_time=0.1)
    (u,), (y,), found = data.u.T, data.y.T, fr.estimate_spectra(data, smoothing=3)
    response, options = found.response, {"fs": 10, "nperseg": 256}

    def compared(x, ours, theirs):
        middle = (x > 0.2) & (x < 4.8)
        return ours[middle, 0], np.interp(x[middle], *theirs)

    noise = signal.welch(y - lfilter(B, F, u), **options)
    for x, ours, theirs in [
        (found.frequencies, found.inputs, signal.welch(u, **options)),
        (found.frequencies, found.outputs, signal.welch(y, **options)),
        (response.frequencies, response.disturbance, noise),
    ]:
        ratio = np.divide(*compared(x, ours, theirs))
        assert (abs(ratio.mean() - 1) < 0.04, ratio.std() < 0.12) == (True, True)
    both = compared(response.frequencies, response.coherence, signal.coherence(u, y, **options))
    assert np.abs(np.subtract(*both)).mean() < 0.04


def test_models_are_drawn_on_the_scale_of_the_data():
    data = record(4000, d=[1, -0.9], b=[0] * 6 + B, sample_time=0.1)
    model = [subject(fr.BJ(nc=0, nd=1, nk=7), data)]
    plots = [*frequency_chart(fr.estimate_frequency_response(data), model).plots]
    for plot, tolerance in zip(plots[:2], (0.5, 3), strict=True):
        assert np.nanmedian(abs(plot.marks[1].y - plot.marks[2].y)) < tolerance
    _, rest, noise = next(spectra_chart(fr.estimate_spectra(data), model).plots).marks
    assert abs(np.median(np.interp(noise.x, rest.x, rest.y) - noise.y)) < 0.5


@pytest.mark.parametrize("plant", [{"d": [1, -0.9]}, {"hold": 5}, {"b": [0] * 100 + B}])
def test_impulse_bands_cover_the_truth(plant):
    covered = []
    for seed in range(8):
        found = fr.estimate_impulse_response(record(seed=seed, **plant))
        true = lfilter(plant.get("b", B), F, np.eye(len(found.time))[0])
        error = abs(found.impulse[:, 0, 0] - true)
        assert error.max() < 0.3
        covered += [*(error < found.impulse_margin[:, 0, 0])[abs(true) > 0.02]]
    assert 0.88 < np.mean(covered) < 0.995


def test_one_noisy_step_gives_the_gain():
    found = fr.estimate_impulse_response(step_test())
    assert abs(found.step[-1].item() - 2) < found.step_margin[-1].item() < 0.05


def test_feedback_is_named():
    for estimate in (fr.estimate_frequency_response, fr.estimate_impulse_response):
        assert names(estimate(closed_loop())) == {"feedback"}
        assert not names(estimate(record()))


def test_periods_are_found_only_where_there_are_some():
    wave, noise = multisine(500, np.arange(1, 20), 4)[:1730], record(1730).u
    assert fr.find_period(fr.Dataset(u=wave[:, None] + 0.02 * noise, y=noise)) == 500
    both = np.column_stack([multisine(200, [3, 7], 6), multisine(300, [1, 2], 4)])
    assert fr.find_period(fr.Dataset(u=both, y=noise[:1200])) == 600
    for data in (record(), record(hold=200), step_test(), fr.Dataset(y=wave)):
        assert fr.find_period(data) is None


@pytest.mark.parametrize(("square", "periods"), [(0, 2), (0, 6), (0.02, 2), (0.1, 6)])
def test_noise_and_distortion_are_told_apart(square, periods):
    data, percent = distorted(square, periods)
    found = fr.estimate_distortion(data)
    assert found.period == 1024
    assert found.noise_percent.item() == pytest.approx(2, rel=0.1)
    assert found.distortion_percent.item() == pytest.approx(percent, rel=0.15)
    # A square is even, so it leaves the odd lines of an odd multisine clean.
    level, x = found.unexplained, np.linspace(0.01, 0.1, 20)
    over_noise = {name: np.median(level[name].at(x) / found.noise.at(x)) for name in level}
    assert over_noise["excited"] < 2
    assert (over_noise["even"] > 2) == bool(square)


@pytest.mark.parametrize("square", [0, 0.1])
def test_harmonics_of_one_sine_count_and_those_of_a_square_wave_do_not(square):
    sine = np.sin((np.arange(600) + 0.5) * 2 * np.pi / 100)
    noise = 0.01 * np.random.default_rng(0).normal(size=600)
    harmonic = lfilter(B, F, square * sine**2)
    y = lfilter(B, F, sine) + harmonic + noise
    found = fr.estimate_distortion(fr.Dataset(u=sine, y=y)).distortion_percent.item()
    assert found == pytest.approx(100 * harmonic[100:].std() / y[100:].std(), rel=0.02)
    linear = fr.Dataset(u=np.sign(sine), y=lfilter(B, F, np.sign(sine)) + noise)
    assert fr.estimate_distortion(linear).distortion_percent.item() < 0.2


def test_a_right_model_reaches_the_noise_of_a_periodic_record():
    data = distorted(0, 4)[0]
    marks = next(
        distortion_chart(fr.estimate_distortion(data), [subject(fr.OE(), data)]).plots
    ).marks
    assert abs(np.median(marks[-1].y) - np.median(marks[1].y)) < 2
    found = fr.estimate_frequency_response(data[:3500])
    assert found.frequencies.max() < 300 / 1024
    assert np.median(abs(found.response[:, 0, 0] / truth(found))) == pytest.approx(
        1 / lfilter(B, F, data.u[:, 0]).std(), rel=0.02
    )


def test_the_disturbance_of_a_periodic_record_is_that_of_all_its_lines():
    data = distorted(0, 8)[0]
    (u,), (y,) = data.u.T, data.y.T
    rest = 0.1 * (u**3 - u * np.mean(u**4))  # what no linear model explains
    found = fr.estimate_frequency_response(data.replace(y=y + rest))
    x, density = signal.welch(rest)
    ratio = found.disturbance[:, 0] / np.interp(found.frequencies, x, density + 2 * 0.02**2)
    assert np.median(ratio) == pytest.approx(1, abs=0.35)


def test_measured_multisines(shared):
    recording = fr.read(shared / "data/wh_process_noise/WH_EstimationExample.csv")
    found = fr.estimate_distortion(data := recording.dataset(["u 1"], ["y 1"]))
    between_periods = np.std(data.y[4096:] - data.y[:4096]) / np.sqrt(2) / data.y.std()
    assert (found.period, found.periods) == (4096, 2)
    assert found.noise_percent.item() == pytest.approx(100 * between_periods, rel=0.1)


def test_mistakes():
    periodic, idle = distorted(0, 3)[0], record().replace(u=np.ones(1500))
    for work, message in [
        (lambda: fr.estimate_frequency_response(record(20)), "at least 32"),
        (lambda: fr.estimate_frequency_response(record(), smoothing=0), "smoothing"),
        (lambda: fr.estimate_frequency_response(idle), "input that moves"),
        (lambda: fr.estimate_impulse_response(record(12)), "Too few"),
        (lambda: fr.estimate_spectra(record(sample_time=None)), "static"),
        (lambda: fr.estimate_distortion(record()), "do not repeat"),
        (lambda: fr.estimate_distortion(periodic, period=1000), "every 1000"),
        (lambda: fr.estimate_distortion(periodic, period=10**6), "must be from"),
    ]:
        with pytest.raises(fr.FreerunError, match=message):
            work()
    assert names(fr.estimate_spectra(idle)) == {"no-disturbance"}
