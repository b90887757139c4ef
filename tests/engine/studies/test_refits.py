import numpy as np
import pytest

import freerun as fr
from freerun.studies import runner
from plants import GAIN, coupled, record, step_test


def test_scatter_matches_that_of_real_repeats_under_coloured_noise():
    def data(seed):
        return record(1000, seed, d=[1, -0.9], hold=8)

    repeats = np.std([fr.OE().fit(data(seed)).values for seed in range(1, 150)], axis=0)
    refits = fr.refit(fr.OE().fit(data(0)), data(0), runs=150)
    np.testing.assert_allclose(refits.parameters.std(axis=0), repeats, rtol=0.3)
    assert np.quantile(refits.gains, 0.005) < GAIN < np.quantile(refits.gains, 0.995)
    assert (np.sign(refits.poles.imag) == np.sign(refits.poles[0].imag)).all()


def test_the_band_holds_the_true_response():
    inside = []
    for seed in range(40):
        data = step_test(noise=0.3, seed=seed)
        session = fr.Session().with_data(data).with_fit(fr.OE(nb=1, nf=1)).with_refits(runs=40)
        low, high = session.result().refits.band(session.validation().simulated)
        truth = step_test(noise=0).y
        inside.append(np.mean((low <= truth) & (truth <= high)))
        assert (high - low).max() < 0.6
    assert np.mean(inside) > 0.88


def test_a_biased_method_scatters_about_its_own_estimate():
    data = record(noise=1)
    fit = fr.ARX().fit(data)
    for name, (low, high) in fr.refit(fit, data, runs=30).intervals.items():
        assert low < fit.parameters[name] < high


def test_several_outputs_with_a_noise_model():
    data = coupled(600)
    fit = fr.ARX(na=1, nb=1).fit(data)
    scatter = fr.refit(fit, data, runs=200).parameters.std(axis=0)
    np.testing.assert_allclose(scatter, list(fit.standard_errors.values()), rtol=0.25)


def test_numbers_depend_on_the_seed_and_not_on_the_workers(monkeypatch):
    data = record(300)
    fit = fr.ARX().fit(data)
    alone = fr.refit(fit, data, runs=12, seed=5)
    monkeypatch.setattr(runner, "_WORTH_WORKERS", 0)
    with runner.workers(2) as executor:
        assert fr.refit(fit, data, runs=12, seed=5, executor=executor) == alone
    assert fr.refit(fit, data, runs=12, seed=6).parameters[0, 0] != alone.parameters[0, 0]


def test_failed_runs_are_counted():
    class Fussy(fr.ARX):
        def _fit(self, data, progress):
            if int(data.y[-1, 0] * 1e6) % 2:
                raise fr.FreerunError("odd")
            return super()._fit(data, progress)

    data = record(200)
    refits = fr.refit(fr.ARX().fit(data).replace(method=Fussy()), data, runs=30)
    assert refits.runs == 30
    assert set(refits.failures) == {"odd"}


def test_cancel():
    data = record(200)
    progress = fr.Progress(lambda fraction, _: fraction > 0 and progress.cancel())
    with pytest.raises(fr.Cancelled):
        fr.refit(fr.ARX().fit(data), data, runs=100_000, progress=progress)
