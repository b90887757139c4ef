"""Auto on real data, from the estimation part alone: python benchmarks/auto.py [NAME ...]"""

import sys
import time

import numpy as np
from numpy.polynomial.polynomial import polyadd
from scipy.signal import lfilter

import freerun as fr
from daisy import FOLDER, SETS, load, score
from freerun.models.base import Linear
from systems import excitation, random_plant, respond

NONLINEAR = {
    "wh2009": (
        "wh2009/WienerHammerBenchmark.csv",
        ([1], [2]),
        slice(5200, 105_200),
        slice(105_200, 184_000),
        fr.WienerHammerstein(),
    ),
    "silverbox": (
        "silverbox/SNLS80mV.mat",
        (["V1"], ["V2"]),
        slice(40_650, 105_712),
        slice(105_712, 127_400),
        fr.NARX(),
    ),
}


def timed(data):
    """The fit, and the seconds to the first model and to the end."""
    began, times = time.perf_counter(), []
    progress = fr.Progress(receiver=lambda _: times.append(time.perf_counter() - began))
    fit = fr.Auto().fit(data, progress)
    end = time.perf_counter() - began
    return fit, f"first model {min(times, default=end):.2f} s, end {end:.1f} s"


def daisy(name):
    data = load(name)
    fit, times = timed(data[: len(data) // 2])
    print(f"{name}: {fit.label}, {score(fit.model, data):.1f} % (peers {SETS[name][2]} %); {times}")


def ballbeam(name):
    data = fr.read(FOLDER / f"{name}.dat").dataset([1], [2], sample_time=0.1)
    fit, times = timed(data[:500])
    percent = fr.validate(fit.model, data[500:], after=data[:500]).prediction_percent(20)[0]
    print(f"{name}: {fit.label}, {percent:.1f} % at 20 steps (target 55 %); {times}")


def nonlinear(name):
    path, channels, estimation, test, by_hand = NONLINEAR[name]
    data = fr.read(FOLDER.parent / path).dataset(*channels)
    fit, times = timed(data[estimation])
    ours, theirs = (
        1000 * fr.validate(each.model, data[test]).rmse[0]
        for each in (fit, by_hand.fit(data[estimation]))
    )
    print(f"{name}: {fit.label}, {ours:.3f} mV; {by_hand.title} {theirs:.3f} mV; {times}")


def closed_loop(random, samples=2000):
    """A random plant of order 1 to 3 with coloured noise under PI control, and its gain."""
    while True:
        f = np.poly(random.uniform(0.3, 0.95, random.integers(1, 4)))
        b = np.append(np.zeros(random.integers(1, 4)), random.uniform(0.5, 3) * f.sum())
        gain = b.sum() / f.sum()
        top, bottom = random.uniform(0.3, 1.5) / gain * np.array([1, -0.9]), [1, -1]
        through, open_loop = np.convolve(b, top), np.convolve(f, bottom)
        if np.abs(np.roots(loop := polyadd(open_loop, through))).max() < 0.98:
            break
    reference = np.repeat(random.choice([-1.0, 1.0], samples // 50), 50)
    noise = lfilter([1], [1, -random.uniform(0, 0.95)], 0.1 * random.normal(size=samples))
    error = lfilter(open_loop, loop, reference - noise)
    return fr.Dataset(u=lfilter(top, bottom, error), y=reference - error), gain


def loops(name, runs=40):
    random, inside = np.random.default_rng(0), 0
    for _ in range(runs):
        data, gain = closed_loop(random)
        region = fr.Confidence.of(fit := fr.Auto().fit(data))
        margin = 1.96 * region.standard_error(lambda model: model.gain()).item() if region else 0
        inside += abs(fit.model.gain().item() - gain) <= margin
    print(f"{name}: the true gain is inside its 95 % interval in {inside} of {runs}")


def false_alarms(name, runs=20):
    random, linear, blind = np.random.default_rng(0), 0, 0
    for _ in range(runs):
        u = excitation(random, 1000, low_pass=random.random() < 0.5)
        colour = [1, -random.uniform(0, 0.95)]
        y = respond(random, u, *random_plant(random, int(random.integers(1, 6))), 15, d=colour)[0]
        linear += isinstance(fr.Auto().fit(fr.Dataset(u=u, y=y)).model, Linear)
        noise = fr.Dataset(u=u, y=lfilter([1], colour, random.normal(size=1000)))
        blind += fr.Auto().fit(noise).diagnostics[0].name == "input-explains-nothing"
    print(f"{name}: of {runs}, {linear} linear plants got a linear model, {blind} noises none")


CASES = (
    dict.fromkeys(SETS, daisy)
    | dict.fromkeys(NONLINEAR, nonlinear)
    | {"ballbeam": ballbeam, "loops": loops, "null": false_alarms}
)

if __name__ == "__main__":
    fr.Auto().fit(fr.example()[:300])
    for case in sys.argv[1:] or CASES:
        CASES[case](case)
