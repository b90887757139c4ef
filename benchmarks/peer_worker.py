"""Runs in the peers' own environment: times one row, and saves what the peer found."""

import sys
import time
from functools import partial
from itertools import product

import numpy as np
from scipy.signal import lfilter


def pysib_fit(name, orders, u, y):
    import pysib

    found = getattr(pysib, name)(u, y, *orders)[1]
    return {letter.lower(): np.ravel(found[letter]) for letter in "ABCDF"}


def pysib_search(u, y):
    """Each fit is judged on only 2,000 held-out rows, so that the time is that of the fits."""
    cut = len(u) - len(u) // 3
    held_u, held_y = u[cut:][:2000], y[cut:][:2000]

    def error(found):
        return np.var((lfilter(found["a"], 1, held_y) - lfilter(found["b"], 1, held_u))[20:])

    grid = product(range(1, 11), repeat=3)
    return min((pysib_fit("arx", orders, u[:cut], y[:cut]) for orders in grid), key=error)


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


# Each takes u and y, and returns a dict of arrays. The names are those of the rows in peers.py.
PEERS = {
    "ARX(4,4,1)": partial(pysib_fit, "arx", (4, 4, 1)),
    "ARX search": pysib_search,
    "OE(2,2)": partial(pysib_fit, "sm", (2, 2, 1)),
    "OE(6,6)": partial(pysib_fit, "sm", (6, 6, 1)),
    "ARMAX(2,2,2)": sippy_armax,
    "BJ(2,2,2,2)": pysid_bj,
}


def warm_time(fit, u, y, budget):
    """After a call on a few samples, which imports and compiles."""
    fit(u[:500], y[:500])
    return best_time(lambda: fit(u, y), budget)


def main(row, path, peers=PEERS):
    with np.load(path) as data:
        seconds, found = warm_time(peers[row], data["u"], data["y"], budget=3.0)
    np.savez(path, seconds=seconds, **found)


if __name__ == "__main__":
    main(*sys.argv[1:])
