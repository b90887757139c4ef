"""NARX() on measured data, on known sparse systems, and beside sysidentpy.

python benchmarks/narx.py silverbox tanks recovery
python benchmarks/narx.py peers --peer PEER_PYTHON

PEER_PYTHON is the interpreter of an environment with sysidentpy 0.9.1.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from threadpoolctl import threadpool_limits

import freerun as fr
from narx_peer import SIX_TERMS
from peer_worker import warm_time
from peers import run_peer

DATA = Path(__file__).parents[2] / "shared" / "data"
SYSTEMS = [  # each term's coefficient and (signal, lag) factors
    {(("y", 1),): 0.2, (("u", 1), ("y", 1)): 0.1, (("u", 2),): 0.9},
    {(): 0.5, (("y", 1),): 0.5, (("u", 2),): 0.8, (("u", 1),) * 2: 1, (("y", 2),) * 2: -0.05},
    {(("y", 1),): 1.5, (("y", 2),): -0.7, (("u", 7),): 0.3, (("y", 1),) * 3: -0.1},
    {(("y", 1),): 0.6, (("u", 1), ("u", 3)): 1, (("u", 4),) * 3: 0.4},
    SIX_TERMS,
]


def record(system, samples, random, equation_noise=0.0, output_noise=0.0):
    total = samples + 50
    signals = {"u": random.uniform(-1, 1, total).tolist(), "y": [0.0] * total}
    for t, e in enumerate(equation_noise * random.normal(size=total - 8), 8):
        for factors, value in system.items():
            for signal, lag in factors:
                value *= signals[signal][t - lag]
            e += value
        signals["y"][t] = e
    noise = output_noise * random.normal(size=samples)
    return np.array(signals["u"][50:]), signals["y"][50:] + noise


def terms_of(model):
    return {tuple(("uy"[signal], lag) for signal, lag in term) for term in model.terms}


def measured(name, estimation, tests, unit):
    fr.NARX(refine=True).fit(estimation[:300])  # compiles
    began = time.process_time()
    fit = fr.NARX().fit(estimation)
    print(f"{name}: {fit.label} in {time.process_time() - began:.1f} s")
    for title, (data, target) in tests.items():
        check = fr.validate(fit.model, data)
        flags = " ".join(diagnostic.name for diagnostic in check.diagnostics)
        print(f"  {title:30}{check.rmse[0]:.3f} {unit} (target {target}) {flags}")


def silverbox():
    file = loadmat(DATA / "silverbox" / "SNLS80mV.mat")
    data = fr.Dataset(u=1e3 * file["V1"].ravel(), y=1e3 * file["V2"].ravel())
    tests = {
        "multisine": (data[105_712:127_400], 0.25),
        "arrow": (data[100:40_575], 0.55),
        "arrow without extrapolation": (data[100:32_100], 0.25),
    }
    measured("Silverbox", data[40_650:105_712], tests, "mV")


def tanks():
    file = pd.read_csv(DATA / "cascaded_tanks" / "dataBenchmark.csv")
    tests = {"validation record": (fr.Dataset(u=file.uVal, y=file.yVal), 0.40)}
    measured("Cascaded tanks", fr.Dataset(u=file.uEst, y=file.yEst), tests, "V")


def recovery(runs=20):
    for noise in ({}, {"equation_noise": 0.02}, {"output_noise": 0.02}):
        exact = []
        for system in SYSTEMS:
            records = (record(system, 1000, np.random.default_rng(s), **noise) for s in range(runs))
            fits = (fr.NARX().fit(fr.Dataset(u=u, y=y)) for u, y in records)
            exact.append(sum(terms_of(fit.model) == set(system) for fit in fits))
        print(f"Exact terms in {runs} records of each system, {noise or 'no noise'}: {exact}")


def peers(python):
    u, y = record(SIX_TERMS, 100_000, np.random.default_rng(0), equation_noise=0.05)

    def compare(name, task, target, remark):
        seconds, found = warm_time(task, u, y, budget=1.0)
        peer = run_peer(python, name, u, y, worker="narx_peer.py")
        theirs = float(peer["seconds"])
        print(
            f"{name:16}{seconds * 1e3:8.2f} ms  peer {theirs * 1e3:8.1f} ms  "
            f"{theirs / seconds:6.1f}x (target {target}x)  {remark(found, peer)}"
        )
        return found

    def losses(fit, peer):
        ours = np.mean((y - fit.model.predict(u, y)[:, 0])[4:] ** 2)
        return f"loss ratio {ours / peer['loss']:.4f}; {len(fit.names)} terms, peer {peer['terms']}"

    method = fr.NARX(na=4, nb=4, nk=1, degree=3)
    fit = compare("NARX selection", lambda u, y: method.fit(fr.Dataset(u=u, y=y)), 20, losses)
    truth = fit.model.replace(
        coefficients=[[[SIX_TERMS[tuple(("uy"[s], k) for s, k in t)] for t in fit.model.terms]]]
    )
    compare(
        "NARX free run",
        lambda u, y: truth.simulate(u, y[:3]),
        100,
        lambda run, peer: f"largest difference {np.abs(run - peer['run']).max():.1e}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["silverbox", "tanks", "recovery", "peers"])
    parser.add_argument("--peer", metavar="PEER_PYTHON")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in arguments.parts:
            peers(arguments.peer) if part == "peers" else globals()[part]()
