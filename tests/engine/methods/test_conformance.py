"""What every registered method must do, with its default options."""

from functools import partial

import numpy as np
import pytest

import freerun as fr
from freerun.registry import METHODS
from plants import record, surface

pytestmark = pytest.mark.parametrize("method", [cls() for cls in METHODS.values()], ids=METHODS)


@pytest.fixture
def plant(method):
    """Records of a known plant of the kind that the method is for."""
    if method.static:
        return lambda samples, seed=0, noise=0.05: surface(samples // 6, seed, noise)
    return partial(record, hold=3)


@pytest.fixture
def data(plant):
    return plant(900, noise=0.05)


@pytest.fixture
def fresh(plant):
    return plant(400, seed=1, noise=0)


def free_run(fit, data):
    return fr.validate(fit.model, data).simulated


def test_identifies_a_known_plant(method, data, fresh):
    assert fr.validate(method.fit(data).model, fresh).fit_percent[0] > 95


def test_units_and_offsets_do_not_matter(method, data, fresh):
    def converted(data):
        return data.replace(u=1e5 * data.u + 101_325, y=1e-4 * data.y + 273.15)

    other = free_run(method.fit(converted(data)), converted(fresh))
    np.testing.assert_allclose((other - 273.15) * 1e4, free_run(method.fit(data), fresh), atol=1e-3)


def test_integer_and_read_only_input(method, data):
    u, y = (np.round(1000 * signal).astype(np.int32) for signal in (data.u, data.y))
    u.flags.writeable = y.flags.writeable = False
    assert method.fit(fr.Dataset(u=u, y=y)) == method.fit(fr.Dataset(u=u * 1.0, y=y * 1.0))


def test_experiments_are_not_joined(method, plant, fresh):
    runs = [plant(150, seed, noise=0.001) for seed in range(2, 8)]
    forwards, backwards = (free_run(method.fit(each), fresh) for each in (runs, runs[::-1]))
    np.testing.assert_allclose(forwards, backwards, atol=1e-3)
    np.testing.assert_allclose(forwards[50:], fresh.y[50:], atol=0.01)


def test_gaps_are_not_joined_or_filled(method, plant, fresh):
    clean = plant(900, noise=0.001)
    u, y, n = clean.u.copy(), clean.y.copy(), len(clean) // 90
    u[30 * n : 33 * n] = y[30 * n : 33 * n] = y[50 * n : 56 * n] = y[40::97] = np.nan
    fit = method.fit(clean.replace(u=u, y=y))
    np.testing.assert_allclose(free_run(fit, fresh), fresh.y, atol=0.05)


def test_the_same_data_give_the_same_fit(method, data):
    assert method.fit(data) == method.fit(data)


def test_reports_progress_and_can_be_cancelled(method, data):
    progress = fr.Progress(lambda *_: progress.cancel())
    with pytest.raises(fr.Cancelled):
        method.fit(data, progress)


def test_storage_round_trip(method, data, tmp_path):
    session = fr.Session().with_data(data).with_fit(method)
    session.save(tmp_path / "work.h5")
    reopened = fr.Session.open(tmp_path / "work.h5")
    assert reopened == session
    assert tuple(reopened.validation().rmse) == session.result().scores.rmse


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:4], "Too few samples"),
        (lambda data: data.replace(y=np.ones(len(data))), "'y' is constant"),
        (lambda data: data.replace(u=np.ones(len(data))), "'u' is constant"),
        (lambda data: data.replace(y=np.full(len(data), np.nan)), "'y' has no usable numbers"),
    ],
)
def test_bad_data_get_a_message(method, data, spoil, message):
    with pytest.raises(fr.FreerunError, match=message):
        method.fit(spoil(data))


def test_only_static_methods_take_static_rows(method, data):
    if method.static or isinstance(method, fr.Auto):
        assert method.fit(data[:150].replace(sample_time=None)).model.sample_time is None
    else:
        with pytest.raises(fr.FreerunError, match="static"):
            method.fit(data.replace(sample_time=None))


def test_every_option_has_help(method):
    assert all(field.description for field in type(method).model_fields.values())
