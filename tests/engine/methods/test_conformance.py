"""What every registered method must do, with its default options."""

import numpy as np
import pytest

import freerun as fr
from freerun.registry import METHODS
from plants import record

pytestmark = pytest.mark.parametrize("method", [cls() for cls in METHODS.values()], ids=METHODS)
DATA, FRESH = record(900, noise=0.05, hold=3), record(400, seed=1, noise=0, hold=3)


def free_run(fit, data=FRESH):
    return fr.validate(fit.model, data).simulated


def test_identifies_a_known_plant(method):
    assert fr.validate(method.fit(DATA).model, FRESH).fit_percent[0] > 95


def test_units_and_offsets_do_not_matter(method):
    def converted(data):
        return data.replace(u=1e5 * data.u + 101_325, y=1e-4 * data.y + 273.15)

    other = free_run(method.fit(converted(DATA)), converted(FRESH))
    np.testing.assert_allclose((other - 273.15) * 1e4, free_run(method.fit(DATA)), atol=1e-3)


def test_integer_and_read_only_input(method):
    u, y = (np.round(1000 * signal).astype(np.int32) for signal in (DATA.u, DATA.y))
    u.flags.writeable = y.flags.writeable = False
    assert method.fit(fr.Dataset(u=u, y=y)) == method.fit(fr.Dataset(u=u * 1.0, y=y * 1.0))


def test_experiments_are_not_joined(method):
    runs = [record(150, seed, noise=0.001, hold=3) for seed in range(2, 8)]
    forwards, backwards = free_run(method.fit(runs)), free_run(method.fit(runs[::-1]))
    np.testing.assert_allclose(forwards, backwards, atol=1e-3)
    np.testing.assert_allclose(forwards[50:], FRESH.y[50:], atol=0.01)


def test_gaps_are_not_joined_or_filled(method):
    clean = record(900, noise=0.001, hold=3)
    u, y = clean.u.copy(), clean.y.copy()
    u[300:330] = y[300:330] = y[500:560] = y[40::97] = np.nan
    np.testing.assert_allclose(free_run(method.fit(clean.replace(u=u, y=y))), FRESH.y, atol=0.05)


def test_the_same_data_give_the_same_fit(method):
    assert method.fit(DATA) == method.fit(DATA)


def test_reports_progress_and_can_be_cancelled(method):
    progress = fr.Progress(lambda *_: progress.cancel())
    with pytest.raises(fr.Cancelled):
        method.fit(DATA, progress)


def test_storage_round_trip(method, tmp_path):
    session = fr.Session().with_data(DATA).with_fit(method)
    session.save(tmp_path / "work.h5")
    reopened = fr.Session.open(tmp_path / "work.h5")
    assert reopened == session
    assert tuple(reopened.validation().rmse) == session.result().scores.rmse


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DATA[:4], "Too few samples"),
        (DATA.replace(y=np.ones(900)), "'y' is constant"),
        (DATA.replace(u=np.ones(900)), "'u' is constant"),
        (DATA.replace(y=np.full(900, np.nan)), "'y' has no usable numbers"),
        (DATA.replace(sample_time=None), "static"),
    ],
)
def test_bad_data_get_a_message(method, data, message):
    with pytest.raises(fr.FreerunError, match=message):
        method.fit(data)


def test_every_option_has_help(method):
    assert all(field.description for field in type(method).model_fields.values())
