"""Wiener-Hammerstein fits against their targets: python benchmarks/blocks.py PART...

example   Giordano and Sjöberg's example with known blocks, beside the Cramér-Rao bound
random    random systems, by least squares and by default, with and without process noise
rigs      simulated circuits with model error, with each safeguard switched off in turn
wh2009, process_noise   the measured benchmarks in ../shared
peer=PYTHON   beside jax-sysid, in an environment made with `pip install jax-sysid==1.1.0`
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from block_systems import NONLINEARITIES, RandomSystem, rig
from freerun.methods.block_oriented import process_noise as likelihood_stage
from freerun.methods.block_oriented import search
from peer_worker import best_time

FOLDER = Path(__file__).parents[2] / "shared" / "data"
CUBIC = np.polynomial.Polynomial([1, 1, 0.01, 0.01])


def timed(method, data):
    began = time.process_time()
    return method.fit(data), time.process_time() - began


def rmse(model, data, warm_up=100):
    errors = data.y - model.simulate(data.u, data.y[:warm_up])
    return float(np.sqrt(np.mean(errors[warm_up:] ** 2)))


def example(runs=100):
    blocks = {"f_in": (1, -0.4), "f_out": (1, -0.8)}
    swapped = {"f_in": blocks["f_out"], "f_out": blocks["f_in"]}
    methods = {
        "PEM": fr.WienerHammerstein(degree=3, process_noise=False, **blocks),
        "ML": fr.WienerHammerstein(
            degree=3, process_noise=True, noise_order=0, measurement_noise=1, **blocks
        ),
    }
    for name, method in methods.items():
        values, errors, right = [], [], 0
        for seed in range(1000, 1000 + runs):
            u, w, e = np.random.default_rng(seed).normal(size=(3, 1000))
            z = CUBIC(lfilter([1], blocks["f_in"], u) + 4 * w)
            data = fr.Dataset(u=u, y=lfilter([1], blocks["f_out"], z) + e)
            fit = method.fit(data)
            right += fit.criteria.bic < method.replace(**swapped).fit(data).criteria.bic
            values.append(fit.values)
            errors.append(np.sqrt(fit.covariance.diagonal()))
        print(f"{name}: right split in {100 * right / runs:.1f} % of {runs} runs")
        for parameter, found, error in zip(
            fit.names, np.transpose(values), np.transpose(errors), strict=True
        ):
            print(
                f"  {parameter:5}mean {found.mean():.4f} ± {found.std() / runs**0.5:.4f}  "
                f"spread {found.std():.4f}  mean standard error {error.mean():.4f}"
            )
    print("Cramér-Rao bound, were e zero:", bound().round(4))


def bound(samples=1000):
    """With no e, z = f(x) is seen exactly, and its density is that of w over the slope of f."""
    random, slope = np.random.default_rng(0), CUBIC.deriv()
    w = 4 * random.normal(size=1_000_000)
    x = lfilter([1], [1, -0.4], random.normal(size=len(w))) + w
    pull = (w / 16 + slope.deriv()(x) / slope(x)) / slope(x)
    scores = [x**k * pull - k * x ** max(k - 1, 0) / slope(x) for k in range(4)]
    scores = np.array([*scores, (w**2 / 16 - 1) / 4])
    return np.sqrt(np.diag(np.linalg.inv(scores @ scores.T / len(w))) / samples)


def random(repeats=3, samples=3000):
    print("Free-run error on fresh data without noise, in % of the output: median (worst)")
    for process in (0.0, 0.7):
        errors, chosen = [], []
        cases = product(range(repeats), NONLINEARITIES, (False, True), (False, True))
        for seed, (_, shape, coloured, binary) in enumerate(cases, 500):
            system = RandomSystem(seed, shape, process, coloured, binary)
            data, fresh = system.record(samples), system.record(samples, noisy=False)
            fit = fr.WienerHammerstein().fit(data)
            plain = next(d for d in fit.details if d.kind == "block-stages").least_squares
            errors.append(
                [100 * rmse(m, fresh) / fresh.y.std() for m in (plain or fit.model, fit.model)]
            )
            chosen.append(fit.method.process_noise)
        (middle, own), (worst, own_worst) = np.median(errors, axis=0), np.max(errors, axis=0)
        print(
            f"  sd of w {process}: least squares {middle:.2f} ({worst:.1f}), default {own:.2f} "
            f"({own_worst:.1f}); process noise chosen in {sum(chosen)} of {len(chosen)}"
        )


def rigs(count=4, samples=15_000):
    modules = (search, likelihood_stage)
    variants = {
        "least squares": (False, []),
        "default": (None, []),
        "only the 1 % floor": (None, [(module, "floor_matters") for module in modules]),
        "no check of the mean": (None, [(likelihood_stage, "_misfit")]),
    }
    print("Free-run error on fresh data without noise, in % of the output")
    for name, (noise, switched_off) in variants.items():
        errors = []
        for seed in range(21, 21 + count):
            with ExitStack() as stack:
                for target in switched_off:
                    stack.enter_context(patch.object(*target, return_value=False))
                fit = fr.WienerHammerstein(process_noise=noise).fit(rig(seed, samples))
            fresh = rig(seed, 10_000, noisy=False)
            errors.append(100 * rmse(fit.model, fresh) / fresh.y.std())
        print(f"  {name:22}mean {np.mean(errors):.1f}", np.round(errors, 1), flush=True)


def wh2009():
    data = fr.read(FOLDER / "wh2009" / "WienerHammerBenchmark.csv").dataset([1], [2])
    fit, seconds = timed(fr.WienerHammerstein(), data[5200:105_200])
    error = 1000 * rmse(fit.model, data[105_200:184_000], 50)
    print(f"wh2009: {fit.label}, {error:.4f} mV (target 0.275) in {seconds:.1f} s (target 15)")


def records(name, count):
    """The columns are the references, the inputs and the outputs, with one of each a record."""
    path = FOLDER / "wh_process_noise" / f"WH_{name}.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(count, 3 * count))
    pairs = zip(table.T[:count], table.T[count:], strict=True)
    return [fr.Dataset(u=u, y=y, sample_time=1 / 78_125) for u, y in pairs]


def process_noise():
    data = records("EstimationExample", 10) + records("MultisineFadeOut", 2)
    fit, seconds = timed(fr.WienerHammerstein(), data)
    multisine, swept = (rmse(fit.model, test) for test in records("TestDataset", 2))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{fit}\nwh_process_noise: multisine {multisine:.4f} V (target 0.0075), swept sine "
        f"{swept:.4f} V (target 0.010), in {seconds:.0f} s (target 180) and {memory:.0f} MB"
    )


def peer(python, samples=10_000):
    """Second-order blocks about a tanh, with white input and an output SNR of 20 dB."""
    u, e = np.random.default_rng(0).normal(size=(2, samples))
    z = np.tanh(lfilter([0, 0.4, 0.2], [1, -1.2, 0.5], u))
    y = lfilter([0.3, 0.2], [1, -0.9, 0.4], z)
    y += 0.1 * y.std() * e
    method, data = fr.WienerHammerstein(order_in=2, order_out=2), fr.Dataset(u=u, y=y)
    method.fit(data[:500])
    seconds, fit = best_time(lambda: method.fit(data))
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "data.npy", [u, y])
        command = [python, Path(__file__).with_name("blocks_peer.py"), path]
        printed = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    theirs = json.loads(printed.splitlines()[-1])
    print(
        f"Wiener-Hammerstein N={samples}: {seconds:.3f} s, peer {theirs['seconds']:.2f} s, "
        f"{theirs['seconds'] / seconds:.1f}x (target 5x), loss ratio "
        f"{(rmse(fit.model, data) / theirs['rmse']) ** 2:.4f}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (example, random, rigs, wh2009, process_noise)}
    with threadpool_limits(1):
        for wanted in sys.argv[1:] or parts:
            peer(wanted[5:]) if wanted.startswith("peer=") else parts[wanted]()
