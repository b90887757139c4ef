"""Exported code gives the plotted free run."""

import functools
import shutil
import subprocess

import numpy as np
import pytest
from scipy import signal
from scipy.io import loadmat

import freerun as fr
from exported import AWKWARD, assert_same, compile_c, needs_compiler, run_c, run_python
from freerun.export.saved import saved_model
from freerun.models.kernel_map import KernelMap
from freerun.models.kernel_narx import KernelNARXModel
from freerun.models.wiener_hammerstein import WienerHammersteinModel
from freerun.registry import METHODS
from plants import coupled, record, step_test

pytestmark = needs_compiler
RAW = record(450, noise=0.05, hold=3, b=[0, 0, 0, 1.0, 0.5], sample_time=0.25)
DATA = RAW.replace(u=RAW.u + 3, y=RAW.y + 20, inputs=AWKWARD[:1], outputs=AWKWARD[1:])
BENT = DATA.replace(y=np.tanh(RAW.y / 12) + 20)
TWO = coupled(450)


def check(source, folder, plotted=None):
    """In Python and in C, from the initial state and from rest."""
    saved, run = saved_model(source)
    validation = source.validation() if isinstance(source, fr.Session) else source
    assert (run.rows.start, run.rows.stop) == plotted or (plotted is None and run.rows.start == 0)
    u, model = validation.data.u[run.rows], validation.model
    level = saved.diagram.rest_inputs
    resting = model.simulate(u, rest_at=level if (level != model.input_offset).any() else None)
    for name in ("model.py", "model.c"):
        fr.export_to(source, folder / name)
    library = compile_c(folder / "model.c")
    for start, wanted in (("init", validation.simulated[run.rows]), ("rest", resting)):
        assert_same(run_python(folder / "model.py", u, start == "rest"), wanted)
        assert_same(run_c(library, "model", u, len(model.outputs), start), wanted)


def check_matrices(source):
    validation = source.validation() if isinstance(source, fr.Session) else source
    form = fr.to_scipy(source)
    y = signal.dlsim(form.system, validation.data.u - form.input_offset, x0=form.initial_state)[1]
    assert_same(y + form.output_offset, validation.simulated)


@pytest.mark.parametrize("name", METHODS)
def test_every_method(name, tmp_path):
    session = fr.Session().with_data(DATA).with_fit(METHODS[name]())
    check(session, tmp_path)
    fr.export_to(session, tmp_path / "model.json")
    assert fr.load_model(tmp_path / "model.json") == saved_model(session)[0]


def integrator():
    model = fr.TransferFunctionModel.siso([0.1], [4, 1, 0], 0.6, sample_time=0.25)
    return model.replace(drift=[0.02], inputs=DATA.inputs, outputs=DATA.outputs)


def mixed():
    """Coupled outputs, a drift, and pairs with and without an F of their own."""
    model = fr.ARX(na=1, nb=2, nk=1).fit(TWO).model
    f = np.array([[[1, -0.5], [1, 0]], [[1, 0], [1, 0.3]]])
    return model.replace(f=f, bias=[0.1, -0.2])


def pairs():
    b, a = np.ones((2, 2, 1)), np.array([[[1, 2], [1, 5]], [[1, 1], [1, 0]]])
    model = fr.TransferFunctionModel.siso([1], [1, 1]).replace(
        inputs=TWO.inputs, outputs=TWO.outputs
    )
    each = dict.fromkeys(("input_offset", "output_offset", "noise_variance"), (1, 2))
    dead_time = [[0, 2.5], [70, 1]]
    return model.replace(b=b, a=a, dead_time=dead_time, drift=(0, 0), d=np.ones((2, 1)), **each)


def blocks():
    shape = {"c": [-1, -0.2, 0.9, 1.1], "knots": [2, 5, 7, 9], "shape": "spline"}
    sides = {"b_in": [0, 0, 0.4], "f_in": [1, -0.8], "b_out": [2, 1], "f_out": [1, -0.6]}
    model = WienerHammersteinModel.of(**shape, **sides, measurement_noise=0.1, sample_time=0.25)
    return model.resting_at(2.0)


def kernel_narx():
    model, random = fr.NARX().fit(TWO[:200]).model, np.random.default_rng(0)
    shared = {k: v for k, v in model.fields().items() if k not in ("powers", "coefficients")}
    points = {"centres": random.normal(size=(30, 3)), "values": random.normal(size=30)}
    bend = KernelMap(rule="plane", shape="gaussian", **points, widths=[1, 2, 1], level=0, ridge=0.3)
    return KernelNARXModel(
        **shared | {"regressors": [(0, 0), (2, 1), (3, 2)]},
        slopes=[[1, 0.5, 0], [0, 0.1, -0.4]],
        maps=[bend, bend.replace(rule="sum", shape="matern")],
        spread=[2, 1, 3, 0.5],
    )


MODELS = {
    "oe": (lambda: fr.OE(nb=2, nf=2, nk=3).fit(DATA).model, DATA),
    "delayed states": (lambda: fr.StateSpace(order=2).fit(TWO).model.replace(delays=(0, 4)), TWO),
    "integrator": (integrator, DATA),
    "mixed": (mixed, TWO),
    "pairs": (pairs, TWO),
    "blocks": (blocks, BENT),
    "narx": (lambda: fr.NARX().fit(BENT).model, BENT),
    "kernel narx": (kernel_narx, TWO),
}


@functools.cache
def started(name, start):
    make, data = MODELS[name]
    model = started(name, "warm-up").model if start != "warm-up" else make()
    if start == "warm-up":
        return fr.validate(model, data[300:])
    return fr.validate(model, data[30:200], after=data[:30])


@pytest.mark.parametrize("start", ["warm-up", "carried on"])
@pytest.mark.parametrize("name", MODELS)
def test_starts_and_structures(name, start, tmp_path):
    validation = started(name, start)
    reach = max(lag for _, lag in getattr(validation.model, "regressors", [(0, 0)]))
    check(validation, tmp_path, (reach, 150) if start == "warm-up" else None)
    if name in ("blocks", "narx", "kernel narx"):
        with pytest.raises(fr.FreerunError, match="is linear, and this model is not"):
            fr.to_scipy(validation)
    else:
        check_matrices(validation)


def test_a_start_at_rest_away_from_the_operating_point(tmp_path):
    session = fr.Session().with_data(step_test()).with_fit(fr.Process())
    assert session.result().scores.start == "started at rest"
    check(session, tmp_path)


def test_a_gap_ends_the_exported_stretch(tmp_path):
    u = DATA.u.copy()
    u[290:320] = u[400:405] = np.nan
    session = fr.Session().with_data(DATA.replace(u=u)).with_fit(fr.OE(nk=3))
    check(session, tmp_path, (20, 100))
    assert "at row 320" in (tmp_path / "model.h").read_text("utf-8")


def test_a_model_with_no_input(tmp_path):
    run = fr.validate(fr.ARX(na=3).fit(fr.Dataset(y=DATA.y)).model, fr.Dataset(y=DATA.y[:90]))
    check(run, tmp_path)
    with pytest.raises(fr.FreerunError, match="needs an input"):
        fr.to_scipy(run)


def test_a_long_delay_is_a_ring_buffer(tmp_path):
    model = fr.PolynomialModel.siso(b=[0] * 20_000 + [1], f=[1, -0.5])
    fr.export_to(model, tmp_path / "late.c")
    assert (tmp_path / "late.c").stat().st_size < 5000
    u = np.eye(20_003, 1)
    assert run_c(compile_c(tmp_path / "late.c"), "late", u, 1)[-4:, 0].tolist() == [0, 1, 0.5, 0.25]
    with pytest.raises(fr.FreerunError, match="20000 states"):
        fr.to_scipy(model)


def test_an_ensemble_that_saturates_and_diverges(tmp_path):
    model = started("narx", "warm-up").model
    members = model.coefficients[:1] * np.array([1, 0.98, 1.01, 30])[:, None, None]
    model = model.replace(coefficients=members, limits=[[19.5], [20.6]], limits_fed_back=False)
    check(fr.validate(model, BENT[:150], start="rest"), tmp_path)


def kernels():
    """A map for each rule and shape, as the outputs of one model."""
    model = fr.Kernel().fit(TWO[:60]).model
    random = np.random.default_rng(0)
    points = {"centres": random.normal(size=(40, 2)), "values": random.normal(size=40)}
    kinds = [("sum", "smooth"), ("sum", "matern"), ("average", "gaussian"), ("plane", "gaussian")]
    kinds += [("average", "triangular"), ("plane", "parabolic")]
    maps = [
        KernelMap(
            rule=r, shape=s, **points, widths=[0.7, 1], level=0.5, ridge=0.1, widen=r == "plane"
        )
        for r, s in kinds
    ]
    data = fr.Dataset(u=TWO.u[:80], y=random.normal(size=(80, 6)), inputs=TWO.inputs)
    each = dict.fromkeys(("output_offset", "output_scale"), np.arange(1, 7))
    model = model.replace(maps=maps, outputs=data.outputs, delays=(0, 3), **each)
    return fr.validate(model, data[20:], after=data[:20])


def test_every_kind_of_kernel(tmp_path):
    run = kernels()
    assert np.isnan(run.simulated).any()  # an empty box
    check(run, tmp_path)


@pytest.mark.parametrize("library", ["control", "scipy"])
def test_files_for_other_libraries(library, tmp_path):
    run = started("mixed", "carried on")
    fr.export_to(run, tmp_path / "plant.py", library)
    assert_same(run_python(tmp_path / "plant.py", run.data.u), run.simulated)


def test_a_control_object():
    model = started("oe", "warm-up").model
    system = fr.to_control(model).system
    assert (system.dt, system.dcgain()) == (0.25, pytest.approx(model.gain()[0, 0]))


@pytest.mark.skipif(not shutil.which("octave"), reason="no Octave")
def test_matlab_code_in_octave(tmp_path):
    runs = [*(started(name, "carried on") for name in MODELS), kernels()]
    for n, run in enumerate(runs):
        fr.export_to(run, tmp_path / f"plant{n}.mat")
    script = (
        f"for n = 0:{len(runs) - 1}, name = sprintf('plant%d', n); m = load([name '.mat']);"
        "y{n + 1} = {feval(name), feval(name, m.validation.u, true)}; end; save -v6 y.mat y"
    )
    command = ["octave", "--no-gui", "--norc", "--no-history", "--eval", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    for run, both in zip(runs, loadmat(tmp_path / "y.mat")["y"][0], strict=True):
        assert_same(both[0, 0], run.simulated)
        assert_same(both[0, 1], run.model.simulate(run.data.u))
