import numpy as np
import pytest

import freerun as fr
import plants
from freerun.analysis.details import charts_of, tables_of
from freerun.methods.narx.candidate import Pool
from freerun.methods.narx.record import Record
from freerun.methods.narx.refinement import Simulation
from freerun.methods.narx.selection import forward, unit_diagonal
from nonlinear_plants import bilinear, quadratic, record, soft, spring, tanks
from plants import names

TRUTHS = {
    bilinear: {"y(t-1)": 0.2, "u(t-1)*y(t-1)": 0.1, "u(t-2)": 0.9},
    quadratic: {"1": 0.5, "y(t-1)": 0.5, "u(t-2)": 0.8, "u(t-1)^2": 1, "y(t-2)^2": -0.05},
    spring: {"y(t-1)": 1.5, "y(t-2)": -0.7, "u(t-7)": 0.3, "y(t-1)^3": -0.1},
}


def error(fit, data):
    return fr.validate(fit.model, data).rmse.max()


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("system", TRUTHS)
def test_recovers_the_exact_terms(system, noise):
    fit = fr.NARX().fit(record(system, noise=noise))
    assert fit.parameters == pytest.approx(TRUTHS[system], abs=noise + 1e-9)
    assert not fit.diagnostics


def test_refinement_removes_the_bias_and_the_terms_that_output_noise_brings():
    data = record(spring, output_noise=0.05)
    fit = fr.NARX().fit(data)
    assert fit.method.refine
    assert fit.parameters == pytest.approx(TRUTHS[spring], abs=0.03)
    plain = fit.method.replace(refine=False).fit(data)
    fresh = record(spring, seed=1)
    assert error(fit, fresh) < 0.2 * error(plain, fresh)


@pytest.mark.parametrize("refine", [False, True])
def test_standard_errors_match_the_scatter(refine):
    noise = {"output_noise" if refine else "noise": 0.05}
    method = fr.NARX(terms=tuple(TRUTHS[spring]), refine=refine)
    fits = [method.fit(record(spring, 500, seed, **noise)) for seed in range(40)]
    stated = np.mean([np.sqrt(fit.covariance.diagonal()) for fit in fits], axis=0)
    np.testing.assert_allclose(np.std([fit.values for fit in fits], axis=0), stated, rtol=0.3)


def test_a_linear_plant_comes_out_linear():
    for seed in range(5):
        assert fr.NARX().fit(plants.record(900, seed, noise=0.05, hold=3)).model.degree == 1


def test_a_step_test_gives_its_pole_and_says_that_it_shows_no_curve():
    fit = fr.NARX().fit(plants.step_test())
    assert fit.model.linearise(2).poles() == pytest.approx([0.95], abs=0.002)
    assert names(fit) == {"two-levels"}


def test_pure_noise_gets_no_terms():
    u, y = np.random.default_rng(0).normal(size=(2, 600))
    fit = fr.NARX().fit(fr.Dataset(u=u, y=y))
    assert fit.names == ("1",)
    assert names(fit) == {"no-free-run"}
    np.testing.assert_allclose(fit.model.predict(u, y, 3), y.mean(), atol=0.05)


@pytest.mark.parametrize("system", [soft, quadratic])
def test_units_and_offsets_do_not_matter(system):
    def run(gain, offset):
        data, fresh = (
            d.replace(u=gain * d.u + 50 * offset, y=d.y / gain + offset)
            for d in (record(system, 500, noise=0.02), record(system, 200, seed=1))
        )
        return (fr.validate(fr.NARX().fit(data).model, fresh).simulated - offset) * gain

    np.testing.assert_allclose(run(1e4, 0), run(1, 0), atol=1e-5)
    np.testing.assert_allclose(run(1e3, 273.15), run(1, -40), atol=1e-5)


def two_by_two(seed, noise):
    random = np.random.default_rng(seed)
    u, y = random.uniform(-1, 1, (800, 2)), noise * random.normal(size=(800, 2))
    for t in range(2, 800):
        y[t, 0] += 0.6 * y[t - 1, 0] + u[t - 1, 0] + 0.3 * u[t - 1, 1] * y[t - 1, 1]
        y[t, 1] += 0.4 * y[t - 1, 1] - 0.2 * y[t - 1, 0] ** 2 + u[t - 2, 1]
    return fr.Dataset(u=u, y=y, inputs=["fuel", "air (dry)"], outputs=["heat", "flow"])


def test_several_inputs_outputs_experiments_and_gaps():
    first = two_by_two(0, 0.01)
    u, y = first.u.copy(), first.y.copy()
    u[200:210, 0] = y[400:440, 1] = y[::89, 0] = np.nan
    data = [first.replace(u=u, y=y), two_by_two(1, 0.01)]
    fit = fr.NARX().fit(data)
    truth = {
        "heat: heat(t-1)": 0.6,
        "heat: fuel(t-1)": 1,
        "heat: air (dry)(t-1)*flow(t-1)": 0.3,
        "flow: flow(t-1)": 0.4,
        "flow: heat(t-1)^2": -0.2,
        "flow: air (dry)(t-2)": 1,
    }
    assert fit.parameters == pytest.approx(truth, abs=0.005)
    assert fit.method.replace(refine=True).fit(data).parameters == pytest.approx(truth, abs=0.005)


def test_the_derivatives_of_the_free_run_match_differences():
    data = fr.Dataset.combine([two_by_two(seed, 0.01) for seed in (0, 1)])
    scaled = Record.of(fr.NARX(), data.replace(lengths=(1400, 200), first_rows=(0, 0)))
    scaled = Record(**{**vars(scaled), "reach": 2, "memory": 2})
    equations = (((0, 1),), ((2, 2),), ((1, 1), (3, 1))), (((1, 2),), ((2, 1), (2, 1)))
    pool = Pool.of(scaled, [*equations[0], *equations[1]], fr.Progress())
    problem = Simulation(pool.candidate(equations), 2, fr.Progress())

    def rows(parameters):
        return np.vstack([block for run in problem.runs(parameters) for block in run.blocks()])

    here, steps = rows(problem.start), 1e-7 * np.eye(len(problem.start))
    slopes = [(here - rows(problem.start + step))[:, -1] / 1e-7 for step in steps]
    np.testing.assert_allclose(here[:, :-1], np.transpose(slopes), atol=1e-3)


def test_forward_selection_matches_a_search_by_least_squares():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 8)) @ random.normal(size=(8, 8))
    table = np.column_stack([x, x @ random.normal(size=8) + random.normal(size=200)])
    chosen, shares = forward(unit_diagonal(table.T @ table), [], 5)

    def left(columns):
        return np.linalg.lstsq(x[:, columns], table[:, -1])[1][0] / (table[:, -1] ** 2).sum()

    for k in range(5):
        others = set(range(8)) - set(chosen[:k])
        assert chosen[k] == min(others, key=lambda j, k=k: left([*chosen[:k], j]))
    assert sum(shares) == pytest.approx(1 - left(chosen))


@pytest.mark.parametrize("where", ["sensor", "plant"])
def test_clipped_samples_are_bounds(where):
    def system(y, u, t):
        value = 0.8 * y[t - 1] + 0.5 * u[t - 1] + 0.2 * u[t - 1] ** 2
        return min(value, 1.2) if where == "plant" else value

    def clipped(seed, noise):
        data = record(system, seed=seed, noise=0, hold=8)
        y = data.y + noise * np.random.default_rng(seed).normal(size=data.y.shape)
        return data.replace(y=np.where(data.y >= 1.2, 1.2, y.clip(max=1.2)))

    fit, fresh = fr.NARX().fit(clipped(0, 0.01)), clipped(1, 0)
    assert (fit.method.saturation, fit.method.output_high) == (where, (1.2,))
    blind = fr.NARX(saturation="off").fit(clipped(0, 0.01))
    assert error(fit, fresh) < min(0.005, error(blind, fresh) / 3)


def test_an_ensemble_is_the_median_of_its_members_and_can_be_fitted_again():
    data = record(soft, 300, output_noise=0.02, hold=4)
    terms = "y(t-1)", "u(t-1)", "u(t-1)^3", "y(t-1)^3"
    sets = terms[:2], terms[:3], terms
    both = tuple(f"#{k + 1} {term}" for k, each in enumerate(sets) for term in each)
    fit = fr.NARX(terms=both, refine=True).fit(data)
    runs = [
        fr.NARX(terms=s, refine=True).fit(data).model.simulate(data.u, data.y[:1]) for s in sets
    ]
    np.testing.assert_allclose(fit.model.simulate(data.u, data.y[:1]), np.median(runs, axis=0))
    assert fit.method.fit(data).model == fit.model
    assert fit.standard_errors is None


def test_a_short_smooth_record_gets_an_ensemble_without_huge_opposing_weights():
    data, fresh = tanks(2), tanks(100)
    fit = fr.NARX().fit(data)
    assert fit.model.members > 1
    assert error(fit, fresh) < error(fr.OE(nb=2, nf=2).fit(data), fresh)
    step = fit.model.simulate(np.repeat([2.5, 3.0], 300), rest_at=2.5)[:, 0]
    assert np.abs(np.diff(step)).max() < step[-1] - step[0]
    assert fr.NARX(ensemble=False).fit(data).model.members == 1


def test_a_signal_with_no_input_is_judged_by_prediction():
    y = [0.3]
    for _ in range(400):
        y.append(3.9 * y[-1] * (1 - y[-1]))
    fit = fr.NARX().fit(fr.Dataset(y=y))
    assert fit.parameters == pytest.approx({"y(t-1)": 3.9, "y(t-1)^2": -3.9})
    np.testing.assert_allclose(fit.model.simulate(10, y[:1])[:, 0], y[:10], atol=1e-8)


def test_feedback_is_named_and_does_not_bias_the_gain():
    fit = fr.NARX().fit(plants.closed_loop())
    assert names(fit) == {"feedback"}
    assert fit.model.linearise(0).impulse_response(2)[:, 0, 0] == pytest.approx([0, 0.2], abs=0.06)


@pytest.mark.parametrize("kind", ["gaussian-process", "local-linear", "nadaraya-watson"])
def test_kernel_maps(kind, tmp_path):
    data, fresh = record(soft, 450, noise=0.01), record(soft, 300, seed=1)
    session = fr.Session().with_data(data).with_fit(fr.NARX(mapping=kind))
    fit = session.result().fit
    assert error(fit, fresh) < 0.3 * error(fr.ARX(na=2, nb=2).fit(data), fresh)
    # The compiled free run and the prediction evaluate the map by different code.
    run = fit.model.simulate(fresh.u[:30])
    np.testing.assert_allclose(fit.model.predict(fresh.u[:30], run, 2), run, atol=1e-6)
    session.save(tmp_path / "work.h5")
    assert fr.Session.open(tmp_path / "work.h5") == session


def test_the_table_gives_what_each_term_contributes():
    data = record(quadratic, noise=0.02)
    fit = fr.NARX(na=2, nb=2, nk=1, degree=2).fit(data)
    (table,) = (table for table in tables_of(fit) if table.title == "Terms")
    growth = {row[0]: row[-1] for row in table.rows}["y(t−2)²"]
    fewer = fit.method.replace(terms=tuple(set(fit.names) - {"y(t-2)^2"})).fit(data)
    assert growth == pytest.approx(np.sqrt(fewer.criteria.loss / fit.criteria.loss))
    left = fit.criteria.loss / np.mean(data.y[2:] ** 2)
    assert sum(row[2] for row in table.rows) == pytest.approx(100 * (1 - left))
    assert set(charts_of(fit)) == {"Steady state", "Extrapolation", "Models compared"}


def test_refits_keep_the_terms():
    data = record(quadratic, 400, output_noise=0.02)
    refits = fr.refit(fr.NARX().fit(data), data, runs=10)
    assert not refits.failures
    assert refits.intervals["u(t-2)"] == pytest.approx((0.8, 0.8), abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": "z(t-1)"}, "not a term"),
        ({"terms": ("u(t-1)", "y(t)")}, "present output"),
        ({"terms": "u(t-5000)"}, "Too few samples"),
        ({"terms": "u(t-1)", "degree": 2}, "degree cannot apply"),
        ({"mapping": "local-linear", "degree": 2}, "Only mapping='polynomial'"),
        ({"na": 30, "nb": 30, "degree": 5}, "candidate terms"),
        ({"na": 0, "nb": 0}, "nothing to fit"),
        ({"nk": (1, 2)}, "nk has 2 values"),
        ({"output_low": 1, "output_high": 0}, "must be below"),
        ({"linearise_at": (1, 2)}, "one number for each input"),
    ],
)
def test_bad_options_get_a_message(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.NARX(**options).fit(record(bilinear, 300))
