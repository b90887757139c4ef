"""The speed of a study, its gain from a second worker, and the ready-made studies' figures.

python benchmarks/studies.py [time | workers | figures]
"""

import sys
import time

import freerun as fr

THREE = fr.Study(estimators=[fr.ARX(), fr.IV(), fr.RGWLS(groups=20)], design={"samples": 1000})


def seconds(study, workers):
    """With the start of the workers, and the tables."""
    began = time.perf_counter()
    with fr.workers(workers) as pool:
        results = fr.run_study(study, executor=pool if workers != 1 else None)
    fr.study_tables(results)
    return time.perf_counter() - began, results


def timed():
    for workers, name in ((1, "one process"), (None, "all cores")):
        took = seconds(THREE.replace(runs=1000), workers)[0]
        print(f"1,000 runs of OLS, IV and RGWLS, {name}: {took:.2f} s (target: 5 s)", flush=True)


def two_workers():
    (one, alone), (two, shared) = (seconds(THREE.replace(runs=15_000), n) for n in (1, 2))
    print(
        f"15,000 runs: {one:.1f} s on one, {two:.1f} s on two: {one / two:.2f} times (target: 1.7)"
    )
    print(f"The same numbers: {alone == shared}")


# Each study's runs and sweep, then its figures: table, row, column, and the values expected.
FIGURES = {
    "rg-short-step": (
        2000,
        None,
        [("accuracy", {}, "mean error norm", "0.027, 0.035, 0.379 ± 0.015, 0.190 ± 0.012")],
    ),
    "rg-bias": (
        20,
        None,
        [("parameters", {"estimator": "OLS"}, "bias", "0.8, 0.2769, 0, -0.0878")],
    ),
    "rg-snr": (
        400,
        {"estimators.keep": [4, 20]},
        [
            (
                "accuracy",
                {"estimator": "Accumulated"},
                "mean error norm",
                "under 0.007, 0.155 ± 0.012",
            )
        ],
    ),
    "rg-example-1": (1, None, [("ratios", {"estimator": "RGWLS"}, "REEI or RIV", "all below 1")]),
    "rg-example-2": (1, None, [("ratios", {"estimator": "RGWLS"}, "REEI or RIV", "all below 1")]),
    "rg-example-3": (
        400,
        None,
        [("ratios", {"estimator": "RGWLS"}, "REEF", "about 2.6, -, -, -, 0.17-0.27, 0.37-0.47")],
    ),
    "rg-example-4": (
        400,
        {"noise.level": [0.01, 0.1]},
        [("ratios", {"estimator": "RGWLS"}, "REEF", "0.12-0.16, 0.34-0.40")],
    ),
    "rg-white-noise": (
        10,
        {"samples": [100_000]},
        [("accuracy", {}, "mean error norm", "0.003, 0.29, at most 1.4 times the first")],
    ),
    "bayes-structure": (
        400,
        None,
        [
            ("figures", {"figure": "true subset first (% of runs)"}, "mean", "98 or more, 92 ± 5"),
            ("parameters", {"estimator": "All 12", "parameter": "a1"}, "coverage (%)", "93-97"),
        ],
    ),
    "bayes-weak-term": (
        400,
        None,
        [
            ("figures", {"figure": "true subset first (% of runs)"}, "mean", "34"),
            ("figures", {"figure": "true subset in the first five (% of runs)"}, "mean", "97"),
        ],
    ),
}


def figures():
    for name, (runs, sweep, wanted) in FIGURES.items():
        study = fr.read_study(name)
        tables = fr.study_tables(fr.run_study(study.replace(runs=runs, sweep=sweep or study.sweep)))
        for table, where, column, expected in wanted:
            rows = (row for row in tables[table].records() if where.items() <= row.items())
            found = ", ".join(str(row[column]) for row in rows)
            print(
                f"{name}: {column} {' '.join(where.values())}\n  {found}\n  expected {expected}",
                flush=True,
            )


if __name__ == "__main__":
    fr.run_study(THREE.replace(runs=2))  # loads the compiled loops
    parts = {"time": timed, "workers": two_workers, "figures": figures}
    for part in sys.argv[1:] or parts:
        parts[part]()
