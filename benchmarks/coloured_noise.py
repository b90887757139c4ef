"""The cases of Wang, Yu and Zhang, the safety of the automatic grouping, and a study's time.

python benchmarks/coloured_noise.py [paper | long | auto | time]
"""

import sys
import time
from itertools import product

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import freerun as fr

TEXTBOOK = {"offset": False, "initial_state": "estimate"}
SECOND_ORDER = [1, -1.5, 0.7]


def first_order_step(random, gamma, samples=30):
    """Section 2.3. The first row holds y0 = 0."""
    e = gamma * random.normal(size=samples + 1)
    y = lfilter([1], [1, -0.8], 0.5 + e[1:] - 0.8 * e[:-1])
    return fr.Dataset(u=np.ones(samples + 1), y=np.append(0, y))


def decay(random, gamma, samples):
    """Examples 1 and 3."""
    e = gamma * random.normal(size=samples)
    return fr.Dataset(y=lfilter([1], [1, -0.95], np.append(1000, e[1:] - 0.95 * e[:-1])))


def second_order_step(random, gamma, samples):
    """Examples 2 and 4."""
    forcing = 1 + np.convolve(gamma * random.normal(size=samples), SECOND_ORDER, "valid")
    return fr.Dataset(u=np.ones(samples), y=lfilter([1], SECOND_ORDER, np.append([0, 0], forcing)))


def loud_then_quiet(random):
    """Section 4.1."""
    t = np.arange(1, 1001)
    level = np.where(t <= 500, 100.0, 1.0)
    y = 0.02 * t + level * random.normal(size=1000)
    return fr.Dataset(u=0.01 * t, y=y, extras={"level": level})


def driven(random, samples, gamma=1.0, c=(1,), d=(1,), hold=1):
    """A random binary input, and the equation noise C/D e."""
    u = np.repeat(random.choice([-1.0, 1.0], samples // hold), hold)
    noise = lfilter(c, d, gamma * random.normal(size=len(u)))
    return fr.Dataset(u=u, y=lfilter([1], SECOND_ORDER, lfilter([0, 1], [1], u) + noise))


def closed_loop(random, samples, c):
    reference = np.repeat(random.choice([-1.0, 1.0], samples // 50), 50)
    noise, loop = lfilter(c, [1], 0.3 * random.normal(size=samples)), [1, -1.3, 0.7]
    y = lfilter([1], loop, lfilter([0, 0.2], [1], reference) + noise)
    return fr.Dataset(u=0.2 * (reference - y), y=y)


DECAY = ({"na": 1} | TEXTBOOK, [-0.95])
STEP = ({"na": 2, "nb": 1} | TEXTBOOK, [-1.5, 0.7, 1])


def errors(make, methods, truth, runs):
    """The norm of the parameters' error, as (runs, methods)."""
    sets = (make(np.random.default_rng(run)) for run in range(runs))
    return np.array([[np.linalg.norm(m.fit(d).values - truth) for m in methods] for d in sets])


def show(name, value, expected):
    print(f"{name:52}{value:9.4f}   expected {expected}", flush=True)


def paper():
    orders = {"na": 1, "nb": 1, "nk": 0} | TEXTBOOK
    methods = [fr.ARX(**orders), fr.RGWLS(**orders, groups=(1, 1, 2, 4, 22))]
    bands = {0.0625: ("0.027", "0.035"), 0.3125: ("0.379 ± 0.015", "0.190 ± 0.012")}
    for gamma, expected in bands.items():
        found = errors(lambda r, g=gamma: first_order_step(r, g), methods, [-0.8, 0.5], 2000)
        for name, value, band in zip(("OLS", "RGWLS"), found.mean(axis=0), expected, strict=True):
            show(f"Section 2.3, g = {gamma}: {name}", value, band)

    e = np.random.default_rng(0).normal(size=1_000_000)
    for a, lam in ((0.5, 0.5), (0.9, -0.4), (-0.3, 0.8), (0.8, -0.8)):
        data, bias = fr.Dataset(y=lfilter([1, lam], [1, -a], e)), lam * (1 - a * a)
        bias /= 1 + lam**2 + 2 * lam * a
        found = -fr.ARX(**DECAY[0]).fit(data).values[0] - a
        show(f"Eq. 29, a = {a}, l = {lam}: OLS bias", found, f"{bias:.4f} ± 0.005")
    found = -fr.RGWLS(**DECAY[0], groups=100).fit(data).values[0] - a
    show("  the last by RGWLS, K = 100", found, "almost the same")

    orders = {"na": 0, "nb": 1, "nk": 0} | TEXTBOOK
    for level in ("level", None):
        subset = fr.SNRSubset(**orders, noise_level=level)
        fits = [subset.fit(loud_then_quiet(np.random.default_rng(run))) for run in range(1000)]
        path = np.mean([np.abs(fit.details[0].accumulated[:, 0] - 2) for fit in fits], axis=0)
        name = f"Section 4.1, level {'given' if level else 'estimated'}"
        show(f"{name}: all data", path[-1], "0.155 ± 0.012")
        show(f"{name}: best accumulation", np.nanmin(path), "under 0.007")
        show(f"{name}: as chosen", np.mean([abs(f.values[0] - 2) for f in fits]), "under 0.007")

    for name, make, (orders, truth), gamma, samples, expected in (
        ("Example 3", decay, DECAY, 10, 1000, "0.17 to 0.27"),
        ("Example 3", decay, DECAY, 100, 1000, "0.37 to 0.47"),
        ("Example 3", decay, DECAY, 1, 100, "about 2.6"),
        ("Example 4", second_order_step, STEP, 0.01, 1000, "0.12 to 0.16"),
        ("Example 4", second_order_step, STEP, 0.1, 1000, "0.34 to 0.40"),
    ):
        methods = [fr.ARX(**orders), fr.RGWLS(**orders, groups=samples // 10)]
        found = errors(lambda r, m=make, g=gamma, n=samples: m(r, g, n), methods, truth, 400)
        ols, grouped = found.mean(axis=0)
        show(f"{name}, N = {samples}, g = {gamma}: REEF", grouped / ols, expected)

    methods = [fr.ARX(**STEP[0]), fr.RGWLS(**STEP[0], groups=20)]
    ols, grouped = errors(lambda r: driven(r, 100_000), methods, STEP[1], 10).mean(axis=0)
    show("White noise, binary input, N = 1e5: OLS", ols, "0.003")
    show("  RGWLS, K = 20", grouped, "0.29")


def long():
    """Examples 1 and 2: one long run in each cell."""
    cases = (
        (decay, DECAY, (1, 10, 100), "1/t^2"),
        (second_order_step, STEP, (0.01, 0.1, 1), "1/(t-1)^2, 1, t"),
    )
    for make, (orders, truth), gammas, instruments in cases:
        for gamma, samples in product(gammas, (10_000, 100_000)):
            methods = [fr.ARX(**orders), fr.IV(**orders, instruments=instruments)]
            methods += [fr.RGWLS(**orders, groups=ratio) for ratio in (0.001, 0.01, 0.1)]
            ols, *rest = errors(
                lambda r, m=make, g=gamma, n=samples: m(r, g, n), methods, truth, 1
            )[0]
            riv, *reei = (f"{error / ols:.4f}" for error in rest)
            print(f"{make.__name__:18} g = {gamma:<5} N = {samples:<7} RIV {riv}  REEI {reei}")


def auto():
    """Each method's mean error over that of OLS. The automatic grouping should stay under 1.4."""
    set_ups = {
        "decay, g = 1, N = 100": (lambda r: decay(r, 1, 100), DECAY),
        "decay, g = 10": (lambda r: decay(r, 10, 1000), DECAY),
        "decay, g = 100": (lambda r: decay(r, 100, 1000), DECAY),
        "step, g = 0.01": (lambda r: second_order_step(r, 0.01, 1000), STEP),
        "step, g = 0.1": (lambda r: second_order_step(r, 0.1, 1000), STEP),
        "white": (lambda r: driven(r, 1000), STEP),
        "white, N = 200": (lambda r: driven(r, 200), STEP),
        "white, N = 1e4": (lambda r: driven(r, 10_000), STEP),
        "white, slow input": (lambda r: driven(r, 1000, hold=10), STEP),
        "output noise": (lambda r: driven(r, 1000, c=SECOND_ORDER), STEP),
        "moving average": (lambda r: driven(r, 1000, c=[1, 0.8]), STEP),
        "autoregressive": (lambda r: driven(r, 1000, 0.5, d=[1, -0.8]), STEP),
        "closed loop, white": (lambda r: closed_loop(r, 1000, [1]), STEP),
        "closed loop, coloured": (lambda r: closed_loop(r, 1000, [1, -0.8]), STEP),
        "no input, white": (
            lambda r: fr.Dataset(y=lfilter([1], [1, -0.95], r.normal(size=1000))),
            DECAY,
        ),
    }
    print(f"{'':24}     auto   K = 20       IV  refined      GLS    ARMAX")
    for name, (make, (orders, truth)) in set_ups.items():
        methods = [fr.ARX(**orders), fr.RGWLS(**orders), fr.RGWLS(**orders, groups=20)]
        if "nb" in orders:
            methods += [fr.IV(**orders), fr.IV(**orders, algorithm="refined"), fr.GLS(**orders)]
            methods.append(fr.ARMAX(**orders))
        sets = [make(np.random.default_rng(run)) for run in range(40)]
        ols, *rest = (
            np.mean([np.linalg.norm(m.fit(d).values[: len(truth)] - truth) for d in sets])
            for m in methods
        )
        print(f"{name:24}" + "".join(f"{error / ols:9.2f}" for error in rest), flush=True)


def timed():
    methods = [fr.ARX(), fr.IV(), fr.RGWLS(groups=20)]
    for runs in (1, 1000):
        began = time.process_time()
        errors(lambda r: driven(r, 1000, c=SECOND_ORDER), methods, [-1.5, 0.7, 1, 0], runs)
    show("1,000 runs of OLS, IV and RGWLS: seconds", time.process_time() - began, "under 5")


if __name__ == "__main__":
    parts = {"paper": paper, "long": long, "auto": auto, "time": timed}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
