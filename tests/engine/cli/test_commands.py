import subprocess
import sys

import pytest

import freerun as fr
from plants import record

CHANNELS = ("--input", "valve", "--output", 3)


def test_inspect(freerun, rig):
    (table,) = freerun("inspect", rig, "--json").json["tables"]
    u, valve = record(900).u, table["channels"][1]
    assert (table["rows"], table["sample_time"]) == (900, 0.5)
    assert (valve["name"], valve["unit"], valve["missing"]) == ("Valve", "%", 0)
    assert (valve["first"], valve["last"], valve["mean"]) == pytest.approx(
        (u[0, 0], u[-1, 0], u.mean())
    )
    assert "Flow :ok: x" in freerun("inspect", rig).out


def test_fit_gives_what_python_gives(freerun, rig):
    options = ("--method", "oe", "--set", "nb=2", "--estimate", "0:500", "--validate", "600:")
    printed = freerun("fit", rig, *CHANNELS, *options, "--json").json
    data = record(900)
    fit = fr.OE(nb=2).fit(data[:500])
    assert (printed["method"], printed["diagnostics"]) == ("oe", [])
    assert printed["parameters"] == pytest.approx(fit.parameters)
    assert printed["validation"]["rmse"] == pytest.approx(fr.validate(fit.model, data[600:]).rmse)


def test_fits_add_up_in_a_session(freerun, rig, tmp_path):
    session = tmp_path / "rig.h5"
    printed = [
        freerun("fit", rig, *CHANNELS, *options, "--session", session, "--json").json
        for options in (("--method", "arx"), ("--method", "bj", "--refits", 10))
    ]
    shown = freerun("show", session, "--json").json
    assert shown["fits"] == printed
    assert printed[1]["refits"]["runs"] == 10
    assert len(shown["datasets"]) == len(fr.Session.open(session).recordings) == 1
    text = freerun("show", session).out
    assert text.index("BJ 2/2/2/2/1") < text.index("ARX 2/2/1")


def test_the_text_says_on_which_data_it_scored(freerun, rig):
    assert "validation data, rows 600:900" in freerun("fit", rig, *CHANNELS).out
    assert "Scored on estimation data" in freerun("fit", rig, *CHANNELS, "--estimate", ":").out


def test_options_are_listed(freerun):
    assert "Box-Jenkins" in freerun("options").out
    assert "Delay in samples" in freerun("options", "oe").out
    assert "decimal" in freerun("options", "read").out


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (("--set", "na=1000000"), "less than or equal to 200"),
        (("--set", "nf=2"), "no option 'nf'"),
        (("--set", "na"), "NAME=VALUE"),
        (("--method", "magic"), "no method 'magic'"),
        (("--estimate", "0:5"), "Too few samples"),
        (("--estimate", "first half"), "not a range"),
        (("--input", "pump"), "no channel 'pump'"),
        (("--sample-time", "0"), "greater than 0"),
    ],
)
def test_a_mistake_prints_one_message(freerun, rig, extra, message):
    result = freerun("fit", rig, *CHANNELS, *extra, "--json")
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert result.err.count("\n") == 1


def test_a_data_file_is_never_taken_for_the_session(freerun, rig):
    before = rig.read_bytes()
    assert freerun("fit", rig, *CHANNELS, "--session", rig).status == 2
    assert rig.read_bytes() == before


def test_as_a_process(tmp_path):
    (tmp_path / "empty.csv").touch()
    command = [sys.executable, "-m", "freerun", "inspect", tmp_path / "empty.csv"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "empty" in result.stderr
    assert "Traceback" not in result.stderr


def test_check_gives_a_remedy_that_fit_takes(freerun, rig):
    assert freerun("check", rig, *CHANNELS).out == "No faults found.\n"
    drift = ("--prepare", "derive name='bad flow' expression='`Flow :ok: x` + max(t, 0) / 20'")
    channels = ("--input", "valve", "--output", "bad flow", *drift)
    (finding,) = freerun("check", rig, *channels, "--json").json["findings"]
    remedy = finding["remedy"]["arguments"]
    fit = freerun("fit", rig, *channels, *remedy, "--method", "oe", "--json").json
    assert (finding["name"], fit["diagnostics"]) == ("drift", [])
    assert fit["preparation"][1]["slopes"][0][0] == pytest.approx(0.05, rel=0.05)


def test_files_are_joined_as_channels(freerun, rig, tmp_path):
    lines = [line.split(",") for line in rig.read_text().splitlines()]
    for name, column in (("u.csv", 1), ("y.csv", 2)):
        (tmp_path / name).write_text("".join(f"{cells[0]},{cells[column]}\n" for cells in lines))
    files = (tmp_path / "u.csv", tmp_path / "y.csv")
    joined = freerun("fit", *files, "--join", "-i", 2, "-o", 4, "--json").json
    whole = freerun("fit", rig, *CHANNELS, "--json").json
    assert joined["parameters"] == pytest.approx(whole["parameters"])
