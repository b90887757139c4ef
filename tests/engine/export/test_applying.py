"""A saved model on another recording."""

import runpy

import numpy as np
import pytest

import freerun as fr
from plants import record, recording

OLD, NEW = record(900, noise=0.05, hold=3), record(400, seed=1, noise=0, hold=3)
U, Y = NEW.u[:, 0], NEW.y[:, 0]


@pytest.fixture(scope="module")
def session():
    """The input is made from two raw channels, and the output is scaled."""
    raw = recording(a=OLD.u[:, 0] - 1, b=np.ones(900), y=OLD.y[:, 0] / 10, spare=np.zeros(900))
    steps = [
        fr.Keep(stop=400),
        fr.Derive(name="u", expression="a + b"),
        fr.Scale(channel="spare", factor=2),
        fr.Scale(channel="y", factor=10),
        fr.MarkOutliers(),
    ]
    work = fr.Session().with_data(raw, ["u"], ["y"], steps=steps, sample_time=0.5)
    return work.with_fit(fr.OE())


def test_the_preparation_is_repeated(session):
    run = fr.apply_model(session, recording(Y=Y / 10, b=U / 2, a=U / 2))
    assert run.fit_percent[0] > 99
    np.testing.assert_allclose(run.data.u, NEW.u)
    assert run.data.sample_time == 0.5


def test_other_names_are_given_in_order(session):
    new = recording(p=U, q=0 * U, r=Y / 10)
    assert fr.apply_model(session, new, ["p", "q"], ["r"]).fit_percent[0] > 99
    with pytest.raises(fr.FreerunError, match="stand for the model's inputs: 'a', 'b'"):
        fr.apply_model(session, new)


def test_names_that_have_changed_places():
    model = fr.OE().fit(OLD).model
    assert fr.apply_model(model, recording(u=Y, y=U), ["y"], ["u"]).fit_percent[0] > 99


def test_without_outputs_it_starts_at_rest(session):
    run = fr.apply_model(session, recording(a=np.full(50, 2.0), b=np.zeros(50)))
    np.testing.assert_allclose(run.simulated, 15, rtol=0.02)


def test_another_rate_or_unit_is_refused(session):
    with pytest.raises(fr.FreerunError, match=r"sample time is 0\.5 s"):
        fr.apply_model(session, recording(a=U, b=U, y=Y, sample_time=0.1))
    model = session.result().fit.model.replace(inputs=[fr.Channel(name="u", unit="bar")])
    new = recording(u=U).relabelled(0, [fr.Channel(name="u", unit="kPa")])
    with pytest.raises(fr.FreerunError, match="is in kPa, and the model takes it in bar"):
        fr.apply_model(model, new)


def test_it_is_kept_in_a_session(session, tmp_path):
    new = recording(a=U, b=0 * U, y=Y / 10)
    fr.with_model(session, session, new).save(tmp_path / "work.h5")
    work = fr.Session.open(tmp_path / "work.h5")
    scores = work.result().scores
    assert scores.rmse == pytest.approx(fr.apply_model(session, new).rmse)
    assert (scores.basis, work.result().diagnostics) == ("validation data, rows 50:400", ())
    with pytest.raises(fr.FreerunError, match="fitted to other data"):
        work.with_refits()
    fr.export_to(work, tmp_path / "again.py", "script")
    assert runpy.run_path(str(tmp_path / "again.py"))["session"].result().scores == scores


def test_a_static_model():
    x = np.random.default_rng(0).uniform(-2, 2, 260)
    model = fr.Kernel().fit(fr.Dataset(u=x[:200], y=np.sin(x[:200]), sample_time=None)).model
    new = recording(u=x[200:], y=np.sin(x[200:]))
    assert fr.apply_model(model, new).fit_percent[0] > 95
    assert fr.with_model(fr.Session(), model, new).result().scores.fit_percent[0] > 95
