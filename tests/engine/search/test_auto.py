import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr
from freerun.analysis.details import tables_of
from plants import GAIN, closed_loop, coupled, record, step_test, surface


def told(fit):
    return fit.diagnostics[0].message


def test_a_linear_plant_gets_a_small_linear_model_with_its_delay():
    fit = fr.Auto().fit(record(b=[0] * 12 + [1, 0.5], d=[1, -0.8]))
    assert fit.model.gain().item() == pytest.approx(GAIN, rel=0.03)
    assert fit.model.step_response(12).max() < 0.1
    assert fit.criteria.parameters <= 7
    assert fit.label in told(fit)
    assert [row[-1] for row in tables_of(fit)[-1].rows].count("chosen") == 1


def test_pure_noise_is_called_so():
    u, e = np.random.default_rng(0).normal(size=(2, 800))
    fit = fr.Auto().fit(fr.Dataset(u=u, y=lfilter([1], [1, -0.9], e)))
    assert "The input explains nothing" in told(fit)
    assert fit.model.gain().item() == 0


def test_under_feedback_the_true_gain_is_inside_the_interval():
    fit = fr.Auto().fit(closed_loop())
    margin = 1.96 * fr.Confidence(fit).standard_error(lambda model: model.gain()).item()
    assert abs(fit.model.gain().item() - 2) < margin < 0.5
    assert "under feedback" in told(fit)


def test_a_step_test_gets_a_process_model_that_is_called_untested():
    fit = fr.Auto().fit(step_test())
    assert fit.parameters["K"] == pytest.approx(2, rel=0.01)
    assert "nothing has tested it" in told(fit)


def test_a_nonlinear_plant_gets_a_nonlinear_model():
    u, e = np.random.default_rng(0).normal(size=(2, 900))
    y = np.zeros(900)
    for t in range(1, 900):
        y[t] = 0.6 * y[t - 1] + u[t - 1] + 0.25 * u[t - 1] * y[t - 1]
    data = fr.Dataset(u=u, y=y + 0.02 * e)
    fit = fr.Auto().fit(data[:600])
    assert fr.validate(fit.model, data[600:]).fit_percent[0] > 97
    assert "the best linear model reached" in told(fit)


def test_static_rows_get_a_static_model():
    fit = fr.Auto().fit(surface().replace(sample_time=None))
    fresh = surface(seed=1, noise=0).replace(sample_time=None)
    assert fr.validate(fit.model, fresh).fit_percent[0] > 98


def test_several_outputs():
    data = coupled(900)
    assert fr.validate(fr.Auto().fit(data[:600]).model, data[600:]).fit_percent.min() > 90


def test_the_validation_range_is_never_seen():
    data = record(600)
    spoiled = data.replace(y=np.where(np.arange(600)[:, None] < 400, data.y, -data.y))
    fits = [fr.Session().with_data(d).with_fit(fr.Auto()).result().fit for d in (data, spoiled)]
    assert fits[0] == fits[1]


def test_leaders_are_passed_on_before_a_cancel():
    found = []
    progress = fr.Progress(receiver=lambda fit: (found.append(fit), progress.cancel()))
    with pytest.raises(fr.Cancelled):
        fr.Auto().fit(record(), progress)
    assert fr.validate(found[0].model, record(seed=1, noise=0)).fit_percent[0] > 95
