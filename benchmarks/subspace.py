"""Subspace fits beside Octave's moen4, their error as the record grows, and their memory.

python benchmarks/subspace.py [SEED]

Needs Octave with its control package.
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from peer_worker import best_time
from systems import random_polynomial

METHOD = fr.StateSpace(order=6, horizon=15, refine=False, delay=0, feedthrough=True)
TURNS = np.linspace(0.002, 0.498, 200)
OCTAVE = """pkg load control; load {0}/data.mat; seconds = inf;
for k = 1:5
  t = cputime; sys = moen4(iddata(Y, U, 1), 6, 's', 15); seconds = min(seconds, cputime - t);
end
[A, B, C, D] = ssdata(sys); save -v7 {0}/found.mat seconds A B C D"""


def response(a, b, c, d):
    z = np.exp(2j * np.pi * TURNS)[:, None, None]
    return c @ np.linalg.solve(z * np.eye(len(a)) - a, b) + d


def experiment(seed, channels, samples):
    """A sixth-order plant at 20 dB: its data and its true frequency response."""
    random = np.random.default_rng(seed)
    poles = np.roots(random_polynomial(random, 6))
    poles = poles[poles.imag > 0]
    b, c = (random.normal(size=(3, channels, 2)) @ [1, 1j] for _ in range(2))
    u = random.normal(size=(samples, channels))
    y = sum(
        np.outer(lfilter([0, 1], [1, -p], u @ bi), ci).real
        for p, bi, ci in zip(poles, b, c, strict=True)
    )
    y += 0.1 * y.std(axis=0) * random.normal(size=y.shape)
    truth = response(
        np.diag([*poles, *poles.conj()]),
        np.vstack([b, b.conj()]),
        np.vstack([c, c.conj()]).T / 2,
        0,
    )
    return u, y, truth


def error(found, truth):
    return 100 * np.linalg.norm(found - truth) / np.linalg.norm(truth)


def octave(u, y):
    with tempfile.TemporaryDirectory() as folder:
        savemat(Path(folder) / "data.mat", {"U": u, "Y": y})
        command = ["octave-cli", "--eval", OCTAVE.format(folder)]
        subprocess.run(
            command, check=True, capture_output=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        )
        found = loadmat(Path(folder) / "found.mat")
    return found["seconds"].item(), response(*(found[letter] for letter in "ABCD"))


def main(seed=0):
    for channels in (1, 3):
        u, y, truth = experiment(seed, channels, 100_000)
        METHOD.fit(fr.Dataset(u=u[:1000], y=y[:1000]))
        ours, fit = best_time(lambda u=u, y=y: METHOD.fit(fr.Dataset(u=u, y=y)), budget=1.0)
        theirs, peer = octave(u, y)
        print(
            f"{channels} by {channels}: {ours * 1e3:.1f} ms, moen4 {theirs * 1e3:.1f} ms, "
            f"{theirs / ours:.1f}x (target 2x); "
            f"error {error(fit.model.frequency_response(TURNS), truth):.3f} %, "
            f"moen4 {error(peer, truth):.3f} %"
        )
    for samples in (10**3, 10**4, 10**5, 10**6):
        u, y, truth = experiment(seed, 3, samples)
        tracemalloc.start()
        model = METHOD.fit(fr.Dataset(u=u, y=y)).model
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"N = {samples}: error {error(model.frequency_response(TURNS), truth):.3f} %, "
            f"{peak:.0f} MB"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
