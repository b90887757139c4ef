import numpy as np
import pytest

import freerun as fr
from plants import recording


def on_grid(time, values=None, **choices):
    """Both channels hold the time itself, unless values are given."""
    time = np.asarray(time, float)
    values = time if values is None else values
    session = fr.Session().with_data(recording(time=time, u=values, y=values), "u", "y", **choices)
    prepared = session.prepared()
    data = prepared.data
    return data.u.ravel(), data.y.ravel(), data.sample_time, {note.name for note in prepared.notes}


def test_slight_jitter_is_accepted_and_reported():
    time = np.arange(100) + np.random.default_rng(0).uniform(-0.1, 0.1, 100)
    _, y, step, notes = on_grid(time)
    assert (y == time).all()
    assert step == pytest.approx(1, abs=0.01)
    assert notes == {"jitter"}


@pytest.mark.parametrize("steps", ["uniform", "exponential"])
def test_more_jitter_is_resampled_with_inputs_held(steps):
    time = np.cumsum(0.1 + getattr(np.random.default_rng(0), steps)(size=300))
    u, y, step, notes = on_grid(time)
    np.testing.assert_allclose(np.diff(y), step, rtol=1e-6)
    assert np.isin(u, time).all()
    assert (u <= y + 1e-6).all()
    assert notes == {"resampled"}


def test_a_gap_is_not_joined():
    _, y, step, notes = on_grid([*range(20), *range(25, 50)])
    assert np.flatnonzero(np.isnan(y)).tolist() == [20, 21, 22, 23, 24]
    assert (step, notes) == (1, {"gaps"})


def test_one_late_stamp_is_no_gap():
    time = np.arange(50.0)
    time[20] += 0.7
    assert on_grid(time)[2:] == (1, {"resampled"})


def test_a_repeated_row_is_used_once():
    _, y, step, notes = on_grid([*range(20), *range(19, 50)])
    assert y.tolist() == list(range(50))
    assert (step, notes) == (1, {"repeated-stamps"})


@pytest.mark.parametrize("step", [0.1, 0.3])
def test_a_coarse_clock_keeps_every_sample(step):
    true_time = 0.45 + step * np.arange(1000)
    _, y, found, notes = on_grid(np.floor(true_time), true_time)
    assert (y == true_time).all()
    assert found == pytest.approx(step, rel=2e-3)
    assert notes == {"repeated-stamps"}


def test_a_typed_sample_time_overrides_the_stamps():
    assert on_grid([*range(20), *range(25, 50)], sample_time=0.01)[2:] == (0.01, {"gaps"})


def test_time_that_runs_backwards_is_refused():
    with pytest.raises(fr.FreerunError, match="row 4"):
        on_grid([0, 1, 2, 0, 1, 2])


def test_an_endless_pause_is_refused_until_it_is_cut_off():
    time = [*range(50), *range(10**9, 10**9 + 50)]
    with pytest.raises(fr.FreerunError, match="pauses"):
        on_grid(time)
    assert len(on_grid(time, steps=[fr.Keep(stop=100)])[0]) == 50
