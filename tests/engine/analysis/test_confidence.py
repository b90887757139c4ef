import numpy as np
import pytest
from matplotlib.path import Path
from scipy.signal import freqz, lfilter

import freerun as fr
from freerun.analysis.charts.description import Band
from freerun.analysis.charts.poles import poles_chart
from freerun.analysis.charts.responses import bode_chart, time_response_chart
from freerun.analysis.charts.subjects import Subject
from freerun.analysis.details import tables_of
from plants import B, F, coupled, record


def test_the_regions_hold_the_truth_95_times_in_100():
    step, pole = lfilter(B, F, np.ones(20)), np.roots(F)[0]
    turns = np.array([0.01, 0.08, 0.3])
    truth, inside = freqz(B, F, turns, fs=1)[1], []
    for seed in range(200):
        fit = fr.OE().fit(record(600, seed, d=[1, -0.5]))
        region, ratio = fr.Confidence(fit), fit.model.frequency_response(turns)[:, 0, 0] / truth
        magnitude, phase = (error[:, 0, 0] for error in region.bode_errors(turns))
        margin = 1.96 * region.standard_error(lambda model: model.step_response(20))[1:, 0, 0]
        edges = region.ellipses(lambda model: model.poles())
        inside.append(
            [
                np.mean(abs(fit.model.step_response(20)[1:, 0, 0] - step[1:]) < margin),
                np.mean(abs(np.log(abs(ratio))) < 1.96 * magnitude),
                np.mean(abs(np.angle(ratio)) < 1.96 * phase),
                any(
                    Path(np.c_[e.real, e.imag]).contains_point((pole.real, pole.imag))
                    for e in edges
                ),
            ]
        )
    np.testing.assert_allclose(np.mean(inside, axis=0), 0.95, atol=0.04)


def test_a_long_model_is_probed_in_random_directions():
    fit = fr.ARX(na=0, nb=200).fit(record(3000))
    errors = fr.Confidence(fit).standard_error(lambda model: model.impulse_response(201))
    np.testing.assert_allclose(errors[1:, 0, 0], list(fit.standard_errors.values()), rtol=0.25)


@pytest.mark.parametrize("method", [fr.ARX(), fr.StateSpace(order=2)], ids=["ARX", "SS"])
def test_every_response_has_a_band(method):
    data = coupled(400)
    fit = method.fit(data)
    subjects = [Subject("model", 0, fr.validate(fit.model, data), fit)]
    for chart in (bode_chart(subjects), time_response_chart(subjects, "step")):
        for plot in chart.plots:
            (band,) = (mark for mark in plot.marks if isinstance(mark, Band))
            assert (band.high > band.low)[4:-1].all()
    assert "95 % confidence" in poles_chart(subjects).caption


def test_poles_as_time_constants_frequencies_and_damping():
    rate = 2 * np.pi * 1.5 * (-0.2 + 1j * np.sqrt(1 - 0.2**2))
    f = np.poly(np.exp(0.05 * np.array([rate, rate.conjugate(), -1 / 2.0]))).real
    model = fr.OE(nb=1, nf=3).fit(record(noise=0, b=[0, 1], f=f, sample_time=0.05)).model
    slow, pair = fr.modes(model)
    assert (slow.time_constant, pair.frequency, pair.damping) == pytest.approx((2, 1.5, 0.2))
    assert not slow.nearly_cancels
    assert not pair.nearly_cancels


def test_a_pole_next_to_a_zero_is_flagged():
    data = record(noise=0, b=np.convolve(B, [1, -0.31]), f=np.convolve(F, [1, -0.3]))
    fit = fr.OE(nb=3, nf=3).fit(data)
    assert [mode.nearly_cancels for mode in fr.modes(fit.model)] == [False, True]
    table = next(table for table in tables_of(fit) if table.title == "Poles")
    assert table.rows[1][-1] == "nearly cancels"


def test_a_mode_that_only_one_output_sees_is_not_flagged():
    u = np.random.default_rng(0).normal(size=500)
    y = np.column_stack([lfilter([0, 1], [1, -pole], u) for pole in (0.5, 0.9)])
    model = fr.StateSpace(order=2).fit(fr.Dataset(u=u, y=y)).model
    assert [mode.nearly_cancels for mode in fr.modes(model)] == [False, False]
