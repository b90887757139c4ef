"""Kernel regression: the paper's objects, pure noise, measured data, a peer and a large sample.

python benchmarks/kernel.py objects|noise|delays|measured|scale [--runs N]
python benchmarks/kernel.py peer --python PEER_PYTHON    (an interpreter that has statsmodels)
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import freerun as fr

FOLDER = Path(__file__).parents[2] / "shared" / "data"
STATSMODELS = """
import sys, time, numpy as np
from statsmodels.nonparametric.kernel_regression import KernelReg
data = np.load(sys.argv[1])
began = time.process_time()
model = KernelReg(data["y"], data["u"], "cc", reg_type="ll", bw="cv_ls")
seconds = time.process_time() - began
print(seconds, np.sqrt(np.mean((model.fit(data["fresh"])[0] - data["truth"]) ** 2)))
"""


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def objects(arguments):
    """The median W on fresh points."""
    for name in ("t1", "t2", "t3"):
        study = fr.read_study(f"kernel-{name}").replace(runs=arguments.runs)
        results = fr.run_study(study)
        medians = (f"{e} {np.median(results.values('W', e, 0)):.3f}" for e in study.estimators)
        print(name.upper(), ", ".join(medians))


def noise(arguments):
    """The lowest W that a fit reports of itself, when the output is pure noise."""
    for rows, inputs in ((100, 2), (176, 15)):
        for method in (fr.Kernel(), fr.Kernel(working_sample=True)):
            lowest, claims = [], 0
            for seed in range(arguments.runs):
                table = np.random.default_rng(seed).normal(size=(rows, inputs + 1))
                fit = method.fit(fr.Dataset(u=table[:, 1:], y=table[:, 0], sample_time=None))
                found = fit.details[0]
                if method.working_sample:
                    lowest.append(min(e.w_after for e in found.exams if e.points != "border"))
                else:
                    lowest.append(
                        min(e.w for e in found.entries if e.rows == found.entries[0].rows)
                    )
                claims += not any(d.name == "no-skill" for d in fit.diagnostics)
            print(
                f"{rows} rows, {inputs} inputs, {method.label}: median {np.median(lowest):.3f}, "
                f"least {min(lowest):.3f}; skill claimed in {claims} of {arguments.runs}"
            )


def delays(arguments):
    """How often all delays are found, with inputs that change slowly."""
    from scipy.signal import lfilter

    shapes = {
        "sum": lambda a, b: a**2 - 2 * np.sin(b),
        "product": lambda a, b: a * b,
        "noise": lambda a, b: 0 * a,
    }
    for name, shape in shapes.items():
        right = 0
        for seed in range(arguments.runs):
            random = np.random.default_rng(seed)
            u = lfilter([0.6], [1, -0.8], random.normal(size=(500, 3)), axis=0)
            true = (*random.integers(0, 30, 2) * (name != "noise"), 0)
            y = shape(np.roll(u[:, 0], true[0]), np.roll(u[:, 1], true[1]))
            y += lfilter([0.15], [1, -0.7], random.normal(size=500))
            method = fr.Kernel(regressor="nadaraya-watson", bandwidth=0.5)
            right += method.fit(fr.Dataset(u=u, y=y)).model.delays == true
        print(f"{name}: {right} of {arguments.runs}")


def measured(_):
    """Ten folds, with every choice made inside each."""
    for file in ("concrete/Concrete_Data.xls", "ccpp/Folds5x2_pp.xlsx"):
        table = np.random.default_rng(0).permutation(fr.read(FOLDER / file).tables[0].values)
        errors, labels, seconds = [], [], 0.0
        for fold in np.array_split(np.arange(len(table)), 10):
            rest = np.delete(table, fold, axis=0)
            data = fr.Dataset(u=rest[:, :-1], y=rest[:, -1], sample_time=None)
            fit, took = timed(lambda data=data: fr.Kernel().fit(data))
            errors += list(fit.model.simulate(table[fold, :-1])[:, 0] - table[fold, -1])
            labels.append(fit.label)
            seconds += took / 10
        print(f"{file}: RMSE {rms(errors):.3f}, {seconds:.1f} s a fit, {sorted(set(labels))}")
    recording = fr.read(FOLDER / "kamyr_digester" / "kamyr-digester.csv")
    inputs = [channel.name for channel in recording.tables[0].channels][-21:]
    for static in (False, True):
        session = fr.Session().with_data(recording, inputs, ["Y-Kappa"], static=static)
        result = session.with_fit(fr.Kernel()).result()
        scores = result.scores
        print(
            f"kamyr_digester: {result.fit.label}, RMSE {scores.rmse[0]:.2f}, fit "
            f"{scores.fit_percent[0]:.1f} % on {scores.basis}; "
            f"{[d.name for d in result.diagnostics]}"
        )


def peer(arguments):
    random = np.random.default_rng(0)
    u, fresh = random.uniform(0, 3, (2, 2000, 2))
    clean, truth = (x[:, 0] ** 2 - 2 * np.sin(x[:, 1]) for x in (u, fresh))
    y = clean + 0.1 * clean.std() * random.normal(size=len(u))
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "data.npz", u=u, y=y, fresh=fresh, truth=truth)
        printed = subprocess.check_output([arguments.python, "-c", STATSMODELS, path])
    theirs, their_error = map(float, printed.split())
    data = fr.Dataset(u=u, y=y, sample_time=None)
    for method in (fr.Kernel(regressor="local-linear"), fr.Kernel()):
        method.fit(data[:50])
        fit, seconds = timed(lambda method=method: method.fit(data))
        error = rms(fit.model.simulate(fresh)[:, 0] - truth)
        print(
            f"{method.label}: {seconds:.2f} s, statsmodels {theirs:.1f} s, {theirs / seconds:.0f}x "
            f"(target 30x); error on fresh points {error:.4f} against {their_error:.4f}"
        )


def scale(_):
    random = np.random.default_rng(0)
    u = random.uniform(0, 3, (110_000, 4))
    shapes = {
        "smooth": u[:, 0] ** 2 - 2 * np.sin(u[:, 1]) + u[:, 2] * u[:, 3],
        "rough": np.sign(np.sin(4 * u[:, 0] * u[:, 1])) + np.abs(u[:, 2] - u[:, 3]),
    }
    for name, clean in shapes.items():
        y = clean + 0.1 * random.normal(size=len(u))
        data = fr.Dataset(u=u, y=y, sample_time=None)
        fit, seconds = timed(lambda data=data: fr.Kernel().fit(data[:100_000]))
        found, asking = timed(lambda fit=fit: fit.model.forecast(u[100_000:]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{name}: {fit.label} in {seconds:.1f} s, peak {peak:.0f} MB; 1e4 forecasts in "
            f"{asking:.1f} s, error {rms(found.values[:, 0] - clean[100_000:]):.4f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (objects, noise, delays, measured, peer, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--python")
    given = parser.parse_args()
    with threadpool_limits(1):
        parts[given.part](given)
