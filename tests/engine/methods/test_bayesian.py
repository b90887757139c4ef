"""Bayesian ARX against quadrature, dense formulas and known plants."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from scipy.special import gammaln

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of, tables_of
from freerun.numerics.subsets import Evidence
from plants import COUPLING, DRIVE, F, coupled, names, record, step_test

TRUTH = np.array([-1.5, 0.7, 1, 0.5])
TRUE_TERMS = ("y(t-1)", "y(t-2)", "u(t-1)", "u(t-2)")
TWELVE = fr.BayesianARX(na=6, nb=6, nk=0)


def white(samples=500, seed=0, noise=0.5, **plant):
    return record(samples, seed, noise, d=F, **plant)


def changing(seed=0):
    """At sample 600 the gain doubles and the noise triples."""
    random, late = np.random.default_rng(seed), np.arange(1200) >= 600
    u = random.normal(size=1200)
    forcing = np.append(0, u[:-1]) * (1 + late) + (0.1 + 0.2 * late) * random.normal(size=1200)
    return fr.Dataset(u=u, y=lfilter([1], [1, -0.8], forcing))


def test_the_posterior_against_quadrature():
    random = np.random.default_rng(0)
    u = random.normal(size=13)
    y = 2 * u + 0.7 * random.normal(size=13)
    prior = {"prior_mean": 1.0, "prior_deviation": 0.8, "prior_noise": 0.5, "prior_degrees": 5}
    fit = fr.BayesianARX(na=0, nb=1, nk=0, offset=False, **prior).fit(fr.Dataset(u=u[1:], y=y[1:]))
    posterior = fit.details[1]

    b, r = np.meshgrid(np.linspace(-2, 6, 1201), np.geomspace(0.01, 100, 400))
    density = stats.norm.pdf(b, 1, 0.8 * np.sqrt(r) / 0.5) * stats.invgamma.pdf(r, 2.5, scale=0.375)
    squares = y[1:] @ y[1:] - 2 * b * (u[1:] @ y[1:]) + b**2 * (u[1:] @ u[1:])
    density *= np.exp(-squares / (2 * r)) / (2 * np.pi * r) ** 6 * r * np.log(1e4) / 399 * 8 / 1200
    weights = density / density.sum()
    mean = (weights * b).sum()
    assert posterior.log_evidence == pytest.approx(np.log(density.sum()), abs=1e-7)
    assert fit.values[0] == pytest.approx(mean, abs=1e-7)
    assert fit.covariance[0, 0] == pytest.approx((weights * (b - mean) ** 2).sum(), rel=1e-6)
    assert fit.model.noise_variance[0] == pytest.approx((weights * r).sum(), rel=1e-6)
    high = posterior.predict(fr.Dataset(u=u[:1], y=y[:1])).interval(0.9)[1][0, 0]
    assert (weights * stats.norm.cdf(high, b * u[0], np.sqrt(r))).sum() == pytest.approx(0.95)
    assert weights[b < posterior.intervals()["b0"][0]].sum() == pytest.approx(0.025, abs=0.002)
    assert weights[r**0.5 < posterior.marginals.noise_interval()[1]].sum() == pytest.approx(
        0.975, abs=0.003
    )


@pytest.mark.parametrize("forgetting", [1, 0.9])
def test_two_outputs_with_a_gap_against_the_dense_recursion(forgetting):
    data = coupled(150, noise=0.3)
    y = data.y.copy()
    y[70:80, 0] = np.nan
    data = data.replace(y=y)
    method = fr.BayesianARX(na=1, nb=1, offset=False, forgetting=forgetting, prior_weight=0.5)
    fit = method.fit(data)

    rows = np.hstack([-y[:-1], data.u[:-1], y[1:]])
    v = v0 = 0.5 * np.diag(np.nanvar(np.hstack([y, data.u, y]), axis=0))
    nu, evidence = 3, 0

    def split(v):
        theta = np.linalg.solve(v[:4, :4], v[:4, 4:])
        return theta, np.linalg.inv(v[:4, :4]), v[4:, 4:] - v[4:, :4] @ theta

    for d in rows:
        v, nu = forgetting * v + (1 - forgetting) * v0, forgetting * nu + (1 - forgetting) * 3
        if np.isfinite(d).all():
            theta, c, lam = split(v)
            shape = lam / nu * (1 + d[:4] @ c @ d[:4])
            evidence += stats.multivariate_t.logpdf(d[4:], d[:4] @ theta, shape, df=nu)
            v, nu = v + np.outer(d, d), nu + 1
    theta, c, lam = split(v)
    np.testing.assert_allclose(fit.values, theta.T.ravel(), rtol=1e-9)
    np.testing.assert_allclose(fit.covariance, np.kron(lam / (nu - 2), c), rtol=1e-8)
    assert fit.details[1].log_evidence == pytest.approx(evidence, abs=1e-8)
    assert set(fit.names) == set(fr.ARX(na=1, nb=1).fit(data).names)


def test_a_coupled_plant():
    model = fr.BayesianARX(na=1, nb=1).fit(coupled()).model
    np.testing.assert_allclose(
        model.gain(), np.linalg.solve(np.eye(2) - COUPLING, DRIVE), atol=0.02
    )


def test_a_constant_alone_gives_a_mean_and_a_variance():
    y = np.random.default_rng(0).normal(20, 3, 200)
    fit = fr.BayesianARX(na=0).fit(fr.Dataset(y=y))
    assert fit.details[1].means == {"level": pytest.approx(y.mean())}
    assert fit.model.noise_variance[0] == pytest.approx(y.var() * 200 / 201, rel=1e-5)


@pytest.mark.parametrize("noise", [1e-2, 1e-5, 1e-9])
def test_the_default_prior_does_not_inflate_clean_data(noise):
    data = white(noise=noise)
    expected = fr.ARX().fit(data).model.noise_variance
    assert fr.BayesianARX().fit(data).model.noise_variance == pytest.approx(
        expected, rel=0.02, abs=0
    )
    tracked = fr.BayesianARX(forgetting=0.99).fit(data).model.noise_variance
    assert tracked == pytest.approx(noise**2, rel=0.3, abs=0)
    assert fr.BayesianARX(na=4, nb=4, structure="best").fit(data).names == ("a1", "a2", "b1", "b2")


def test_near_collinear_regressors_keep_a_positive_noise():
    t = np.arange(3000)
    u = np.sin(0.001 * t) + np.sin(0.0017 * t)
    y = lfilter([0, 1], [1, -0.9], u) + 1e-8 * np.random.default_rng(0).normal(size=3000)
    fit = fr.BayesianARX(na=4, nb=4, forgetting=0.995).fit(fr.Dataset(u=u, y=y)[500:])
    assert 0.5e-8 < np.sqrt(fit.model.noise_variance[0]) < 2e-8


def test_intervals_cover_and_the_true_subset_wins():
    fits = [TWELVE.fit(white(seed=seed)) for seed in range(100)]
    assert np.mean([fit.details[2].named(0) == TRUE_TERMS for fit in fits]) >= 0.97
    truth = [-1.5, 0.7, 0, 0, 0, 0, 0, 1, 0.5, 0, 0, 0]
    ends = np.array([list(fit.details[1].intervals().values())[:12] for fit in fits])
    assert 0.93 <= ((ends[..., 0] < truth) & (truth < ends[..., 1])).mean() <= 0.97
    assert not any("posterior-assumes-white" in names(fit) for fit in fits)
    fresh = white(5000, seed=100)
    low, high = fits[0].details[1].predict(fresh).interval()
    assert 0.93 < ((low < fresh.y) & (fresh.y < high)).mean() < 0.97


def test_a_weak_term_is_among_the_first_five():
    found = [TWELVE.fit(white(seed=seed, b=[0, 1, 0.1])).details[2] for seed in range(60)]
    assert 0.15 < np.mean([each.named(0) == TRUE_TERMS for each in found]) < 0.55
    assert np.mean([TRUE_TERMS in map(each.named, range(5)) for each in found]) >= 0.9


def test_subsets_against_brute_force():
    data = white(60, noise=2)
    method = fr.BayesianARX(na=3, nb=3, offset=False, prior_weight=0.1)
    found = method.fit(data).details[2]
    u, y = data.u[:, 0] / data.u.std(), data.y[:, 0] / data.y.std()
    rows = np.column_stack([x[3 - lag : 60 - lag] for x in (y, u) for lag in (1, 2, 3)] + [y[3:]])

    def log_i(v, nu):
        regressors, whole = np.linalg.slogdet(v[:-1, :-1])[1], np.linalg.slogdet(v)[1]
        return gammaln(nu / 2) - nu / 2 * (whole - regressors - np.log(2)) - regressors / 2

    odds = {}
    for subset in (s for size in range(7) for s in combinations(range(6), size)):
        own, v0 = rows[:, [*subset, 6]], 0.1 * np.eye(len(subset) + 1)
        odds[subset] = np.exp(log_i(v0 + own.T @ own, 60) - log_i(v0, 3))
    total = sum(odds.values())
    assert list(found.members) == sorted(odds, key=odds.get, reverse=True)[:20]
    np.testing.assert_allclose(found.probabilities, [odds[s] / total for s in found.members])
    inclusion = [sum(odds[s] for s in odds if k in s) / total for k in range(6)]
    np.testing.assert_allclose(found.inclusion, inclusion)
    first, second = (found.method_for(rank).fit(data).details[1].log_evidence for rank in (0, 1))
    assert first - second == pytest.approx(np.log(found.probabilities[0] / found.probabilities[1]))


@pytest.mark.parametrize("data", [white(150, noise=3), coupled(60, noise=2)])
def test_local_search_agrees_with_the_tree(data):
    lags = 14 // (len(data.inputs) + len(data.outputs))
    posterior = fr.BayesianARX(na=lags, nb=lags, prior_weight=1).fit(data).details[1]
    roots = (posterior.root, np.eye(len(posterior.root)))
    evidence = Evidence(roots, (posterior.degrees, 3), 1, len(data.outputs))
    exact, local = evidence.by_tree(10, fr.Progress()), evidence.by_local_search(10, fr.Progress())
    np.testing.assert_array_equal(local.members, exact.members)
    np.testing.assert_allclose(local.probabilities, exact.probabilities, rtol=0.05)
    np.testing.assert_allclose(local.inclusion, exact.inclusion, atol=0.07)


def test_a_change_of_plant_is_tracked():
    fit = fr.BayesianARX(na=1, nb=1, forgetting="auto").fit(changing())
    assert 0.9 <= fit.method.forgetting <= 0.99
    path = fit.details[0]
    before, after = path.rows.searchsorted([590, 1150])
    low, high = (ends[:, 1] for ends in path.marginals.parameters.interval(0.99))
    assert low[before] < 1 < high[before] < low[after] < 2 < high[after]
    noise = np.sqrt(path.marginals.noise_variance[[before, after], 0])
    np.testing.assert_allclose(noise, [0.1, 0.3], rtol=0.35)
    assert "posterior-assumes-white" not in names(fit)
    assert fr.BayesianARX(forgetting="auto").fit(white(2000)).method.forgetting >= 0.998


def test_standard_errors_allow_for_coloured_noise():
    data = record(2000, f=(1,), d=(1, -0.9), hold=20)
    fit, plain = (method(na=0).fit(data) for method in (fr.BayesianARX, fr.ARX))
    assert "posterior-assumes-white" in names(fit)
    assert fit.standard_errors == pytest.approx(plain.standard_errors, rel=0.1)


def test_heaters_idle_at_room_temperature(shared):
    data = fr.read(shared / "data/tclab/two_heaters.txt").dataset([2, 3], [4, 5])
    for method in (fr.BayesianARX(), fr.IV(), fr.WLS(), fr.RGWLS()):
        np.testing.assert_allclose(method.fit(data).model.simulate(np.zeros((50, 2))), 20.5, atol=2)


def test_forgetting_says_when_it_has_lost_the_input():
    method = fr.BayesianARX(na=1, nb=1, forgetting=0.95)
    assert "forgotten-input" in names(method.fit(step_test()))
    assert "forgotten-input" not in names(method.fit(changing()))


def test_a_stream_resumes_to_the_result_of_one_pass(tmp_path):
    data, method = coupled(300), fr.BayesianARX(forgetting=0.97)
    whole, pieces = (fr.RecursiveARX(method, ["fuel", "air"], ["heat", "flow"]) for _ in range(2))
    expected, found = whole.update(data.u, data.y), []
    for start, stop in pairwise([0, 1, 20, 100, 101, 299]):
        found.append(pieces.update(data.u[start:stop], data.y[start:stop]).mean)
        pieces.save(tmp_path / "state.h5")
        pieces = fr.RecursiveARX.open(tmp_path / "state.h5")
    np.testing.assert_allclose(pieces.predict().scale, expected.scale[-1:], rtol=1e-12)
    found.append(pieces.update(data.u[-1], data.y[-1]).mean)
    np.testing.assert_allclose(np.concatenate(found), expected.mean, rtol=1e-10)
    assert pieces.model == whole.model
    assert pieces.posterior.log_evidence == pytest.approx(whole.posterior.log_evidence)
    assert whole.parameters == pytest.approx(method.fit(data).parameters, abs=2e-3)


def test_a_stream_may_open_idle_and_far_from_zero():
    u = np.append(np.zeros(100), np.random.default_rng(0).normal(size=400))
    y = lfilter(
        [1], F, lfilter([0, 1, 0.5], [1], u) + 0.01 * np.random.default_rng(1).normal(size=500)
    )
    stream = fr.RecursiveARX(fr.BayesianARX())
    with pytest.raises(fr.FreerunError, match="no posterior until"):
        stream.posterior  # noqa: B018
    for sample in zip(u + 101_325, y + 273, strict=True):
        stream.update(*sample)
    np.testing.assert_allclose(list(stream.parameters.values()), TRUTH, atol=0.005)


def test_without_data_the_statistics_return_to_the_prior():
    stream, data = fr.RecursiveARX(fr.BayesianARX(forgetting=0.9)), white(100)
    stream.update(data.u, data.y)
    stream.update(np.zeros(1000), np.full(1000, np.nan))
    np.testing.assert_allclose(stream.posterior.root, stream.state.prior, atol=1e-12)
    assert stream.posterior.degrees == pytest.approx(3)


def test_a_stream_and_a_session_never_replace_each_other(tmp_path):
    fr.Session().save(tmp_path / "work.h5")
    with pytest.raises(fr.FreerunError, match="is a session"):
        fr.RecursiveARX(fr.BayesianARX()).save(tmp_path / "work.h5")
    assert fr.Session.open(tmp_path / "work.h5") == fr.Session()
    fr.RecursiveARX(fr.BayesianARX()).save(tmp_path / "stream.h5")
    for action in (fr.Session().save, fr.Session.open):
        with pytest.raises(fr.FreerunError, match="is a saved estimator, not a session"):
            action(tmp_path / "stream.h5")
    assert fr.RecursiveARX.open(tmp_path / "stream.h5").samples == 0


@pytest.mark.parametrize("options", [{}, {"forgetting": "auto"}, {"structure": "best"}])
def test_details_are_stored_and_have_charts_with_offers(options, tmp_path):
    for data in (changing(), coupled(200)):
        session = fr.Session().with_data(data).with_fit(fr.BayesianARX(**options))
        session.save(tmp_path / "work.h5")
        fit, used = fr.Session.open(tmp_path / "work.h5").fits[0], session.prepared().estimation
        subject = Subject("model", 0, session.validation(), fit, used)
        plots = [plot for make in charts_of(fit).values() for plot in make(subject, ALL).plots]
        assert all(len(row) == len(t.headings) for t in tables_of(fit) for row in t.rows)
        offered = next(plot.offers[0] for plot in plots if plot.offers).method
        assert offered.fit(used).method.forgetting == offered.forgetting
        assert offered.regressors or offered.forgetting < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forgetting": 1.2}, "forgetting = 1.2 is not allowed"),
        ({"forgetting": 0.9, "structure": "best"}, "only without forgetting"),
        ({"regressors": "y(t-7)"}, r"'y\(t-7\)' is not among"),
        ({"prior_mean": (1, 2)}, "prior_mean has 2 values"),
        ({"na": 150, "nb": 100}, "250 regressors"),
    ],
)
def test_mistakes_get_a_message(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.BayesianARX(**options).fit(white())
