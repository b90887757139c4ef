"""How often 95 % intervals hold the true parameters.

python benchmarks/intervals.py [RUNS]
"""

import sys

import numpy as np
from scipy.signal import lfilter

import freerun as fr

B, F = [0, 1.0, 0.5], [1, -1.5, 0.7]
PLANT = {"b1": 1.0, "b2": 0.5, "f1": -1.5, "f2": 0.7}
SHARED = {"b1": 1.0, "b2": 0.5, "a1": -1.5, "a2": 0.7}
# The method, the truth, the noise's C and D, and the samples for which the input holds.
CASES = {
    "ARX": (fr.ARX(), SHARED, [1], F, 1),
    "ARMAX": (fr.ARMAX(nc=1), SHARED | {"c1": 0.6}, [1, 0.6], F, 1),
    "ARARX": (fr.ARARX(nd=1), SHARED | {"d1": -0.7}, [1], np.convolve(F, [1, -0.7]), 1),
    "OE": (fr.OE(), PLANT, [1], [1], 1),
    "BJ": (fr.BJ(nc=1, nd=1), PLANT | {"c1": 0.5, "d1": -0.8}, [1, 0.5], [1, -0.8], 1),
    "OE, AR(0.95) noise": (fr.OE(), PLANT, [1], [1, -0.95], 1),
    "OE, AR(0.95) noise, slow input": (fr.OE(), PLANT, [1], [1, -0.95], 25),
}


def main(runs=1000):
    for name, (method, truth, c, d, hold) in CASES.items():
        random, inside = np.random.default_rng(0), []
        for _ in range(runs):
            u = np.repeat(random.normal(size=1200 // hold), hold)
            y = lfilter(B, F, u) + lfilter(c, d, 0.3 * random.normal(size=1200))
            fit = method.fit(fr.Dataset(u=u[200:], y=y[200:]))
            errors = fit.standard_errors
            inside.append([abs(fit.parameters[k] - v) < 1.96 * errors[k] for k, v in truth.items()])
        shares = 100 * np.mean(inside, axis=0)
        print(f"{name:32}{shares.min():.1f} to {shares.max():.1f} %")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
