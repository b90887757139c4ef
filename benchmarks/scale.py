"""Time and peak memory of a fit as the record grows, each size in a process of its own.

python benchmarks/scale.py
"""

import resource
import subprocess
import sys
import time

import numpy as np

import freerun as fr
from systems import excitation, respond

METHODS = {"ARX": fr.ARX(na=4, nb=4), "OE": fr.OE(), "ARMAX": fr.ARMAX(), "BJ": fr.BJ()}
B, F = [0, 1, 0.5], [1, -1.5, 0.7]
NOISE = {"ARMAX": {"c": [1, 0.5, 0.3], "d": F}, "BJ": {"c": [1, 0.5, 0.3], "d": [1, -1.1, 0.4]}}


def measure(name, samples):
    random = np.random.default_rng(0)
    u = excitation(random, samples)
    data = fr.Dataset(u=u, y=respond(random, u, B, F, 20, **NOISE.get(name, {}))[0])
    METHODS[name].fit(data[:20_000])
    times = []
    for _ in range(5):
        began = time.perf_counter()
        METHODS[name].fit(data)
        times.append(time.perf_counter() - began)
    print(min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def main():
    for name in METHODS:
        found = {}
        for samples in (1000, 100_000, 1_000_000, 10_000_000):
            printed = subprocess.check_output([sys.executable, __file__, name, str(samples)])
            found[samples], gigabytes = map(float, printed.split())
        times = "".join(f"{seconds * 1e3:9.1f} ms" for seconds in found.values())
        ratio = found[10_000_000] / found[1_000_000]
        print(f"{name:6}{times}   1e7 / 1e6 = {ratio:.1f}   peak {gigabytes:.2f} GB")


if __name__ == "__main__":
    measure(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
