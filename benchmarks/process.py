"""Process models: sense on the heater rig, the coverage of 95 % intervals, and speed.

python benchmarks/process.py [tclab] [coverage [RUNS]] [speed]
"""

import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import signal

import freerun as fr

TCLAB = Path(__file__).resolve().parents[2] / "shared/data/tclab"
# The file, its inputs and its outputs.
RECORDS = [
    ("step.csv", [2], [3]),
    ("two_heaters.txt", [2, 3], [4, 5]),
    ("two_heaters_jitter.txt", [2, 3], [4, 5]),
]
PLANTS = {
    "P1D": ({"K": 2, "T1": 20, "L": 7.3}, [20, 1]),
    "P2D": ({"K": 2, "T1": 30, "T2": 8, "L": 4.6}, [240, 38, 1]),
    "P2UD": ({"K": 2, "Tw": 8, "zeta": 0.3, "L": 3.2}, [64, 4.8, 1]),
}
NOISES = {"white": 0.0, "AR(0.9)": 0.9}


def response(truth, denominator, u):
    """By SciPy, as the sum of each pole's exact response to a held and delayed input."""
    whole, part = divmod(truth["L"], 1)
    y = np.zeros(len(u), complex)
    for residue, pole in zip(*signal.residue([truth["K"]], denominator)[:2], strict=True):
        early, decay = np.exp(pole * (1 - part)), np.exp(pole)
        taps = np.append(np.zeros(int(whole) + 1), [early - 1, decay - early]) * residue / pole
        y += signal.lfilter(taps, [1, -decay], u)
    return y.real


def experiment(plant, kind, pole, random, samples=None):
    """A step test of 400 samples, or 1,000 of a binary signal from the middle of a longer run."""
    lead = 0 if kind == "step" else 300
    samples = samples or (400 if kind == "step" else 1000)
    u = 1.0 * (np.arange(samples) >= samples // 10)
    if kind == "PRBS":
        bits = np.resize(signal.max_len_seq(11)[0], 2047 + (samples + lead) // 5 + 1)
        u = np.repeat(2.0 * bits[random.integers(2047) :] - 1, 5)[: samples + lead]
    noise = signal.lfilter([np.sqrt(1 - pole**2)], [1, -pole], random.normal(size=samples + 200))
    y = response(*PLANTS[plant], u)[lead:] + 0.02 * noise[200:]
    return fr.Dataset(u=30 + u[lead:], y=20 + y, sample_time=1)


def tclab():
    warnings.simplefilter("ignore")
    for name, inputs, outputs in RECORDS:
        fit = fr.Process().fit(fr.read(TCLAB / name).dataset(inputs, outputs))
        off = np.zeros((1, len(inputs)))
        print(f"\n{name}: {fit.label}\n{fit.model}")
        print("idles at", fit.model.simulate(off, rest_at=off)[0].round(1))
        print("diagnostics:", ", ".join(d.name for d in fit.diagnostics))


def coverage(runs=400):
    print("\nShare of runs with each parameter inside its interval; structure given, then chosen")
    for plant, (truth, _) in PLANTS.items():
        for kind in ("step", "PRBS"):
            for noise, pole in NOISES.items():
                random, inside, chosen = np.random.default_rng(0), [], Counter()
                for run in range(runs):
                    data = experiment(plant, kind, pole, random)
                    fit = fr.Process(pairs=plant).fit(data)
                    found, errors = fit.parameters, fit.standard_errors or dict.fromkeys(truth, 0)
                    inside.append([abs(found[k] - v) < 1.96 * errors[k] for k, v in truth.items()])
                    if run < runs // 4:
                        chosen[fr.Process().fit(data).label.split()[1]] += 1
                shares = zip(truth, 100 * np.mean(inside, axis=0), strict=True)
                text = "  ".join(f"{name} {share:.1f}" for name, share in shares)
                print(
                    f"{plant:5}{kind:5}{noise:8}{text:42}", dict(chosen.most_common()), flush=True
                )


def tank_coverage(runs=400):
    random, inside = np.random.default_rng(0), []
    for _ in range(runs):
        u = np.repeat(random.choice([-1.0, 1], 30), 20)
        level = signal.lfilter([0] * 5 + [0.025, 0.025], [1, -1], u)  # 0.05 / s, 4.5 s late
        y = level + np.cumsum(random.normal(0, 0.01, 600)) + random.normal(0, 0.03, 600)
        fit = fr.Process(pairs="P0ID").fit(fr.Dataset(u=u, y=y))
        inside.append(np.abs(fit.values - [0.05, 4.5]) < 1.96 * np.sqrt(fit.covariance.diagonal()))
    print("P0ID with a random-walk load: K {:.1f}  L {:.1f}".format(*100 * np.mean(inside, axis=0)))


def speed():
    random = np.random.default_rng(0)
    fr.Process().fit(experiment("P2D", "PRBS", 0.9, random))  # loads the compiled loops
    for samples in (1000, 1_000_000):
        for kind in ("step", "PRBS"):
            stretch = samples / 400 if kind == "step" else 1
            truth = {"K": 2, "T1": 20 * stretch, "L": 7.3 * stretch}
            PLANTS["timed"] = truth, [truth["T1"], 1]
            data = experiment("timed", kind, 0, random, samples)
            del PLANTS["timed"]
            for method in (fr.Process(), fr.Process(pairs="P1D"), fr.TransferFunction(poles=1)):
                times = []
                for _ in range(5 if samples < 1e4 else 1):
                    start = time.process_time()
                    fit = method.fit(data)
                    times.append(time.process_time() - start)
                found = f"{fit.label}, L = {fit.parameters.get('L', 0) / stretch:.3f}"
                print(f"{samples:>8} {kind:5}{method.label:13}{1e3 * min(times):7.0f} ms  {found}")


if __name__ == "__main__":
    words = sys.argv[1:] or ["tclab", "coverage", "speed"]
    if "tclab" in words:
        tclab()
    if "coverage" in words:
        for measure in (coverage, tank_coverage):
            measure(*(int(word) for word in words if word.isdigit()))
    if "speed" in words:
        speed()
