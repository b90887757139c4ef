"""Make the sample session of a new format version: python tests/released/make_session.py

A sample is made once, when its version is released, and is never made again.
"""

import lzma
import tempfile
from pathlib import Path

import numpy as np

import freerun as fr
from freerun.registry import METHODS
from freerun.session.storage import FORMAT_VERSION
from freerun.session.study_files import ready_made_studies

HEATER = fr.example("heater")[:360]
VARIANTS = [
    fr.StateSpace(order=2, refine=False),
    fr.BayesianARX(forgetting="auto"),
    fr.RGWLS(groups=20),
    fr.NARX(na=1, nb=1, mapping="nadaraya-watson"),
    fr.WienerHammerstein(order_in=1, order_out=1, process_noise=True),
]
STEPS = [
    fr.Rename(channel="temperature", name="air"),
    fr.Keep(start=1),
    fr.Drop(start=20, stop=21),
    fr.Resample(sample_time=HEATER.sample_time),
    fr.MarkOutliers(),
    fr.MarkClipped(channel="air", high=1000),
    fr.HoldInputs(),
    fr.Derive(name="watts", expression="0.3 * power", unit="W"),
    fr.Shift(channel="watts", samples=1),
    fr.Scale(channel="air", factor=2),
    fr.Filter(low_pass=0.3 / HEATER.sample_time),
    fr.Decimate(factor=2),
    fr.Detrend(),
]


TYPED_STUDY = fr.Study(
    truth={"kind": "continuous"},
    design={"input": {"kind": "chirp"}},
    estimators={"OE": fr.OE(nb=1, nf=1)},
    sweep={"input": ["chirp", "multisine"]},
    runs=2,
)


def as_text(data):
    return "u,y\n" + "\n".join(
        f"{u:.5g},{y:.5g}" for u, y in zip(data.u[:, 0], data.y[:, 0], strict=True)
    )


def static_rows():
    u = np.random.default_rng(0).uniform(0, 3, (60, 2))
    return fr.Dataset(u=u, y=u[:, 0] ** 2 - 2 * np.sin(u[:, 1]), sample_time=None)


def everything():
    session = fr.Session().with_data(HEATER).with_orders(na=(1, 2), nb=(1, 2))
    for method in [*(owner() for owner in METHODS.values()), *VARIANTS]:
        session = session.with_fit(method)
    session = session.with_refits(1, runs=4)
    session = session.with_study(fr.run_study(fr.study_of(session).replace(runs=2)))
    session = session.with_data(HEATER, ["watts"], ["air"], steps=STEPS).with_fit(fr.ARX())
    pasted = fr.read_text(as_text(fr.example("stage")[:600]), separator="comma")
    session = session.with_data(pasted, ["u"], ["y"]).with_fit(fr.Auto(effort="quick"))
    session = fr.with_model(session, session.result().fit, pasted)
    session = session.with_study(fr.run_study(TYPED_STUDY))
    session = session.with_data(static_rows())
    for options in ({"regressor": "local-linear"}, {"working_sample": True}, {}):
        session = session.with_fit(fr.Kernel(**options))
    for name in ready_made_studies():
        session = session.with_study(fr.run_study(fr.read_study(name).replace(runs=2)))
    return session


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        everything().save(path := Path(folder) / "session.h5")
        with lzma.open(Path(__file__).with_name(f"format-{FORMAT_VERSION}.h5.xz"), "xb") as packed:
            packed.write(path.read_bytes())
