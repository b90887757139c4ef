"""Reference values for the public data in ../shared."""

import numpy as np
import pytest

import freerun as fr
from plants import names


def test_hair_dryer(shared):
    data = fr.read(shared / "data/daisy/dryer.dat").dataset([1], [2], sample_time=0.08)[:300]
    centred = data.replace(u=data.u - data.u.mean(), y=data.y - data.y.mean())
    fit = fr.ARX(na=2, nb=2, nk=3, offset=False).fit(centred)
    np.testing.assert_allclose(fit.values, [-1.2737, 0.3935, 0.0666, 0.0445], atol=1e-4)


def test_gas_furnace(shared):
    data = fr.read(shared / "data/gas_furnace/gas-furnace.csv").dataset([1], [2], sample_time=9)
    fit = fr.BJ(nb=3, nc=0, nd=2, nf=2, nk=3).fit(data)
    reference = [-0.530, -0.371, -0.510, -0.566, 0.012, -1.532, 0.633]
    np.testing.assert_allclose(fit.values, reference, atol=0.002)
    assert not fit.diagnostics


def test_wiener_hammerstein_benchmark(shared):
    data = fr.read(shared / "data/wh2009/WienerHammerBenchmark.csv").dataset([1], [2])
    fit = fr.OE(nb=6, nf=6).fit(data[5200:105_200])
    assert fr.validate(fit.model, data[105_200:184_000]).rmse[0] <= 0.0434
    assert not fit.diagnostics


@pytest.mark.parametrize("method", [fr.OE(nb=1, nf=1), fr.OE(), fr.ARX(), fr.ARMAX(), fr.BJ()])
def test_heaters_idle_at_room_temperature(shared, method):
    fit = method.fit(fr.read(shared / "data/tclab/two_heaters.txt").dataset([2, 3], [4, 5]))
    assert fit.method.initial_state == "rest"
    np.testing.assert_allclose(fit.model.simulate(np.zeros((50, 2))), 20.5, atol=2)
    assert "feedback" not in names(fit)


def test_one_heater_does_not_determine_a_first_order_gain(shared):
    data = fr.read(shared / "data/tclab/step.csv").dataset([2], [3])
    assert "gain-depends-on-start" in names(fr.OE(nb=1, nf=1).fit(data))


def test_ball_and_beam_is_ranked_by_prediction(shared):
    recording = fr.read(shared / "data/daisy/ballbeam.dat")
    session = fr.Session().with_data(recording, [1], [2], estimation=(0, 500))
    session = session.with_fit(fr.OE()).with_fit(fr.ARX(na=4, nb=4))
    scores, ranking = session.result().scores, session.ranking()
    assert (ranking.measure, ranking.order) == ("horizon_percent", [2, 1])
    assert scores.horizon == 20
    assert scores.baseline_percent[0] == pytest.approx(16, abs=2)
    assert scores.horizon_percent[0] > 50
