import numpy as np
import pytest

import freerun as fr
from freerun.search.auto.method import _Search


@pytest.fixture
def mixer(freerun, tmp_path):
    assert freerun("example", "mixer", tmp_path / "mixer.csv").status == 0
    return tmp_path / "mixer.csv"


def test_an_example_reads_back_as_it_was_made(freerun, mixer):
    made, read = fr.example("mixer"), fr.read(mixer).dataset([2, 3], [4, 5])
    assert (read.inputs, read.outputs, read.sample_time) == (made.inputs, made.outputs, 5)
    np.testing.assert_allclose(read.y, made.y, rtol=1e-12)
    assert "exists already" in freerun("example", "mixer", mixer).err
    assert "Air heater" in freerun("example").out


def test_columns_go_by_range_unless_that_is_a_name(freerun, mixer):
    printed = freerun("fit", mixer, "-i", "2-3", "-o", "4-5", "--json").json
    assert printed["inputs"] + printed["outputs"] == [
        "hot valve",
        "cold valve",
        "level",
        "temperature",
    ]
    assert "no channel '3-2'" in freerun("fit", mixer, "-i", "3-2", "-o", 4).err
    mixer.write_text(mixer.read_text("utf-8").replace("cold valve", "2-3"), "utf-8")
    assert freerun("fit", mixer, "-i", "2-3", "-o", 4, "--json").json["inputs"] == ["2-3"]


def test_a_large_model_is_cut_short_until_it_is_asked_for(freerun, mixer, tmp_path):
    large = ("fit", mixer, "-i", "2-3", "-o", "4-5", "--set", "na=15", "--set", "nb=15")
    brief = freerun(*large, "--session", tmp_path / "work.h5").out
    full = freerun(*large, "--full").out
    assert "--full" in brief
    assert "Free run" in brief
    assert len(brief) < len(full) / 2
    assert "b15[temperature,cold valve]" in full
    assert freerun("show", tmp_path / "work.h5", "--fit", 1).out == full
    freerun("export", tmp_path / "work.h5", tmp_path / "plant.c")
    assert len((tmp_path / "plant.h").read_text("utf-8").splitlines()) < 60


def interrupt(*_arguments, **_options):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        ((_Search, "finish"), ("--method", "auto", "--set", "effort=quick")),
        ((fr.Session, "with_refits"), ("--refits", 10)),
    ],
)
def test_ctrl_c_keeps_the_best_model_so_far(freerun, rig, tmp_path, monkeypatch, stage, options):
    monkeypatch.setattr(*stage, interrupt)
    run = freerun("fit", rig, "-i", 2, "-o", 3, *options, "--session", tmp_path / "w.h5", "--json")
    assert (run.status, run.json["diagnostics"][-1]["name"]) == (130, "stopped")
    assert fr.Session.open(tmp_path / "w.h5").result().fit.parameters == run.json["parameters"]


def test_a_slow_smooth_input_is_no_step_test():
    time = np.arange(700)
    u = np.sin(time / 40) + np.sin(time / 23 + 1)
    y = fr.PolynomialModel.siso(b=[0, 0.1], f=[1, -0.9]).simulate(u)[:, 0]
    data = fr.Dataset(u=u, y=y + np.random.default_rng(0).normal(0, 0.05, 700))
    assert "held-out parts" in fr.Auto(effort="quick").fit(data).diagnostics[0].message


def test_a_nonlinear_model_gets_advice_of_its_own_and_no_alarm_for_its_limit():
    random = np.random.default_rng(0)
    u, slow = random.normal(size=900), fr.PolynomialModel.siso(b=[0, 0.1], f=[1, -0.9])
    y = slow.simulate(u)[:, 0] + slow.simulate(random.normal(0, 0.2, 900))[:, 0]
    session = fr.Session().with_data(fr.Dataset(u=u, y=y.clip(max=0.3)))
    linear = session.with_fit(fr.ARX()).result()
    narx = session.with_fit(fr.NARX(terms=("u(t-1)", "u(t-1)^2"))).result()
    assert "clipping" in [found.name for found in linear.diagnostics]
    assert "clipping" not in [found.name for found in narx.diagnostics]
    assert narx.scores.verdict == "dynamics missed"
    assert "more lags" in narx.scores.advice
