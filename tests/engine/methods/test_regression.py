"""IV, WLS, GLS, RGWLS and the SNR subset, against dense formulas and the paper's cases."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of, tables_of
from plants import F, closed_loop, coupled, names, record, recording, step_test

TEXTBOOK = {"offset": False, "initial_state": "estimate"}
TRUTH = np.array([-1.5, 0.7, 1, 0.5])
DATA = record(300, noise=0.5)
U, Y = DATA.u[:, 0], DATA.y[:, 0]
ROWS = np.column_stack([-Y[1:-1], -Y[:-2], U[1:-1], U[:-2], np.ones(298), Y[2:]])


def solved(rows, instruments=None):
    z = rows[:, :-1] if instruments is None else instruments
    return np.linalg.solve(z.T @ rows[:, :-1], z.T @ rows[:, -1])[:4]


def means(rows, labels):
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def mean_error(method, sets, truth):
    return np.mean([np.linalg.norm(method.fit(data).values - truth) for data in sets])


def noises(runs, samples):
    return np.random.default_rng(0).normal(size=(runs, samples))


def decay(e):
    return fr.Dataset(y=lfilter([1], [1, -0.95], np.append(1000, e[1:] - 0.95 * e[:-1])))


def loud_then_quiet(e):
    t = np.arange(1, 1001)
    return fr.Dataset(u=0.01 * t, y=0.02 * t + np.where(t <= 500, 100, 1) * e)


def test_weights_from_an_expression_or_a_channel():
    weights = 1 + np.arange(300.0)
    expected = solved(ROWS, ROWS[:, :-1] * weights[2:, None])
    data = DATA.replace(extras={"flow rate": weights})
    for options in ({"weights": "1 + t"}, {"weights": "Flow rate"}, {"noise_level": "(1+t)^-0.5"}):
        np.testing.assert_allclose(fr.WLS(**options).fit(data).values, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("c", "d"),
    [([1, -0.8], [1]), ([1], [1, -1.2, 0.5, 0.1]), ([1, 0.5, 0.3], [1, -0.9]), ([1, 0.4], F)],
)
def test_gls_is_exact_from_the_first_row(c, d):
    pulse = lfilter(c, d, np.eye(1, 3000)[0])
    covariance = toeplitz([pulse[k:] @ pulse[: 3000 - k] for k in range(298)])
    expected = solved(ROWS, np.linalg.solve(covariance, ROWS[:, :-1]))
    np.testing.assert_allclose(fr.GLS(noise_c=c, noise_d=d).fit(DATA).values, expected, rtol=1e-7)
    if len(d) == 1:
        found = fr.GLS(autocovariance=covariance[0, :2].tolist()).fit(DATA)
        np.testing.assert_allclose(found.values, expected, rtol=1e-7)


def test_given_instruments():
    delayed = np.column_stack([U[4 - lag : 300 - lag] for lag in (1, 2, 3, 4)] + [np.ones(296)])
    found = fr.IV(instruments="u", lags=(1, 2, 3, 4)).fit(DATA)
    np.testing.assert_allclose(found.values, solved(ROWS[2:], delayed), rtol=1e-8)

    data = decay(10 * noises(1, 200)[0])
    y, z = data.y[:, 0], 1 / np.arange(1.0, 200) ** 2
    found = fr.IV(na=1, instruments="1/max(t, 0)^2", **TEXTBOOK).fit(data)
    assert found.parameters["a1"] == pytest.approx(-(z @ y[1:]) / (z @ y[:-1]))


@pytest.mark.parametrize("method", [fr.IV(), fr.IV(algorithm="refined"), fr.IV(instruments="u")])
def test_iv_is_unbiased_under_coloured_noise_and_its_bars_hold(method):
    fits = [method.fit(record(1000, seed, noise=0.5, d=(1, -0.8))) for seed in range(60)]
    scores = [(fit.values - TRUTH) / np.sqrt(fit.covariance.diagonal()) for fit in fits]
    assert np.abs(np.mean(scores, axis=0)).max() < 0.45
    assert 0.8 < np.std(scores) < 1.25


def test_the_reference_is_an_instrument_under_feedback():
    random = np.random.default_rng(0)
    reference, noise = (
        random.normal(size=20_000),
        lfilter([1, -0.8], [1], random.normal(size=20_000)),
    )
    y = lfilter([1], [1, -0.5], lfilter([0, 0.4], [1], reference) + 0.3 * noise)
    data = fr.Dataset(u=0.4 * (reference - y), y=y, extras={"r": reference})
    found = fr.IV(na=1, nb=1, instruments="r").fit(data)
    np.testing.assert_allclose(found.values, [-0.9, 1], atol=0.02)


def test_estimated_weights_and_their_bars():
    method = fr.WLS(na=0, nb=1, nk=0, **TEXTBOOK)
    fits = [method.fit(loud_then_quiet(e)) for e in noises(40, 1000)]
    assert np.std([fit.values[0] for fit in fits]) == pytest.approx(0.0059, rel=0.3)
    assert np.mean([fit.standard_errors["b0"] for fit in fits]) == pytest.approx(0.0059, rel=0.05)
    np.testing.assert_allclose(fits[0].details[0].deviations[[100, 900], 0], [100, 1], rtol=0.15)
    # Equal weights are wrong for this noise, and the bars must say by how much.
    plain = method.replace(weights="1").fit(loud_then_quiet(noises(1, 1000)[0]))
    assert plain.standard_errors["b0"] == pytest.approx(0.194, rel=0.15)


@pytest.mark.parametrize(
    "method", [fr.WLS(), fr.SNRSubset(), fr.RGWLS(groups=10**6), fr.RGWLS(groups="ols")]
)
def test_with_nothing_to_gain_it_is_arx(method):
    for data in (record(d=F), coupled(500)):
        np.testing.assert_allclose(method.fit(data).values, fr.ARX().fit(data).values, atol=2e-3)


@pytest.mark.parametrize("method", [fr.IV, fr.WLS, fr.GLS, fr.RGWLS, fr.SNRSubset])
def test_a_step_test_keeps_its_rest_level_and_gain(method):
    model = method(na=1, nb=1).fit(step_test()).model
    assert model.gain()[0, 0] == pytest.approx(2, rel=0.02)
    assert model.simulate([1.0], rest_at=[1.0])[0, 0] == pytest.approx(20, abs=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"groups": 12},
        {"groups": 0.04, "scaling": "standardised"},
        {"groups": 12, "by": "regressors"},
        {"groups": 12, "by": "time"},
        {"labels": "t % 12"},
        {"groups": (1,) * 11 + (287,)},
    ],
)
def test_each_grouping_is_least_squares_on_group_means(options):
    fit = fr.RGWLS(**options).fit(DATA)
    labels = fit.details[0].labels[2:, 0]
    assert len(set(labels)) == 12
    np.testing.assert_allclose(fit.values, solved(means(ROWS, labels)), rtol=1e-6)
    assert fit.standard_errors is None


def test_grouping_on_the_regressors_does_not_see_the_output():
    def labels(y, by):
        fit = fr.RGWLS(na=0, groups=10, by=by).fit(DATA.replace(y=y))
        return fit.details[0].labels[2:]

    assert (labels(Y, "regressors") == labels(Y[::-1], "regressors")).all()
    assert (labels(Y, "rows") != labels(Y[::-1], "rows")).any()


def test_section_2_3():
    forcings = (0.5 + 0.3125 * (e[1:] - 0.8 * e[:-1]) for e in noises(400, 31))
    sets = [fr.Dataset(u=np.ones(31), y=np.append(0, lfilter([1], [1, -0.8], x))) for x in forcings]
    orders = {"na": 1, "nb": 1, "nk": 0} | TEXTBOOK
    grouped = fr.RGWLS(**orders, groups=(1, 1, 2, 4, 22))
    assert mean_error(fr.ARX(**orders), sets, [-0.8, 0.5]) == pytest.approx(0.379, abs=0.03)
    assert mean_error(grouped, sets, [-0.8, 0.5]) == pytest.approx(0.19, abs=0.025)


def test_equation_29():
    data = fr.Dataset(y=lfilter([1, 0.5], [1, -0.5], noises(1, 200_000)[0]))
    assert -fr.ARX(na=1).fit(data).values[0] - 0.5 == pytest.approx(0.375 / 1.75, abs=0.005)


def test_section_4_1():
    method = fr.SNRSubset(na=0, nb=1, nk=0, **TEXTBOOK)
    fits = [method.fit(loud_then_quiet(e)) for e in noises(50, 1000)]
    everything = np.mean([abs(fit.details[0].accumulated[-1, 0] - 2) for fit in fits])
    assert everything == pytest.approx(0.155, abs=0.05)
    assert np.mean([abs(fit.values[0] - 2) for fit in fits]) < 0.007
    alone = method.replace(keep=20, alone=True).fit(loud_then_quiet(noises(1, 1000)[0]))
    assert alone.values[0] == pytest.approx(fits[0].details[0].alone[19, 0])


@pytest.mark.parametrize(("gamma", "low", "high"), [(10, 0.17, 0.27), (100, 0.37, 0.47)])
def test_example_3(gamma, low, high):
    sets, orders = [decay(gamma * e) for e in noises(100, 1000)], {"na": 1} | TEXTBOOK
    plain, grouped = (
        mean_error(method, sets, -0.95)
        for method in (fr.ARX(**orders), fr.RGWLS(**orders, groups=100))
    )
    assert low < grouped / plain < high


def test_example_4():
    forcings = (np.append([0, 0], 1 + np.convolve(0.1 * e, F, "valid")) for e in noises(100, 1000))
    sets = [fr.Dataset(u=np.ones(1000), y=lfilter([1], F, x)) for x in forcings]
    orders = {"nb": 1} | TEXTBOOK
    plain, grouped = (
        mean_error(method, sets, TRUTH[:3])
        for method in (fr.ARX(**orders), fr.RGWLS(**orders, groups=0.1))
    )
    assert 0.34 < grouped / plain < 0.40


def test_the_automatic_choice_is_safe_and_still_helps():
    white, coloured = ([record(1000, s, 1.0, d=d) for s in range(6)] for d in (F, (1,)))
    assert mean_error(fr.RGWLS(groups=20), white, TRUTH) > 3 * mean_error(fr.ARX(), white, TRUTH)
    assert mean_error(fr.RGWLS(), white, TRUTH) < 1.4 * mean_error(fr.ARX(), white, TRUTH)
    assert mean_error(fr.RGWLS(), coloured, TRUTH) < 0.4 * mean_error(fr.ARX(), coloured, TRUTH)
    fit = fr.RGWLS().fit(coloured[0])
    np.testing.assert_array_equal(fit.method.fit(coloured[0]).values, fit.values)
    under_feedback = fr.RGWLS().fit(closed_loop())
    assert under_feedback.method.groups == "ols"
    assert "feedback" in names(under_feedback)


def test_a_named_channel_follows_the_work_flow(tmp_path):
    good = (np.arange(300) % 50 > 9) * 1.0
    rig = recording(u=U, y=np.where(np.arange(300) % 50 == 3, 99, Y), good=good)
    session = fr.Session().with_data(rig, "u", "y").with_fit(fr.WLS(weights="good"))
    expected = solved(ROWS[:198], ROWS[:198, :-1] * good[2:200, None])
    np.testing.assert_allclose(session.fits[0].values, expected, rtol=1e-8)
    direct = fr.WLS(weights="good").fit(rig.dataset("u", "y", extras="good")[:200])
    np.testing.assert_allclose(direct.values, expected, rtol=1e-8)
    session.save(tmp_path / "work.h5")
    assert not fr.Session.open(tmp_path / "work.h5").with_refits(runs=3).result().refits.failures


@pytest.mark.parametrize("method", [fr.RGWLS(), fr.RGWLS(groups=20), fr.SNRSubset(), fr.WLS()])
def test_details_have_charts_whose_offers_can_be_fitted(method):
    for data in (DATA, fr.Dataset.combine([coupled(150), coupled(150, seed=1)])):
        fit = method.fit(data)
        subject = Subject("model", 0, fr.validate(fit.model, data), fit, data)
        plots = [plot for make in charts_of(fit).values() for plot in make(subject, ALL).plots]
        assert all(plot.marks for plot in plots)
        assert all(len(row) == len(t.headings) for t in tables_of(fit) for row in t.rows)
        for offer in (plot.offers[-1] for plot in plots if plot.offers):
            assert f" {offer.x:.0f} " in offer.method.fit(data).label


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (fr.WLS, {"weights": "w"}, "weights: There is no channel 'w'"),
        (fr.WLS, {"weights": "u"}, "negative"),
        (fr.WLS, {"weights": "t < 4"}, "Only 2 rows"),
        (fr.WLS, {"noise_level": "0"}, "must be positive"),
        (fr.GLS, {"autocovariance": (1, 0.9)}, "not positive definite"),
        (fr.GLS, {"noise_d": (1, -1.1)}, "inside the unit circle"),
        (fr.IV, {"instruments": "u, 2*u, 1, t"}, "3 independent instruments for 5"),
        (fr.IV, {"instruments": "u", "algorithm": "refined"}, "makes its own"),
        (fr.RGWLS, {"groups": 3}, "Use more groups"),
        (fr.RGWLS, {"groups": "many"}, "Give auto, ols"),
        (fr.RGWLS, {"groups": (100, 100)}, "add up to 200"),
        (fr.RGWLS, {"groups": 20, "labels": "t"}, "labels sets the groups"),
        (fr.SNRSubset, {"keep": 30}, "from 1 to 20"),
    ],
)
def test_mistakes_get_a_message(method, options, message):
    with pytest.raises(fr.FreerunError, match=message):
        method(**options).fit(DATA)
