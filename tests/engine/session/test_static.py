"""Rows in no order, through the whole work flow."""

import numpy as np
import pytest

import freerun as fr
from plants import names, recording

METHOD = fr.Kernel(regressor="gaussian-process", kernel="smooth")
A, B = np.sort(np.random.default_rng(0).uniform(0, 3, 120)), np.arange(120) * 7 % 11 / 4
Y = A**2 + B + 0.05 * np.random.default_rng(1).normal(size=120)
TABLE = recording(a=A, b=B, y=Y)


def marked(table=TABLE, **choices):
    return fr.Session().with_data(table, ["a", "b"], ["y"], static=True, **choices)


def test_a_sorted_table_is_split_at_random_by_its_seed():
    first, again, other = (marked(split_seed=seed).prepared() for seed in (0, 0, 1))
    assert first.validation == again.validation != other.validation
    assert sorted([*first.estimation.y[:, 0], *first.validation.y[:, 0]]) == sorted(Y)
    assert (len(first.validation), first.validation.u[:, 0].min() < 0.5) == (40, True)
    result = marked().with_fit(METHOD).result()
    assert result.scores.fit_percent[0] > 97
    assert "at random (seed 0)" in result.scores.basis
    assert (result.scores.verdict, names(result)) == ("residuals fine", set())


def test_repeated_rows_stay_on_one_side():
    prepared = marked(recording(a=np.tile(A, 2), b=np.tile(B, 2), y=np.tile(Y, 2))).prepared()
    assert not set(prepared.estimation.y[:, 0]) & set(prepared.validation.y[:, 0])


def test_chosen_ranges_hold_and_extrapolation_is_told():
    session = marked(estimation=(0, 60)).with_fit(METHOD)
    assert session.result().scores.basis == "validation data, rows 60:120"
    assert session.validation().scored.all()
    (found,) = session.result().diagnostics
    assert (found.name, found.severity) == ("outside-the-data", "warning")
    assert marked(estimation=(0, None)).with_fit(METHOD).result().scores.on_estimation_data


def test_time_stamps_are_ignored():
    stamps = np.cumsum(np.random.default_rng(2).exponential(size=120) ** 3)
    assert marked(recording(time=stamps, a=A, b=B, y=Y)).prepared().data == marked().prepared().data


def test_steps_that_mix_rows_are_refused():
    with pytest.raises(fr.FreerunError, match="needs rows in time order"):
        marked(steps=(fr.Decimate(factor=2),)).prepared()


def test_a_missed_effect_is_named():
    session = marked().with_fit(fr.Kernel(regressor="nadaraya-watson", bandwidth=(0.1, 100)))
    assert session.result().scores.verdict == "effect missed"
    assert "'b'" in session.result().scores.advice


def test_forecasts_repeat_the_preparation_and_survive_storage(tmp_path):
    steps = (fr.Derive(name="square", expression="a**2"), fr.Keep(start=10))
    work = fr.Session().with_data(TABLE, ["square", "b"], ["y"], static=True, steps=steps)
    work.with_fit(METHOD).save(tmp_path / "work.h5")
    session = fr.Session.open(tmp_path / "work.h5")
    found = fr.forecast(session, recording(B=[1.0, 2.0, 1.0], other=[0, 0, 0], a=[1.0, 2.0, 9.0]))
    np.testing.assert_allclose(found.forecast.values[:2, 0], [2, 6], atol=0.05)
    assert found.answers()["y flag"] == ["", "", "outside the data"]
    with pytest.raises(fr.FreerunError, match="no channel 'a'"):
        fr.forecast(session, recording(b=B))


def test_delays_need_the_same_sample_time():
    series = recording(sample_time=2.0, a=A, b=B, y=np.roll(Y, 2))
    session = fr.Session().with_data(series, ["a", "b"], ["y"]).with_fit(METHOD.replace(delay=2))
    found = fr.forecast(session, recording(sample_time=2.0, a=A[:30], b=B[:30])).forecast
    np.testing.assert_allclose(found.values[:, 0], [np.nan, np.nan, *Y[:28]], atol=0.2)
    with pytest.raises(fr.FreerunError, match="Resample"):
        fr.forecast(session, recording(sample_time=1.0, a=A, b=B))
