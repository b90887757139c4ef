import numpy as np
import pytest

import freerun as fr
from freerun.analysis.charts.description import Band, Bars, Line, Points, Region
from freerun.analysis.charts.errors import errors_chart
from freerun.analysis.charts.poles import poles_chart
from freerun.analysis.charts.residuals import residuals_chart
from freerun.analysis.charts.responses import bode_chart, time_response_chart
from freerun.analysis.charts.scatter import gains_chart, parameters_chart, pole_scatter_chart
from freerun.analysis.charts.signals import free_run_chart, signals_chart
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.scoring.split import split

NOISE, DELAY = 0.1, 40
PLANT = fr.PolynomialModel.siso(b=[0] * DELAY + [1, -0.5], f=[1, -0.8], sample_time=0.1)


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    u = random.normal(size=3000)
    y = PLANT.simulate(u)[:, 0] + NOISE * random.normal(size=len(u))
    return fr.Dataset(u=u, y=y, sample_time=0.1)


@pytest.fixture(scope="module")
def truth(data):
    return Subject("truth", 0, fr.validate(PLANT, data))


def marks(plot, kind):
    return [mark for mark in plot.marks if isinstance(mark, kind)]


def test_signals_show_the_ranges_in_time(data):
    chart = signals_chart(data, split(data, (0, 1000)))
    assert [(p.x.label, p.y.label) for p in chart.plots] == [("Time (s)", "y"), ("Time (s)", "u")]
    regions = [(r.colour, r.start, r.stop) for r in marks(chart.rows[0][0], Region)]
    assert regions == [("estimation", 0, 100), ("validation", 100, 300)]


def test_free_run_keeps_experiments_apart_and_marks_each_warm_up(data):
    check = fr.validate(PLANT, [data[:1000], data[2000:]])
    chart = free_run_chart([Subject("truth", 0, check)], "test data", horizon=5)
    for plot, start, rows in zip(chart.rows[0], (0, 200), check.data.rows, strict=True):
        (warm_up,) = marks(plot, Region)
        assert (warm_up.start, warm_up.stop) == pytest.approx((start, start + 5))
        assert np.array_equal(marks(plot, Line)[1].y, check.simulated[rows, 0])
    labels = [mark.label for mark in chart.legend]
    assert labels == ["measured", "truth", "5-step prediction", "not scored"]
    assert "test data" in chart.caption


def test_the_true_models_residuals_stay_in_their_bounds(truth):
    for plot in residuals_chart([truth], "test data").plots:
        (bounds,), (line,) = marks(plot, Band), marks(plot, Line)
        assert np.mean(np.abs(line.y) < bounds.high[0]) > 0.95


def test_normal_errors_lie_on_the_line_whatever_a_diverging_model_does(data, truth):
    wild = Subject("wild", 1, fr.validate(PLANT.replace(f=np.array([[[1, -1.5]]])), data))
    histogram, quantiles = errors_chart([truth, wild], "test data").plots
    bars, points = marks(histogram, Bars)[0], marks(quantiles, Points)[0]
    assert bars.heights.sum() == pytest.approx(100, abs=0.2)
    assert bars.edges[-1] < 5 * NOISE
    assert np.polyfit(points.x, points.y, 1)[0] == pytest.approx(NOISE, rel=0.1)


def test_the_step_response_runs_until_it_settles(truth):
    (line,) = time_response_chart([truth], "step").rows[0][0].marks
    assert line.x[np.flatnonzero(line.y)[0]] == pytest.approx(0.1 * DELAY)
    assert line.y[-1] == pytest.approx(2.5, rel=0.005)
    assert len(line.y) < 3 * DELAY


def test_the_bode_phase_follows_a_long_delay(truth):
    magnitude, phase = (plot.marks[0] for plot in bode_chart([truth]).plots)
    assert magnitude.x[-1] == pytest.approx(5)
    assert magnitude.y[[0, -1]] == pytest.approx(20 * np.log10([2.5, 1.5 / 1.8]), abs=0.01)
    assert phase.y[-1] == pytest.approx(-180 * DELAY)


def test_poles_and_zeros(truth):
    poles, zeros = marks(poles_chart([truth]).rows[0][0], Points)
    assert (poles.symbol, zeros.symbol) == ("cross", "ring")
    assert [*poles.x, *zeros.x] == pytest.approx([0.8, 0.5])


def test_scatter_charts_of_several_channels():
    session = fr.Session().with_data(fr.example("mixer")).with_fit(fr.ARX(na=1, nb=1))
    result = session.with_refits(runs=5).result()
    subject, refits = Subject("ARX", 0, session.validation()), result.refits
    chart = parameters_chart(subject, result.fit.parameters, refits.parameters)
    assert tuple(plot.x.label for plot in chart.plots) == result.fit.names
    (plot,) = gains_chart([(subject, refits.gains)], Channels(output=1, input=0)).plots
    assert (plot.title, plot.x.label) == ("hot valve → temperature", "Steady-state gain (°C/%)")
    assert plot.marks[-1].value == result.fit.model.gain()[1, 0]
    cloud = marks(pole_scatter_chart([(subject, refits.poles)]).rows[0][0], Points)[0]
    assert len(cloud.x) == 5 * 2


def test_a_model_with_no_input_has_poles_but_no_response(data):
    series = fr.Dataset(y=data.y)
    subjects = [Subject("AR", 0, fr.validate(fr.ARX().fit(series).model, series))]
    assert len(marks(poles_chart(subjects).rows[0][0], Points)[0].x) == 2
    with pytest.raises(fr.FreerunError, match="no input"):
        bode_chart(subjects)
