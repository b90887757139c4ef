import numpy as np
import pytest

import freerun as fr
from plants import B, F, closed_loop, coupled, names, record

TRUE = fr.PolynomialModel.siso(b=B, f=F)


def test_scores_leave_out_the_warm_up():
    data = record(400)
    check = fr.validate(TRUE, data)
    np.testing.assert_array_equal(check.simulated, TRUE.simulate(data.u, data.y[:50]))
    error, y = (data.y - check.simulated)[50:], data.y[50:]
    assert check.rmse[0] == pytest.approx(np.sqrt(np.mean(error**2)))
    assert check.fit_percent[0] == pytest.approx(
        100 * (1 - np.linalg.norm(error) / np.linalg.norm(y - y.mean()))
    )


@pytest.mark.parametrize("carried", [False, True])
def test_no_later_output_is_seen(carried):
    data = record(600)
    spoiled = data.y.copy()
    spoiled[300 if carried else 350 :] += 100
    after = {"after": data[:300]} if carried else {}
    runs = [fr.validate(TRUE, d[300:], **after) for d in (data, data.replace(y=spoiled))]
    np.testing.assert_array_equal(runs[0].simulated, runs[1].simulated)
    assert runs[0].scored.all() == carried


def test_the_state_is_carried_on():
    data = record(600, noise=0)
    assert fr.validate(TRUE, data[300:], after=data[:300]).rmse[0] < 1e-9
    with pytest.raises(fr.FreerunError, match="directly precede"):
        fr.validate(TRUE, data[310:], after=data[:300])


def test_starts_at_rest_and_from_a_quiet_stretch():
    u = np.concatenate([np.ones(30), np.zeros(100), np.ones(100)])
    data = fr.Dataset(u=u, y=TRUE.simulate(u))[20:]
    np.testing.assert_allclose(
        fr.validate(TRUE, data, start="rest").simulated, TRUE.simulate(u[20:])
    )
    quiet = fr.validate(TRUE, data, start="quiet")
    assert 10 < quiet.scored.argmax() < 60
    assert quiet.fit_percent[0] > 97


def test_experiments_and_gaps_start_afresh():
    first = record(600, noise=0)
    u = first.u.copy()
    u[300:310] = np.nan
    check = fr.validate(TRUE, [first.replace(u=u), record(300, seed=1, noise=0)])
    assert check.scored.sum() == 900 - 10 - 3 * 50
    assert check.rmse[0] < 1e-9


def test_channels_are_matched_by_name():
    data = coupled(400)
    model = fr.ARX(na=1, nb=1).fit(data).model
    swapped = data.replace(u=data.u[:, ::-1], inputs=data.inputs[::-1])
    np.testing.assert_array_equal(fr.validate(model, swapped).rmse, fr.validate(model, data).rmse)


def test_another_sample_time_is_refused():
    with pytest.raises(fr.FreerunError, match="sample time"):
        fr.validate(TRUE, record(sample_time=0.5))


def test_divergence_is_named():
    check = fr.validate(fr.PolynomialModel.siso(b=B, a=[1, -2.5]), record(2000))
    assert names(check) == {"diverges"}
    assert check.fit_percent[0] == -np.inf


def verdict(method, data):
    half = len(data) // 2
    return fr.residual_test(fr.validate(method.fit(data[:half]).model, data[half:])).verdict


@pytest.mark.parametrize(
    ("method", "data", "expected"),
    [
        (fr.OE(), record(noise=0), "residuals fine"),
        (fr.OE(), record(d=[1, -0.9], hold=5), "noise is coloured"),
        (fr.OE(nk=2), record(), "delay too long?"),
        (fr.OE(nb=1, nf=1), record(), "dynamics missed"),
        (fr.BJ(nb=1, nc=0, nd=1, nf=1), closed_loop(), "residuals fine"),
    ],
)
def test_verdicts(method, data, expected):
    assert verdict(method, data) == expected


def test_right_models_are_rarely_accused():
    verdicts = [verdict(fr.OE(), record(seed=seed, hold=4)) for seed in range(100)]
    assert verdicts.count("residuals fine") >= 97


def test_correlations_and_their_bounds():
    tests = [
        fr.residual_test(fr.validate(TRUE, record(2000, s, d=[1, -0.8], hold=6))) for s in range(40)
    ]
    assert np.mean([t.autocorrelation[1:4, 0] for t in tests], axis=0) == pytest.approx(
        [0.8, 0.64, 0.512], abs=0.02
    )
    outside = np.mean([np.abs(t.cross_correlation) > t.cross_correlation_bound for t in tests])
    assert 0.001 < outside < 0.035
