import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.signal import lfilter

import freerun as fr
from freerun.analysis.charts.subjects import ALL, Subject
from freerun.analysis.details import charts_of, tables_of
from freerun.methods.kernel.regressors import GaussianProcess, Local, Mean
from freerun.methods.kernel.sample import Sample
from freerun.methods.kernel.working_sample import WorkingSample
from freerun.numerics.gaussian_process import deviance
from freerun.numerics.kernel_point import value_at
from freerun.numerics.smoothing import Smoother
from plants import names

PAPER = fr.Kernel(regressor="nadaraya-watson", kernel="triangular", bandwidth="shared")
SMOOTH = fr.Kernel(regressor="gaussian-process", kernel="smooth")


def curved(u):
    return u[:, 0] ** 2 - 2 * np.sin(u[:, 1])


def rows(count=150, seed=0, noise=0.05, inputs=2, hole=0.0):
    random = np.random.default_rng(seed)
    u = random.uniform(0, 3, (count, inputs))
    u = u[np.hypot(u[:, 0] - 1.5, u[:, 1] - 1.5) > hole]
    return fr.Dataset(u=u, y=curved(u) + noise * random.normal(size=len(u)), sample_time=None)


def sample_of(data):
    return Sample.static(data.u - 1.5, data.y[:, 0] / 3)


FRESH = rows(300, seed=9, noise=0)
WINDOWS = {
    "triangular": lambda z: np.maximum(1 - abs(z), 0),
    "parabolic": lambda z: np.maximum(1 - z**2, 0),
    "gaussian": lambda z: np.exp(-(z**2) / 2),
}


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("regressor", ["nadaraya-watson", "local-linear"])
def test_local_estimates_follow_their_definitions(window, regressor):
    data, widths = rows(1500), (0.3, 0.2) if window != "gaussian" else (0.08, 0.1)
    model = fr.Kernel(regressor=regressor, kernel=window, bandwidth=widths).fit(data).model
    expected = []
    for point in FRESH.u:
        apart = (data.u - point) / data.u.std(axis=0)
        weights = WINDOWS[window](apart / widths).prod(axis=1)
        design = np.column_stack([np.ones(len(apart)), apart][: 1 + (regressor == "local-linear")])
        weighted = design.T * weights / weights.sum()
        ridge = np.diag([0, 1, 1][: design.shape[1]]) * model.maps[0].ridge
        expected.append(np.linalg.solve(weighted @ design + ridge, weighted @ data.y)[0])
    np.testing.assert_allclose(model.simulate(FRESH.u), expected, atol=1e-6)


def test_the_gaussian_process_is_the_textbook_posterior_mean():
    sample, points = sample_of(rows()), FRESH.u - 1.5
    found = GaussianProcess("matern").fit(sample, fr.Progress())

    def matern(a):
        r = np.sqrt(3) * np.linalg.norm((a[:, None] - sample.rows) / found.widths, axis=2)
        return (1 + r) * np.exp(-r)

    noisy, mean = matern(sample.rows) + found.ridge * np.eye(len(sample)), sample.targets.mean()
    expected = mean + matern(points) @ np.linalg.solve(noisy, sample.targets - mean)
    np.testing.assert_allclose(found.predict(points), expected, atol=1e-5)


def test_a_sparse_process_is_close_to_the_full_one():
    sample, points = sample_of(rows(300)), FRESH.u - 1.5
    full, sparse = (GaussianProcess(centres=n).fit(sample, fr.Progress()) for n in (None, 30))
    assert len(sparse.values) <= 30
    np.testing.assert_allclose(sparse.predict(points), full.predict(points), atol=0.003)


@pytest.mark.parametrize("shape", [*WINDOWS, "smooth", "matern"])
def test_gradients_match_differences(shape):
    sample, logs = sample_of(rows(80)), np.log([0.7, 0.9, 0.02])

    def loss(logs):
        widths, ridge = np.exp(logs[:2]), np.exp(logs[2])
        if shape not in WINDOWS:
            return deviance([(sample.rows, sample.targets)], widths, ridge, shape)
        smoother = Smoother(sample.rows, sample.targets, shape, linear=shape != "triangular")
        return smoother.loss(widths, ridge, sample.left_out(80))

    differences = approx_fprime(logs, lambda logs: loss(logs)[0], 1e-7)
    np.testing.assert_allclose(loss(logs)[1], differences, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    "regressor",
    [
        *(Mean(), Local(), Local(True), Local(True, "parabolic")),
        *(Local(False, "triangular", widen=True), GaussianProcess(), GaussianProcess("matern")),
    ],
)
def test_the_compiled_form_gives_the_same_values(regressor):
    found, points = regressor.fit(sample_of(rows(60)), fr.Progress()), 1.5 * FRESH.u[:40] - 2
    compiled = [value_at(point.copy(), found.arrays) for point in points]
    np.testing.assert_allclose(compiled, found.predict(points), atol=1e-6)


def test_the_default_learns_a_function_and_ignores_an_idle_input():
    fit, fresh = fr.Kernel().fit(rows(inputs=3)), rows(seed=9, noise=0, inputs=3)
    assert fr.validate(fit.model, fresh).rmse[0] < 0.03
    assert fit.model.maps[0].widths.argmax() == 2
    assert not fit.diagnostics


def test_the_order_of_static_rows_does_not_matter():
    data = rows()
    one, other = (fr.Kernel().fit(d) for d in (data, data.replace(u=data.u[::-1], y=data.y[::-1])))
    np.testing.assert_allclose(*(f.model.simulate(FRESH.u) for f in (one, other)), atol=1e-3)


@pytest.mark.parametrize("copies", [1, 3])
def test_pure_noise_gives_the_mean_even_if_rows_are_repeated(copies):
    table = np.tile(np.random.default_rng(1).normal(size=(70, 7)), (copies, 1))
    fit = fr.Kernel().fit(fr.Dataset(u=table[:, 1:], y=table[:, 0], sample_time=None))
    assert (fit.label, names(fit)) == ("Kernel mean", {"no-skill"})
    assert min(entry.w for entry in fit.details[0].entries) > 0.9


def test_a_few_huge_outputs_do_not_hide_the_skill():
    u = np.random.default_rng(0).normal(size=(60, 2))
    fit = fr.Kernel().fit(fr.Dataset(u=u, y=np.exp(2.5 * u[:, 0]), sample_time=None))
    assert not fit.diagnostics


def test_a_wild_input_value_spoils_only_its_own_row():
    data = rows()
    u = np.where(np.arange(len(data))[:, None] == 5, [-9999, 1], data.u)
    assert fr.validate(fr.Kernel().fit(data.replace(u=u)).model, FRESH).rmse[0] < 0.06


def test_a_design_with_few_levels_is_learnt_from_its_repeats():
    u = np.random.default_rng(0).integers(0, 2, (60, 2))
    fit = fr.Kernel().fit(fr.Dataset(u=u, y=u[:, 0] ^ u[:, 1], sample_time=None))
    np.testing.assert_allclose(fit.model.simulate([[0, 1], [1, 1]]), [[1], [0]], atol=0.01)


def test_unrelated_slow_signals_show_skill_only_if_time_is_ignored():
    table = lfilter([1], [1, -0.98], np.random.default_rng(0).normal(size=(300, 4)), axis=0)
    series = fr.Dataset(u=table[:, 1:], y=table[:, 0], sample_time=1.0)
    method = fr.Kernel(regressor="nadaraya-watson")
    assert "no-skill" in names(method.fit(series))
    assert "no-skill" not in names(method.fit(series.replace(sample_time=None)))


def test_undefined_forecasts_are_nan_counted_and_scored_as_the_mean():
    data = rows(hole=0.9)
    model = PAPER.fit(data).model
    found, check = model.forecast(FRESH.u), fr.validate(model, FRESH)
    undefined = found.undefined[:, 0]
    assert np.hypot(*(FRESH.u[undefined] - 1.5).T).max() < 0.9 < undefined.sum()
    assert set(found.flags[undefined, 0]) == {"undefined"}
    np.testing.assert_allclose(check.errors()[undefined], FRESH.y[undefined] - data.y.mean())
    assert "undefined-forecasts" in names(check)
    assert np.isfinite(PAPER.replace(widen=True).fit(data).model.simulate(FRESH.u)).all()


def test_forecasts_outside_the_data_are_flagged_and_few_others():
    model = SMOOTH.fit(rows(400, hole=0.9)).model
    flags = model.forecast([[0.3, 0.3], [1.5, 1.5], [4, 1], [np.nan, 0.2], [np.nan] * 2]).flags
    assert list(flags[:, 0]) == ["", *["outside the data"] * 2, "input inferred", "undefined"]
    assert model.forecast(rows(400, seed=3, hole=0.9).u).outside.mean() < 0.02
    assert model.forecast([[1e300, 0]]).outside.all()


def test_the_working_sample_fills_gaps_within_its_limit():
    data = rows(hole=0.7)
    fit = fr.Kernel(working_sample=True, growth=1.5).fit(data)
    before, after = (fr.validate(model, FRESH) for model in (PAPER.fit(data).model, fit.model))
    assert 0 < fit.model.maps[0].generated <= 0.5 * len(data)
    assert np.isnan(after.simulated).sum() < np.isnan(before.simulated).sum()
    assert after.rmse < before.rmse
    held_out, initial, border = fit.details[0].exams
    assert held_out.rows == initial.rows == len(data) > border.rows
    assert "generated" in str(fit.model)


def test_a_left_out_row_has_no_say_in_its_own_forecast():
    sample = sample_of(rows(60))
    method = WorkingSample(Local(False, "triangular", (0.7, 0.7)), growth=3, seed=0)
    targets = sample.targets + 100 * (np.arange(60) == 7)
    spoilt = Sample(sample.rows, targets, sample.positions)
    one, other = (method.repair(each, fr.Progress()) for each in (sample, spoilt))
    assert one.after.generated
    assert one.left_out_after[7] == pytest.approx(other.left_out_after[7])
    assert np.nanmax(other.left_out_after - one.left_out_after) > 1


@pytest.mark.parametrize("function", [curved, lambda u: (u[:, 0] - 1.5) * (u[:, 1] - 1.5)])
def test_delays_are_found_with_an_output_that_is_rarely_measured(function):
    u = np.random.default_rng(2).uniform(0, 3, (1200, 3))
    clean = function(np.column_stack([np.roll(u[:, 0], 3), np.roll(u[:, 1], 17)]))
    y = np.where(np.arange(1200) % 5 == 0, clean + 0.01 * np.cos(np.arange(1200) ** 2), np.nan)
    fit = SMOOTH.fit(fr.Dataset(u=u, y=y, sample_time=60))
    assert fit.model.delays == fit.method.delay == (3, 17, 0)
    found = fit.model.forecast(u)
    assert found.undefined[:17].all()
    assert np.std(found.values[17:, 0] - clean[17:]) < 0.02


def test_empty_cells_are_inferred_from_the_other_inputs():
    random, data = np.random.default_rng(4), rows(200)
    u = np.column_stack([data.u, data.u[:, 0] + 0.02 * random.normal(size=200)])
    u[::2, 2] = u[1::2, 0] = np.nan  # no row is complete
    u[::10] = np.column_stack([data.u, data.u[:, 0]])[::10]
    model = SMOOTH.fit(fr.Dataset(u=u, y=data.y, sample_time=None)).model
    asked = np.column_stack([np.full(300, np.nan), FRESH.u[:, ::-1]])
    assert np.std(model.simulate(asked) - FRESH.y) < 0.1 * FRESH.y.std()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regressor": "local-linear", "kernel": "matern"}, "do not go together"),
        ({"regressor": "gaussian-process", "working_sample": True}, "do not go together"),
        ({"regressor": "gaussian-process", "bandwidth": 0.5}, "do not go together"),
        ({"growth": 3}, "working_sample"),
        ({"widen": True}, "triangular or parabolic"),
        ({"bandwidth": (1, 2, 3)}, "3 values"),
        ({"delay": 2}, "no delays"),
    ],
)
def test_options_that_do_not_apply_are_refused(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.Kernel(**options).fit(FRESH)


def test_charts_mark_generated_points_and_sparse_regions():
    data = rows(hole=0.8)
    fit = fr.Kernel(working_sample=True).fit(data)
    subject = Subject("model", 0, fr.validate(fit.model, FRESH), fit, data)
    charts = {title: make(subject, ALL) for title, make in charts_of(fit).items()}
    (scatter,) = charts["Inputs' scatter"].plots
    marks = {mark.label: mark for mark in scatter.marks}
    assert len(marks["generated"].x) == fit.model.maps[0].generated
    np.testing.assert_allclose(np.sort(marks["measured"].x), np.sort(data.u[:, 0]))
    bands = [mark for mark in scatter.marks if mark.label == "sparse"]
    assert any(((abs(b.x - 1.5) < 0.1) & (b.low <= 1.5) & (b.high >= 1.5)).any() for b in bands)
    line = next(charts["Slices"].plots).marks[1]
    assert np.nanstd(line.y - line.x**2) < 0.4
    assert "undefined forecasts are not drawn" in charts["Before and after"].caption
    assert [table.title for table in tables_of(fit)] == ["Bandwidths", "Working sample"]


def test_a_ready_made_study_measures_w():
    study = fr.read_study("kernel-t1").replace(runs=3)
    results = fr.run_study(study)
    before, default = (np.median(results.values("W", name, 0)) for name in ("Before", "Default"))
    assert 0.06 < default < 0.1 < before


def test_the_digester_fits_with_its_empty_cells(shared):
    recording = fr.read(shared / "data" / "kamyr_digester" / "kamyr-digester.csv")
    inputs = [channel.name for channel in recording.tables[0].channels][-21:]
    session = fr.Session().with_data(recording, inputs, ["Y-Kappa"], static=True).with_fit(SMOOTH)
    assert session.result().scores.fit_percent[0] > 20
    assert session.validation().scored.sum() > 95
