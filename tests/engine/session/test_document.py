import numpy as np
import pytest

import freerun as fr
from freerun.session.examples import examples
from plants import closed_loop, record


def test_the_work_flow_holds_out_data_and_carries_the_state_on():
    data = record(900)
    session = fr.Session().with_data(data).with_fit(fr.OE())
    fit, scores = session.fits[0], session.result().scores
    np.testing.assert_array_equal(fit.values, fr.OE().fit(data[:600]).values)
    assert scores.rmse[0] == fr.validate(fit.model, data[600:], after=data[:600]).rmse[0]
    assert (scores.basis, scores.on_estimation_data) == ("validation data, rows 600:900", False)


def test_changing_the_data_leaves_results_stale_but_whole():
    session = fr.Session().with_data(record()).with_fit(fr.ARX())
    changed = session.with_choices(estimation=(0, 400))
    assert changed.is_stale(1)
    assert not session.with_choices(name="renamed").is_stale(1)
    assert changed.ranking().order == []
    np.testing.assert_array_equal(changed.validation().simulated, session.validation().simulated)


def test_a_recording_is_kept_once_and_dropped_with_its_last_user():
    data = record()
    session = fr.Session().with_data(data).with_data(data, estimation=(0, 300)).with_fit(fr.ARX())
    assert (len(session.recordings), len(session.datasets)) == (1, 2)
    assert len(session.without_data(2).recordings) == 1
    assert session.without_data(2).without_data(1) == fr.Session()


def test_ranking_is_by_free_run_in_open_loop():
    session = fr.Session().with_data(record(noise=1, hold=5)).with_fit(fr.ARX()).with_fit(fr.OE())
    assert (session.ranking().measure, session.ranking().order) == ("fit_percent", [2, 1])


def test_ranking_is_by_prediction_under_feedback():
    session = fr.Session().with_data(closed_loop()).with_fit(fr.OE(nb=1, nf=1))
    session = session.with_fit(fr.BJ(nb=1, nc=0, nd=1, nf=1))
    assert session.result(1).scores.fit_percent > session.result(2).scores.fit_percent
    assert session.ranking().order == [2, 1]
    assert "feedback" in session.ranking().reason


@pytest.mark.parametrize(
    "name", [n for n, each in examples().items() if "paths" in each.definition]
)
def test_examples_give_back_the_plants_they_were_made_from(name):
    example = examples()[name]
    session = fr.Session().with_data(fr.example(name)).with_fit(example.methods[-1])
    gains = sorted(path["gain"] for path in example.definition["paths"])
    np.testing.assert_allclose(np.sort(session.fits[0].model.gain().ravel()), gains, rtol=0.05)
    assert session.result().scores.verdict == "residuals fine"
    assert "simulated" in example.recording().name


def test_the_converter_example_has_the_shape_of_a_steel_converter():
    data = fr.example("converter")
    assert (data.u.shape, data.y.shape, data.sample_time) == ((176, 15), (176, 6), None)
