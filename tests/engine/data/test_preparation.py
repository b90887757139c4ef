import numpy as np
import pytest
from scipy.signal import lfilter

import freerun as fr
from freerun.data.preparation import STEPS
from plants import GAIN, B, F, names, record, recording, step_test

DATA = record(1200, hold=8, sample_time=0.1)
ONE_OF_EACH = [
    fr.Keep(start=5, stop=110),
    fr.Drop(start=20, stop=25),
    fr.Resample(sample_time=0.13),
    fr.Decimate(factor=3),
    fr.Filter(low_pass=1, high_pass=0.3),
    fr.Detrend(),
    fr.MarkOutliers(threshold=1.5),
    fr.MarkClipped(channel="y", high=10),
    fr.HoldInputs(),
    fr.Shift(channel="y", samples=-7),
    fr.Scale(channel="y", factor=2),
    fr.Rename(channel="y", unit="K"),
    fr.Derive(name="z", expression="u * y"),
]


def prepared(data, *steps, inputs=(), outputs=(), **choices):
    return fr.Session().with_data(data, inputs, outputs, steps=steps, **choices).prepared()


def test_every_step_is_in_the_list_above():
    assert [step.kind for step in ONE_OF_EACH] == list(STEPS)


@pytest.mark.parametrize("first", [False, True], ids=["validation last", "validation first"])
@pytest.mark.parametrize("step", ONE_OF_EACH, ids=STEPS)
def test_no_step_leaks_validation_data(step, first):
    held_out = {"validation": (0, 120) if first else (250, None)}
    clean = prepared(DATA, step, **held_out)
    start = getattr(step, "start", 0) if step.kind == "keep" else 0
    edge = start + (120 if first else 250) * clean.data.sample_time
    spoiled = (DATA.time < edge - 0.04) == first
    other = prepared(DATA.replace(y=DATA.y + 50 * spoiled[:, None]), step, **held_out)
    assert other.estimation == clean.estimation
    assert other.steps == clean.steps
    assert other.validation != clean.validation


def test_the_chain_is_stored_and_the_raw_data_stay(tmp_path):
    session = fr.Session().with_data(DATA, steps=ONE_OF_EACH[:6]).with_fit(fr.OE(nk=0))
    session = session.with_steps(ONE_OF_EACH)
    session.save(tmp_path / "work.h5")
    reopened = fr.Session.open(tmp_path / "work.h5")
    assert reopened == session
    assert reopened.is_stale(1)
    assert tuple(reopened.validation().rmse) == session.result().scores.rmse
    assert reopened.with_steps([]).prepared().data == DATA


def test_keep_drop_and_shift():
    data = fr.Dataset(u=np.arange(100.0), y=np.arange(100.0), sample_time=0.1)
    steps = fr.Keep(start=1, stop=2), fr.Drop(start=0.2, stop=0.4), fr.Shift(channel="U", samples=1)
    found = prepared(data, *steps).data
    np.testing.assert_array_equal(found.y.ravel(), [10, 11, np.nan, np.nan, *range(14, 20)])
    np.testing.assert_array_equal(found.u.ravel(), [np.nan, *range(10, 19)])


def test_decimation_removes_what_would_alias():
    t = np.arange(4000)
    slow = np.sin(0.002 * t)
    found = prepared(fr.Dataset(y=slow + np.sin(0.61 * t)), fr.Decimate(factor=10)).data
    alone = prepared(fr.Dataset(y=slow), fr.Decimate(factor=10)).data
    assert (len(found), found.sample_time) == (400, 10)
    assert np.nanmax(np.abs(found.y - alone.y)) < 0.01


def test_decimation_keeps_the_dynamics():
    data = record(30_000, noise=0.05, b=[0, 0.02], f=[1, -0.99], hold=137, sample_time=1)
    result = fr.Session().with_data(data, steps=[fr.Decimate(factor=10)])
    model = result.with_fit(fr.OE(nb=1, nf=1)).fits[0].model
    assert model.gain().item() == pytest.approx(2, rel=0.005)
    assert model.poles().item() == pytest.approx(0.99**10, abs=0.001)


def test_decimation_does_not_pass_for_feedback():
    session = fr.Session().with_data(record(30_000, noise=0.01), steps=[fr.Decimate(factor=4)])
    assert "feedback" not in names(session.with_fit(fr.OE(nk=0)).result())
    assert session.health() == []


def test_a_filter_on_all_channels_keeps_the_plant():
    session = fr.Session().with_data(record(noise=0), steps=[fr.Filter(low_pass=0.2)])
    fit = session.with_fit(fr.OE()).fits[0]
    np.testing.assert_allclose(fit.values, [*B[1:], *F[1:]], atol=2e-3)


def test_filter_has_a_butterworth_response():
    t = np.arange(6000) * 0.01
    for hertz, gain in ((0.5, 1), (2, 0.5**0.5), (4, 1 / 16)):
        data = fr.Dataset(y=np.sin(2 * np.pi * hertz * t), sample_time=0.01)
        y = prepared(data, fr.Filter(low_pass=2)).data.y[2000:]
        assert y.std() * 2**0.5 == pytest.approx(gain, rel=0.03)


def test_detrending_takes_the_drift_and_leaves_the_gain():
    drifting = DATA.replace(y=DATA.y + 0.2 * DATA.time[:, None])
    result = fr.Session().with_data(drifting, steps=[fr.Detrend()]).with_fit(fr.OE()).result()
    assert result.steps[0].slopes[0][0] == pytest.approx(0.2, rel=0.05)
    assert result.fit.model.gain().item() == pytest.approx(GAIN, rel=0.01)
    assert result.scores.fit_percent[0] > 92


def test_detrending_leaves_a_step_response_alone():
    session = fr.Session().with_data(step_test(600, step_at=100), steps=[fr.Detrend()])
    assert session.with_fit(fr.OE(nb=1, nf=1)).fits[0].model.gain() == pytest.approx(2, rel=0.03)


def test_outliers_become_missing_and_nothing_else_does():
    y = DATA.y.copy()
    y[[100, 400, 401, 1000]] += [[40], [-35], [-38], [60]]
    found = prepared(DATA.replace(y=y), fr.MarkOutliers()).data.y
    assert np.flatnonzero(np.isnan(found)).tolist() == [100, 400, 401, 1000]


def test_short_gaps_in_inputs_are_held():
    u = np.arange(30.0)
    u[5:7] = u[10:20] = np.nan
    found = prepared(fr.Dataset(u=u, y=np.arange(30.0)), fr.HoldInputs(longest=2)).data.u.ravel()
    assert found[4:8].tolist() == [4, 4, 4, 7]
    assert np.isnan(found[10:20]).all()


RIG = recording(
    sample_time=2, **{"Heater 1": np.array([1.0, 4, np.nan]), "I": np.array([2.0, 0, 1])}
)


def derived(expression):
    step = fr.Derive(name="new", expression=expression)
    return prepared(RIG, step, outputs=["new"], estimation=(0, 3)).data.y.ravel()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("sqrt(`Heater 1`) * i + t", [2, 2, np.nan]),
        ("-heater_1^2 / 2", [-0.5, -8, np.nan]),
        ("max(I, 1) * (t >= 2)", [0, 1, 1]),
        ("Heater_1 > 2", [0, 1, np.nan]),
        ("1 / I", [0.5, np.nan, 1]),
        ("9**9**9**9 + 2**-1", [np.nan] * 3),
        ("cos(pi)", [-1, -1, -1]),
    ],
)
def test_expressions(expression, expected):
    np.testing.assert_allclose(derived(expression), expected)


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')",
        "I.shape",
        "I[0]",
        "'a' * 9",
        "lambda: 1",
        "[I]",
        "sqrt(I, I)",
        "1 < I < 2",
        "Heater 1",
        "pump",
        "",
        "+".join("I" * 400),
    ],
    ids=lambda text: text[:20],
)
def test_anything_but_arithmetic_is_refused(expression):
    with pytest.raises(fr.FreerunError, match="Step 1"):
        derived(expression)


def test_roles_follow_renames_and_ranges_keep_their_times():
    session = fr.Session().with_data(DATA, estimation=(200, 600), validation=(600, None))
    steps = [fr.Rename(channel="y", name="flow"), fr.Keep(start=10), fr.Decimate(factor=4)]
    changed = session.with_steps(steps)
    setup = changed.datasets[1]
    assert (setup.outputs, setup.estimation, setup.validation) == (
        ("flow",),
        (25, 125),
        (125, None),
    )
    assert changed.with_steps([]) == session


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (fr.Filter(low_pass=6), "half the sample rate, 5"),
        (fr.Keep(start=500), "record ends at 119.9 s"),
        (fr.Decimate(factor=1000), "leaves only 1"),
        (fr.Resample(sample_time=1e-9), "rows"),
        (fr.Scale(channel="pump"), "no channel 'pump'"),
        (fr.Rename(channel="u", name="y"), "already a channel"),
    ],
)
def test_a_step_that_cannot_run_is_refused(step, message):
    with pytest.raises(fr.FreerunError, match=f"Step 1.*{message}"):
        fr.Session().with_data(DATA).with_steps([step])


def test_files_saved_apart_at_different_rates():
    u = np.repeat(np.random.default_rng(0).normal(size=300), 20)
    y = lfilter([0, 0.04], [1, -0.98], u)
    fast = recording("drive", time=0.01 * np.arange(6000), epoch=1000.0, value=u)
    slow = recording("logger", time=0.1 * np.arange(550), epoch=1003.0, value=y[300::10][:550])
    session = fr.Session().with_data([fast, slow], [1], [2], join=True).with_fit(fr.OE(nb=1, nf=1))
    data, model = session.prepared().data, session.fits[0].model
    assert (len(data), data.sample_time, data.outputs[0].name) == (550, 0.1, "value #2")
    assert (model.gain().item(), model.poles().item()) == pytest.approx((2, 0.98**10))


def test_files_that_share_no_time_are_refused():
    one, other = (recording(time=t + np.arange(9.0), x=np.arange(9)) for t in (0, 100))
    with pytest.raises(fr.FreerunError, match="share no stretch of time"):
        fr.Session().with_data([one, other], [1], [2], join=True).prepared()


def test_files_as_experiments_need_the_same_channels():
    one, other = recording(u=DATA.u, y=DATA.y), recording("second", y=DATA.y, x=DATA.u)
    with pytest.raises(fr.FreerunError, match=r"Experiment 2 \(second\) has no channel 'u'"):
        fr.Session().with_data([one, other], "u", "y").prepared()
