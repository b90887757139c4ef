"""Free runs, predictions, steady states, extrapolation and linearisation of nonlinear models."""

import numpy as np
import pytest

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of
from freerun.models.wiener_hammerstein import WienerHammersteinModel
from nonlinear_plants import quadratic, record, respond, spring
from plants import names

DATA = record(quadratic, 400, hold=5)
BLOCKS = {"b_in": [0, 0.3], "f_in": [1, -0.7], "b_out": [0.5, 0.2], "f_out": [1, -0.4]}


@pytest.fixture(scope="module")
def fit():
    return fr.NARX().fit(DATA)


@pytest.fixture(scope="module", params=["narx", "blocks"])
def model(request, fit):
    if request.param == "narx":
        return fit.model
    knots = np.linspace(-1, 1, 7)
    return WienerHammersteinModel.of(c=np.tanh(2 * knots), knots=knots, shape="spline", **BLOCKS)


def test_the_free_run_is_the_recursion(fit):
    u = np.random.default_rng(1).uniform(-1, 1, 200)
    y = respond(quadratic, u)
    for known in (2, 50, 200):
        np.testing.assert_allclose(fit.model.simulate(u, y[:known])[:, 0], y, atol=1e-8)


def test_a_warm_up_sets_the_state_and_is_not_copied():
    model = fr.NARX().fit(record(spring)).model
    clean = record(spring, 100, seed=1)
    noisy = clean.y + 0.05 * np.random.default_rng(0).normal(size=(100, 1))
    noisy[5:7] = np.nan
    assert np.abs(model.simulate(clean.u, noisy[:50]) - clean.y)[20:].max() < 0.01


@pytest.mark.parametrize("horizon", [1, 2, 5])
def test_a_prediction_is_a_free_run_from_the_outputs_a_horizon_before(fit, horizon):
    data = record(quadratic, 40, seed=2, noise=0.1)
    u, y = data.u[:, 0], data.y[:, 0].copy()
    y[15:18] = np.nan
    predicted = fit.model.predict(u, y, horizon, warm_up=2)[:, 0]
    for t in range(10, 40):
        known = np.where(np.arange(40) <= t - horizon, y, np.nan)
        for k in np.flatnonzero(np.isnan(known[: t + 1])):
            known[k] = quadratic(known, u, k)
        assert predicted[t] == pytest.approx(known[t])


def test_divergence_is_reported_with_its_time(fit):
    u = np.append(np.zeros(100), np.full(100, 30.0))
    check = fr.validate(fit.model, fr.Dataset(u=u, y=np.sin(np.arange(200))))
    lost = np.isinf(check.simulated[:, 0])
    assert 100 < lost.argmax() < 110
    assert lost[lost.argmax() :].all()
    assert names(check) == {"diverges", "extrapolates"}
    assert f"at {lost.argmax()} samples" in check.diagnostics[0].message


def test_the_steady_state_is_the_stable_root(fit):
    u = np.linspace(-1, 1, 5)
    roots = (np.sqrt(0.25 + 0.2 * (0.5 + 0.8 * u + u**2)) - 0.5) / 0.1
    np.testing.assert_allclose(fit.model.steady_state(u)[:, 0], roots)
    np.testing.assert_allclose(fit.model.simulate(np.ones(5), rest_at=1), roots[-1])


def test_the_linearisation_gives_the_response_to_small_moves(model):
    u = 0.4 + 1e-5 * np.random.default_rng(0).normal(size=100)
    linear, run = model.linearise(0.4), model.simulate(u, rest_at=0.4)
    assert np.abs(linear.simulate(u) - run).max() < 1e-3 * run.std()
    slope = np.diff(model.steady_state([0.399, 0.401])[:, 0])[0] / 0.002
    assert linear.gain()[0, 0] == pytest.approx(slope, rel=1e-4)


def test_extrapolation_is_flagged_only_beyond_the_data(model):
    for size, flags in ((1, set()), (1.8, {"extrapolates"})):
        u = record(quadratic, seed=3, size=size, hold=5).u
        assert names(fr.validate(model, fr.Dataset(u=u, y=model.simulate(u)))) == flags


def test_a_point_on_the_steady_state_curve_offers_its_linearisation(fit, tmp_path):
    subject = Subject("NARX", 0, fr.validate(fit.model, DATA), fit, DATA)
    charts = {title: make(subject, ALL) for title, make in charts_of(fit).items()}
    (plot,) = charts["Steady state"].plots
    assert plot.marks[0].x[[0, -1]].tolist() == [DATA.u.min(), DATA.u.max()]
    offer = plot.offers[8]
    session = fr.Session().with_data(DATA).with_fit(offer.method)
    linear = session.result().fit
    assert isinstance(linear.model, fr.PolynomialModel)
    assert linear.model.output_offset[0] == pytest.approx(offer.y, rel=1e-5)
    expected = {"a1": -0.5, "a2": 0.1 * offer.y, "b0": 0, "b1": 2 * offer.x, "b2": 0.8}
    assert linear.parameters == pytest.approx(expected, abs=1e-5)
    session.save(tmp_path / "work.h5")
    assert fr.Session.open(tmp_path / "work.h5") == session
    assert "extrapolates" in names(fit.method.replace(linearise_at=2).fit(DATA))
    assert "extrapolates" not in names(linear)
