"""Recursive estimation beside sysidentpy, and k-means beside scikit-learn, on one thread.

python benchmarks/estimator_peers.py PEER_PYTHON [SEED]

PEER_PYTHON is the interpreter of an environment with sysidentpy and scikit-learn.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from peer_worker import best_time

SAMPLES, GROUPS, FORGETTING = 100_000, 1000, 0.99


def regressors(u, y):
    return np.column_stack([x[4 - lag : -lag] for x in (-y, u) for lag in range(1, 5)])


def inertia(points, labels):
    sizes = np.maximum(np.bincount(labels), 1)
    return sum(np.sum((x - (np.bincount(labels, x) / sizes)[labels]) ** 2) for x in points.T)


def peer(task, path):
    """Runs in the peers' environment. The recursion is given its regressors ready made."""
    data = np.load(path)
    if task == "recursive":
        from sysidentpy.parameter_estimation import RecursiveLeastSquares

        rows, target = regressors(*data), data[1, 4:, None]
        seconds, theta = best_time(
            lambda: RecursiveLeastSquares(lam=FORGETTING).optimize(rows, target)
        )
        print(json.dumps([seconds, theta.ravel().tolist()]))
    else:
        from sklearn.cluster import KMeans

        seconds, found = best_time(lambda: KMeans(GROUPS, n_init=1, random_state=0).fit(data))
        print(json.dumps([seconds, inertia(data, found.labels_)]))


def run_peer(python, task, data):
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "data.npy", data)
        printed = subprocess.check_output(
            [python, __file__, "--peer", task, path], env=os.environ | threads
        )
    return json.loads(printed.splitlines()[-1])


def report(task, ours, theirs, target, ratio):
    print(
        f"{task:26}{ours * 1e3:8.1f} ms  peer {theirs * 1e3:8.1f} ms  {theirs / ours:6.1f}x "
        f"(target {target}x)  loss ratio {ratio:.4f}"
    )


def compare(python, seed):
    import freerun as fr
    from freerun.numerics.kmeans import kmeans
    from systems import excitation, random_plant, respond

    random = np.random.default_rng(seed)
    u = excitation(random, SAMPLES)
    y = respond(random, u, *random_plant(random, 4), 20)[0]
    method = fr.BayesianARX(na=4, nb=4, forgetting=FORGETTING, offset=False)
    method.fit(fr.Dataset(u=u[:500], y=y[:500]))
    seconds, fit = best_time(lambda: method.fit(fr.Dataset(u=u, y=y)), budget=1.0)
    theirs, theta = run_peer(python, "recursive", [u, y])
    rows, weights = regressors(u, y), FORGETTING ** np.arange(SAMPLES - 4)[::-1]
    own, other = (weights @ (y[4:] - rows @ each) ** 2 for each in (fit.values, theta))
    report("Recursive, 8 parameters", seconds, theirs, 20, own / other)

    blobs = 10 * random.normal(size=(GROUPS, 4))[random.integers(GROUPS, size=SAMPLES)]
    for name, points in (
        ("regression rows", np.column_stack([y[4:], rows[:, [0, 1, 4]]])),
        ("blobs", blobs + 0.3 * random.normal(size=blobs.shape)),
    ):
        kmeans(points[:500], 5)
        seconds, labels = best_time(lambda p=points: kmeans(p, GROUPS), budget=1.0)
        theirs, other = run_peer(python, "k-means", points)
        report(f"k-means, {name}", seconds, theirs, 5, inertia(points, labels) / other)


if __name__ == "__main__":
    if sys.argv[1] == "--peer":
        peer(*sys.argv[2:])
    else:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            compare(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0)
