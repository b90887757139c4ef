"""Runs in the peers' own environment: fits one task and prints its time and polynomials."""

import json
import sys
import time

import numpy as np


def pysib_fit(name, *orders):
    import pysib

    def fit(u, y):
        found = getattr(pysib, name)(u, y, *orders)[1]
        return {letter.lower(): found[letter] for letter in "ABCDF"}

    return fit


def sippy_armax(u, y):
    from sippy_unipi import system_identification

    found = system_identification(y, u, "ARMAX", ARMAX_orders=[2, 2, 2, 0], ARMAX_mod="ILLS")
    a, b, c = found.G.den[0][0], found.G.num[0][0], found.H.num[0][0]
    return {"a": a, "b": np.append(np.zeros(len(a) - len(b)), b), "c": c}


def pysid_bj(u, y):
    from pysid import bj

    found = bj(1, 2, 2, 2, 1, u[:, None], y[:, None])
    return {letter.lower(): np.ravel(getattr(found, letter)[0][0]) for letter in "BCDF"}


def best_time(fit, budget=3.0):
    """The least CPU time of the calls that fit in the budget, and the last result."""
    times = []
    while sum(times) < budget and len(times) < 200:
        began = time.process_time()
        result = fit()
        times.append(time.process_time() - began)
    return min(times), result


def main(task, path):
    fit = {
        "ARX(4,4,1)": pysib_fit("arx", 4, 4, 1),
        "OE(2,2)": pysib_fit("sm", 2, 2, 1),
        "OE(6,6)": pysib_fit("sm", 6, 6, 1),
        "ARMAX(2,2,2)": sippy_armax,
        "BJ(2,2,2,2)": pysid_bj,
    }[task]
    u, y = np.load(path)
    fit(u[:500], y[:500])
    seconds, found = best_time(lambda: fit(u, y))
    print(json.dumps({"seconds": seconds} | {k: np.ravel(v).tolist() for k, v in found.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
