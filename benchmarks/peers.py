"""Fit times beside the fastest correct peer's, on the same data and one thread.

python benchmarks/peers.py PEER_PYTHON [--seed N] [--only TEXT]

PEER_PYTHON is the interpreter of an environment made from benchmarks/peer-requirements.txt.
To add a row, give it a name in ROWS here, and the same name in PEERS in peer_worker.py.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from peer_worker import warm_time
from systems import excitation, random_plant, random_polynomial, respond


@dataclass(frozen=True)
class Row:
    target: float  # the peer's time over ours
    data: Callable  # (random) -> u, y
    fit: Callable  # (u, y) -> anything; this is what is timed
    losses: Callable  # (u, y, what `fit` gave, the peer's dict) -> our loss, the peer's


def plant_data(order, samples, random, noise="oe"):
    b, f = random_plant(random, order)
    c, d = (random_polynomial(random, 2, (0.3, 0.9)) for _ in range(2))
    colour = {"armax": {"c": c, "d": f}, "bj": {"c": c, "d": d}}.get(noise, {})
    u = excitation(random, samples)
    return u, respond(random, u, b, f, 20, **colour)[0]


def loss(u, y, b, a=(1,), f=(1,), c=(1,), d=(1,)):
    """The mean squared prediction error once the start has died away, the same for both sides."""
    return np.mean(lfilter(d, c, lfilter(a, [1], y) - lfilter(b, f, u))[500:] ** 2)


def polynomial_losses(u, y, fit, peer):
    model = fit.model
    polynomials = {letter: getattr(model, letter).ravel() for letter in "abfcd"}
    return loss(u - model.input_offset, y - model.output_offset, **polynomials), loss(u, y, **peer)


def polynomial(method, order, samples, target):
    data = partial(plant_data, order, samples, noise=method.kind)
    return Row(target, data, lambda u, y: method.fit(fr.Dataset(u=u, y=y)), polynomial_losses)


def search(u, y):
    return fr.search_orders(fr.Dataset(u=u, y=y), na=(1, 10), nb=(1, 10), nk=(1, 10))


def search_losses(u, y, orders, peer):
    """Of each side's best predictor. Our time also covers the free runs and the recommendation."""
    method = orders.method(orders.prediction_errors.argmin())
    return polynomial_losses(u, y, method.fit(fr.Dataset(u=u, y=y)), peer)


ROWS = {
    "ARX(4,4,1)": polynomial(fr.ARX(na=4, nb=4), 4, 100_000, target=2),
    "ARX search": Row(200, partial(plant_data, 4, 100_000), search, search_losses),
    "OE(2,2)": polynomial(fr.OE(nb=2, nf=2), 2, 100_000, target=10),
    "OE(6,6)": polynomial(fr.OE(nb=6, nf=6), 6, 100_000, target=10),
    "ARMAX(2,2,2)": polynomial(fr.ARMAX(na=2, nb=2, nc=2), 2, 100_000, target=30),
    "BJ(2,2,2,2)": polynomial(fr.BJ(nb=2, nc=2, nd=2, nf=2), 2, 10_000, target=50),
}


def run_peer(python, name, u, y, worker="peer_worker.py"):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "data.npz", u=u, y=y)
        command = [python, Path(__file__).with_name(worker), name, path]
        subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        with np.load(path) as found:
            return dict(found)


def compare(python, name, seed):
    row = ROWS[name]
    u, y = row.data(np.random.default_rng(seed))
    seconds, found = warm_time(row.fit, u, y, budget=1.0)
    peer = run_peer(python, name, u, y)
    theirs = float(peer.pop("seconds"))
    our_loss, their_loss = row.losses(u, y, found, peer)
    print(
        f"{name:20}N={len(y):<8}{seconds * 1e3:7.2f} ms  peer {theirs * 1e3:8.1f} ms  "
        f"{theirs / seconds:6.1f}x (target {row.target}x)  loss ratio {our_loss / their_loss:.4f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="Only the rows whose names hold this text")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in ROWS:
            if arguments.only in name:
                compare(arguments.python, name, arguments.seed)
