import json

import numpy as np
import pytest
from scipy import signal
from typer.testing import CliRunner

import freerun as fr
from freerun.analysis.details import tables_of
from freerun.cli.arguments import assignments
from freerun.core.option_text import format_option
from plants import closed_loop, names

STEP = 0.5


def response(numerator, denominator, dead_time, u):
    """By SciPy, on a grid five times as fine."""
    fine = np.append(np.zeros(round(5 * dead_time / STEP)), np.repeat(u, 5))[: 5 * len(u)]
    b, a, _ = signal.cont2discrete((numerator, denominator), STEP / 5)
    return signal.lfilter(b[0], a, fine)[::5]


def noise(samples, size, seed=0, pole=0.0):
    white = np.random.default_rng(seed).normal(size=samples)
    return size * signal.lfilter([np.sqrt(1 - pole**2)], [1, -pole], white)


def step_test(*plant, size=0.02, samples=400, **colour):
    u = 1.0 * (np.arange(samples) >= 30)
    y = response(*plant, u) + noise(samples, size, **colour)
    return fr.Dataset(u=40 + u, y=20 + y, sample_time=STEP)


def binary(samples, seed, hold=6):
    return np.repeat(np.random.default_rng(seed).choice([-1.0, 1], samples), hold)[:samples]


def busy(*plant, size=0.02, samples=800, seed=1):
    """Cut from a longer run, so that it opens in a transient."""
    u = binary(samples + 200, seed)
    y = response(*plant, u) + noise(len(u), size, seed)
    return fr.Dataset(u=u[200:], y=y[200:], sample_time=STEP)


def assert_holds(fit, truth):
    assert set(fit.names) == set(truth)
    for name, value in truth.items():
        assert abs(fit.parameters[name] - value) <= 4 * fit.standard_errors[name] + 1e-9, name
        assert fit.standard_errors[name] < 0.25 * abs(value), name


LAG = [2], [10, 1], 3.6
PLANTS = {
    "P1D": (LAG, {"K": 2, "T1": 10, "L": 3.6}),
    "P2D": (([2], [75, 20, 1], 2.3), {"K": 2, "T1": 15, "T2": 5, "L": 2.3}),
    "P2UD": (([-2], [16, 2.4, 1], 1.6), {"K": -2, "Tw": 4, "zeta": 0.3, "L": 1.6}),
    "P2ZD": (([-16, 2], [48, 16, 1], 1.2), {"K": 2, "T1": 12, "T2": 4, "Tz": -8, "L": 1.2}),
    "P1ZD": (([8, 2], [10, 1], 2), {"K": 2, "T1": 10, "Tz": 4, "L": 2}),
    "P3UD": (
        ([2], np.convolve([4, 0.8, 1], [10, 1]), 1.1),
        {"K": 2, "Tw": 2, "zeta": 0.2, "T1": 10, "L": 1.1},
    ),
    "P0ID": (([0.1], [1, 0], 2.7), {"K": 0.1, "L": 2.7}),
    "P1ID": (([0.1], [6, 1, 0], 1.8), {"K": 0.1, "T1": 6, "L": 1.8}),
}


@pytest.mark.parametrize("experiment", [step_test, busy])
@pytest.mark.parametrize("code", PLANTS)
def test_finds_the_structure_and_its_parameters(code, experiment):
    plant, truth = PLANTS[code]
    data = experiment(*plant)
    fit = fr.Process().fit(data)
    assert fit.label == f"Process {code}"
    assert_holds(fit, truth)
    assert names(fit) == ({"integrating"} if "I" in code else set())
    assert fr.validate(fit.model, data).rmse[0] < 0.06


def test_data_without_noise_give_the_exact_plant():
    plant, truth = PLANTS["P2ZD"]
    fit = fr.Process().fit(busy(*plant, size=0))
    assert fit.parameters == pytest.approx(truth, rel=1e-5)


def test_a_dead_time_of_a_third_of_the_record():
    assert_holds(fr.Process().fit(step_test([2], [4, 1], 66.2)), {"K": 2, "T1": 4, "L": 66.2})


def test_slow_noise_is_not_taken_for_dynamics():
    fits = [fr.Process().fit(step_test(*LAG, size=0.05, seed=s, pole=0.95)) for s in range(8)]
    assert {fit.label for fit in fits} == {"Process P1D"}


def test_errors_allow_for_coloured_noise():
    fits = [fr.Process(pairs="P1D").fit(step_test(*LAG, seed=s, pole=0.9)) for s in range(60)]
    scatter = np.std([fit.values for fit in fits], axis=0)
    stated = np.median([list(fit.standard_errors.values()) for fit in fits], axis=0)
    np.testing.assert_allclose(stated / scatter, 1.05, atol=0.3)


def test_feedback_gets_a_noise_model():
    data = closed_loop()
    fit = fr.Process().fit(data)
    assert fit.method.focus == "prediction"
    assert fit.parameters["K"] == pytest.approx(2, abs=3 * fit.standard_errors["K"])
    assert fit.standard_errors["K"] < 0.2
    assert np.nanstd(fr.validate(fit.model, data).errors(1)) == pytest.approx(0.1, rel=0.05)
    assert "focus" in str(fr.Process(focus="simulation", pairs="P1D").fit(data))


def test_a_tank_with_a_wandering_load():
    u = binary(1500, 3, hold=20)
    y = response([0.1], [1, 0], 2.2, u - 0.3) + np.cumsum(noise(1500, 0.01)) + noise(1500, 0.02, 1)
    fit = fr.Process().fit(fr.Dataset(u=50 + u, y=y, sample_time=STEP))
    assert_holds(fit, {"K": 0.1, "L": 2.2})
    assert fit.model.input_offset[0] == pytest.approx(50.3, abs=0.03)


def test_a_wandering_disturbance_gets_a_noise_model():
    data = busy(*LAG, size=0)
    fit = fr.Process().fit(data.replace(y=data.y[:, 0] + np.cumsum(noise(800, 0.08))))
    assert fit.method.focus == "prediction"
    assert_holds(fit, PLANTS["P1D"][1])


def two_by_two():
    a, b = binary(1000, 1, 9), binary(1000, 2, 7)
    top = response(*LAG, a) + response([-1], [4, 1], 1.2, b)
    y = np.column_stack(
        [top + noise(1000, 0.05), response([3], [6, 1], 5.1, b) + noise(1000, 0.05, 1)]
    )
    channels = {"inputs": ["steam", "reflux"], "outputs": ["top", "bottom"]}
    return fr.Dataset(u=np.column_stack([a, b])[100:], y=y[100:], sample_time=STEP, **channels)


def test_each_pair_has_its_own_model_or_none():
    data = two_by_two()
    fit = fr.Process().fit(data)
    assert fit.method.pairs == ("P1D", "P1D", "0", "P1D")
    pairs = {"top,steam": (2, 10, 3.6), "top,reflux": (-1, 4, 1.2), "bottom,reflux": (3, 6, 5.1)}
    truth = {f"{n}[{p}]": v for p in pairs for n, v in zip(("K", "T1", "L"), pairs[p], strict=True)}
    assert_holds(fit, truth)
    assert fit.model_at(fit.values) == fit.model
    tables = {table.title: table for table in tables_of(fit)}
    assert tables["Gains, time constants and dead times"].rows[2][:2] == [
        "steam → bottom",
        "no effect",
    ]
    assert tables["Relative gain array"].rows == [["top", 1, 0], ["bottom", 0, 1]]
    refits = fr.refit(fit, data, runs=12)
    assert not refits.failures
    stated = list(fit.standard_errors.values())
    np.testing.assert_allclose(np.log(refits.parameters.std(axis=0) / stated), 0, atol=0.7)


def test_relative_gains_of_the_wood_and_berry_column():
    model = fr.Process(pairs="P1D").fit(two_by_two()).model
    model = model.replace(k=[[12.8, -18.9], [6.6, -19.4]])
    wanted = [[2.01, -1.01], [-1.01, 2.01]]
    np.testing.assert_allclose(fr.relative_gains(model), wanted, atol=0.005)
    tank = model.replace(integrators=[[1, 1], [0, 0]])
    np.testing.assert_allclose(fr.relative_gains(tank), wanted, atol=0.005)
    with pytest.raises(fr.FreerunError, match="independently"):
        fr.relative_gains(model.replace(k=[[1, 2], [2, 4]]))


@pytest.mark.parametrize("focus", ["simulation", "prediction"])
def test_experiments_gaps_and_missing_outputs(focus):
    runs = []
    for seed in range(3):
        run = busy(*LAG, samples=300, seed=seed)
        u, y = run.u.copy(), run.y.copy()
        u[140:150] = y[::23] = y[200:230] = np.nan
        runs.append(run.replace(u=u, y=y))
    assert_holds(fr.Process(focus=focus).fit(runs), PLANTS["P1D"][1])


def test_a_step_recorded_from_its_start():
    data = step_test(*LAG)[30:]
    assert_holds(fr.Process(input_before=40).fit(data), PLANTS["P1D"][1])
    blind = fr.Process().fit(data[10:])
    assert_holds(blind, {"T1": 10})
    assert "input-level-needed" in names(blind)


@pytest.mark.parametrize(("before", "finding"), [(0, "start-assumed"), (-2, "opens-in-transient")])
def test_a_start_at_the_lowest_input_stands_only_if_the_data_agree(before, finding):
    u = np.repeat([1.0, 0, 0.6], 100)
    y = response([2], [30, 1], 3.6, u - before) + noise(300, 0.01)
    fit = fr.Process().fit(fr.Dataset(u=u, y=y, sample_time=STEP))
    assert_holds(fit, {"K": 2, "T1": 30, "L": 3.6})
    assert finding in names(fit)


def test_a_long_oversampled_step_test():
    time = np.arange(150_000) - 9000.0
    y = 2 * (1 - np.exp(-np.maximum(time - 3456.7, 0) / 12_000)) + noise(len(time), 0.02)
    fit = fr.Process().fit(fr.Dataset(u=1.0 * (time >= 0), y=y))
    assert_holds(fit, {"K": 2, "T1": 12_000, "L": 3456.7})


def test_fixed_and_bounded_parameters():
    data = step_test(*PLANTS["P2D"][0])
    fit = fr.Process(fixed={"T1": 5, "L": 2.3}).fit(data)
    assert_holds(fit, {"K": 2, "T1": 5, "T2": 15, "L": 2.3})
    assert (fit.parameters["L"], fit.standard_errors["L"]) == (2.3, 0)
    bounded = fr.Process(poles=1, bounds={"K": (None, 1.9), "L": (0, 100)}).fit(data)
    assert bounded.parameters["K"] == 1.9
    assert "at-bound" in names(bounded)


def test_real_lags_that_merge_keep_their_errors():
    fit = fr.Process(pairs="P2D").fit(step_test([2], [100, 19, 1], 2))
    assert fit.parameters["T1"] == pytest.approx(fit.parameters["T2"], rel=0.03)
    assert 0.2 < fit.standard_errors["T1"] < 2
    assert fit.covariance[1:3, 1:3].sum() < 0.5**2
    assert "equal-lags" in names(fit)


def test_limits_as_text():
    texts = ["fixed=K[bottom,steam]=0, L=2.5", "bounds=T1=1..50; K[Top, reflux]=..0", "zero=no"]
    method = fr.Process(**assignments(texts, fr.Process))
    assert method.fixed == {"K[bottom,steam]": 0, "L": 2.5}
    assert (method.bounds, method.zero) == ({"T1": (1, 50), "K[Top, reflux]": (None, 0)}, False)
    again = [f"{name}={format_option(value)}" for name, value in method.fields().items()]
    assert fr.Process(**assignments(again, fr.Process)) == method


def test_limits_are_stored(tmp_path):
    method = fr.Process(fixed={"L": 3.6}, bounds={"K": (0, None)})
    session = fr.Session().with_data(step_test(*LAG)).with_fit(method)
    session.save(tmp_path / "work.h5")
    assert fr.Session.open(tmp_path / "work.h5") == session


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"tau": 1}}, "has tau. The parameters are: K, L, T1, T2"),
        ({"poles": 1, "fixed": {"T2": 1}}, "has T2"),
        ({"fixed": {"T1": -1}}, "T1 must be above zero"),
        ({"fixed": {"K[y,valve]": 1}}, "names no pair"),
        ({"fixed": {"K": 0}}, "no input any effect"),
        ({"bounds": {"L": (5, 1)}}, "lower one first"),
        ({"bounds": {"L": (1, 5)}, "fixed": {"L": 2}}, "both fixed and bounded"),
        ({"poles": 1, "underdamped": True}, "two poles to be underdamped"),
        ({"pairs": "Q7"}, "not a structure"),
        ({"pairs": "P4"}, "cannot fit"),
        ({"pairs": "P1", "poles": 2}, "leave out poles"),
        ({"pairs": ("P1", "P2")}, "one for each pair"),
    ],
)
def test_bad_options_get_a_message(options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.Process(**options).fit(step_test(*LAG))


@pytest.mark.parametrize("dead_time", [0, 4.3])
def test_a_transfer_function_with_two_resonances(dead_time):
    b, a = [2, 0.3, 1.5], np.convolve([1, 0.1, 0.25], [1, 0.2, 4])
    u = np.random.default_rng(0).normal(size=1500)
    y = response(b, a, dead_time, u) + noise(1500, 0.05)
    fit = fr.TransferFunction(poles=4, zeros=2).fit(fr.Dataset(u=u, y=y, sample_time=STEP)[200:])
    truth = {f"{n}{k}": v for n, p in (("b", b), ("a", a[1:])) for k, v in enumerate(p[::-1])}
    assert_holds(fit, truth | ({"L": dead_time} if dead_time else {}))


def test_the_command_line_shows_both_kinds_of_time(tmp_path):
    from freerun.cli.commands import app

    data, path = step_test(*LAG), tmp_path / "step.csv"
    np.savetxt(path, np.hstack([data.u, data.y]), delimiter=",", header="u,y", comments="")

    def tables(*arguments):
        shared = ["fit", str(path), "-i", "u", "-o", "y", "--sample-time", "0.5", "--json"]
        fit = json.loads(CliRunner().invoke(app, [*shared, *arguments]).stdout)
        return {table["title"]: table["rows"][0] for table in fit["tables"]}

    process = tables("--method", "process", "--set", "fixed=K=2, T1=10, L=3.5")
    assert process["In discrete time"][1] == "(0.097541 q⁻⁸) / (1 − 0.95123 q⁻¹)"
    _, formula, hold = tables("--method", "oe", "--set", "nb=1", "--set", "nf=1", "--set", "nk=8")[
        "In continuous time"
    ]
    assert (formula.endswith("exp(−3.5 s)"), hold) == (True, "zero-order hold")


@pytest.mark.parametrize("name", ["two_heaters.txt", "two_heaters_jitter.txt"])
def test_heaters_warm_and_the_rig_idles_at_room_temperature(shared, name):
    data = fr.read(shared / "data/tclab" / name).dataset([2, 3], [4, 5])
    model = fr.Process().fit(data).model
    np.testing.assert_allclose(model.simulate(np.zeros((50, 2))), 20.5, atol=1)
    np.testing.assert_allclose(model.gain(), [[0.6, 0], [0.12, 0.3]], atol=0.1)
