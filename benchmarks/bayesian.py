"""Bayesian ARX over many runs: structure, coverage, forgetting, and the time of a subset search.

python benchmarks/bayesian.py
"""

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from coloured_noise import SECOND_ORDER, show
from peer_worker import best_time

RUNS = 1000
TRUE_TERMS = ("y(t-1)", "y(t-2)", "u(t-1)", "u(t-2)")


def record(seed, noise=0.5, second=0.5, samples=500, change=0.0):
    """`change` is added to the gain halfway."""
    random = np.random.default_rng(seed)
    u, gain = random.normal(size=samples), 1 + change * (np.arange(samples) >= samples // 2)
    forcing = gain * lfilter([0, 1, second], [1], u) + noise * random.normal(size=samples)
    return fr.Dataset(u=u, y=lfilter([1], SECOND_ORDER, forcing))


def structure():
    method = fr.BayesianARX(na=6, nb=6, nk=0)
    for noise, second, wins, among in (
        (0.5, 0.5, "at least 0.98", ""),
        (2, 0.5, "0.92 ± 0.05", ""),
        (0.5, 0.1, "0.34", "0.97"),
    ):
        found = [method.fit(record(run, noise, second)).details[2] for run in range(RUNS)]
        name = f"Noise {noise}, {second} u2: true subset"
        show(f"{name} first", np.mean([f.named(0) == TRUE_TERMS for f in found]), wins)
        if among:
            leading = [TRUE_TERMS in map(f.named, range(5)) for f in found]
            show(f"{name} in the first five", np.mean(leading), among)


def coverage():
    truth, covered = [-1.5, 0.7, 1, 0.5], []
    for run in range(RUNS):
        posterior, fresh = fr.BayesianARX().fit(record(run)).details[1], record(RUNS + run)
        low, high = np.array(list(posterior.intervals().values())[:4]).T
        quiet, loud = posterior.marginals.noise_interval()
        below, above = posterior.predict(fresh).interval()
        predicted = ((below < fresh.y) & (fresh.y < above))[2:].mean()
        covered.append([*(low < truth) & (truth < high), quiet[0, 0] < 0.5 < loud[0, 0], predicted])
    names = ("a1", "a2", "b1", "b2", "the noise level", "the next output")
    for name, share in zip(names, np.mean(covered, axis=0), strict=True):
        show(f"95 % intervals of {name} cover", share, "0.93 to 0.97")


def clean_data():
    for noise in (1e-2, 1e-4, 1e-8):
        data = record(0, noise)
        plain = fr.ARX().fit(data).model.noise_variance[0]
        ratio = fr.BayesianARX().fit(data).model.noise_variance[0] / plain
        show(f"Noise {noise:g}: its variance over that of ARX", ratio, "1")


def forgetting():
    for name, change in (("steady plant", 0.0), ("gain doubles", 1.0)):
        sets = (record(run, samples=1000, change=change) for run in range(100))
        chosen = [fr.BayesianARX(forgetting="auto").fit(data).method.forgetting for data in sets]
        print(f"Factor chosen, {name}: 5, 50 and 95 %", np.percentile(chosen, [5, 50, 95]))


def search():
    for candidates, limit in ((20, 1), (100, 5)):
        method, data = fr.BayesianARX(na=candidates // 2, nb=candidates // 2), record(0)
        seconds, fit = best_time(lambda m=method, d=data: m.fit(d), budget=1.0)
        assert fit.details[2].named(0) == TRUE_TERMS
        kind = "exact" if fit.details[2].exact else "local"
        show(f"Search over {candidates} candidates, {kind}: seconds", seconds, f"under {limit}")


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in (structure, coverage, clean_data, forgetting, search):
            part()
