import shlex

import numpy as np
import pytest

import freerun as fr
from plants import GAIN

CHANNELS = ("-i", "valve", "-o", 3)


def test_orders_are_printed_stored_and_can_be_fitted(freerun, rig, tmp_path):
    arguments = ("orders", rig, *CHANNELS, "--na", "1-6", "--nk", 1)
    found = freerun(*arguments, "--json", "--session", tmp_path / "rig.h5").json
    assert found["tried"] == 60
    stored = fr.Session.open(tmp_path / "rig.h5").orders()
    assert stored.recommended.label == found["recommended"]["label"]
    typed = shlex.split(freerun(*arguments).out.split("To fit it:")[1])
    assert (
        freerun("fit", rig, *CHANNELS, *typed, "--json").json["label"] == stored.recommended.label
    )


def test_estimates(freerun, rig):
    def explore(topic):
        assert "Flow :ok: x" in freerun("explore", topic, rig, *CHANNELS).out
        return freerun("explore", topic, rig, *CHANNELS, "--json").json

    assert explore("delays")["nk"] == [1]
    assert explore("impulse")["step"][-1][0][0] == pytest.approx(GAIN, rel=0.05)
    assert explore("frequency")["magnitude"][2][0][0] == pytest.approx(GAIN, rel=0.1)
    assert np.median(explore("spectra")["disturbance"]) == pytest.approx(0.09, rel=0.3)


def test_distortion_takes_the_whole_record(freerun, tmp_path):
    u = np.tile(np.random.default_rng(0).normal(size=400), 2)
    np.savetxt(tmp_path / "cubic.txt", np.column_stack([u, u + 0.1 * u**3]))
    arguments = ("explore", "distortion", tmp_path / "cubic.txt", "-i", 1, "-o", 2)
    assert "2 period(s) of 400" in freerun(*arguments).out
    assert freerun(*arguments, "--json").json["distortion_percent"][0] > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("orders", "--na", "1:5"), "1-10"),
        (("explore", "impulse", "--period", 5), "does not apply"),
        (("explore", "distortion"), "do not repeat"),
    ],
)
def test_mistakes(freerun, rig, arguments, message):
    run = freerun(*arguments, rig, *CHANNELS)
    assert (run.status, message in run.err) == (2, True)
