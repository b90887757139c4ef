"""Fit times beside the fastest correct peer's, on the same data and one thread.

python benchmarks/peers.py PEER_PYTHON [SEED]

PEER_PYTHON is the interpreter of an environment made from benchmarks/peer-requirements.txt.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from peer_worker import best_time
from systems import excitation, random_plant, random_polynomial, respond

# The method, the plant's order, the samples, and the target ratio.
TASKS = {
    "ARX(4,4,1)": (fr.ARX(na=4, nb=4), 4, 100_000, 2),
    "OE(2,2)": (fr.OE(nb=2, nf=2), 2, 100_000, 10),
    "OE(6,6)": (fr.OE(nb=6, nf=6), 6, 100_000, 10),
    "ARMAX(2,2,2)": (fr.ARMAX(na=2, nb=2, nc=2), 2, 100_000, 30),
    "BJ(2,2,2,2)": (fr.BJ(nb=2, nc=2, nd=2, nf=2), 2, 10_000, 50),
}


def loss(u, y, b, a=(1,), f=(1,), c=(1,), d=(1,), constant=0.0):
    """The mean squared prediction error once the start has died away, the same for both sides."""
    return np.mean(lfilter(d, c, lfilter(a, [1], y) - lfilter(b, f, u) - constant)[500:] ** 2)


def run_peer(python, task, u, y):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "data.npy", [u, y])
        command = [python, Path(__file__).with_name("peer_worker.py"), task, path]
        printed = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    return json.loads(printed.splitlines()[-1])


def compare(python, task, seed):
    method, order, samples, target = TASKS[task]
    random = np.random.default_rng(seed)
    b, f = random_plant(random, order)
    c, d = (random_polynomial(random, 2, (0.3, 0.9)) for _ in range(2))
    noise = {"armax": {"c": c, "d": f}, "bj": {"c": c, "d": d}}.get(method.kind, {})
    u = excitation(random, samples)
    y = respond(random, u, b, f, 20, **noise)[0]
    method.fit(fr.Dataset(u=u[:500], y=y[:500]))
    seconds, fit = best_time(lambda: method.fit(fr.Dataset(u=u, y=y)), budget=1.0)
    model, peer = fit.model, run_peer(python, task, u, y)
    polynomials = {letter: getattr(model, letter).ravel() for letter in "abfcd"}
    ours = loss(u - model.input_offset, y - model.output_offset, **polynomials)
    theirs = peer.pop("seconds")
    print(
        f"{task:14}N={samples:<8}{seconds * 1e3:7.2f} ms  peer {theirs * 1e3:8.1f} ms  "
        f"{theirs / seconds:6.1f}x (target {target}x)  loss ratio {ours / loss(u, y, **peer):.4f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in TASKS:
            compare(sys.argv[1], name, int(sys.argv[2]) if sys.argv[2:] else 0)
