"""A long random walk over the window: python benchmarks/walk.py [STEPS [FIRST_SEED [WALKS]]]

Each walk starts from another kind of data, and ends by saving, reopening and recovering its
session. Any exception, logged error or warning is printed with the steps before it.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings

import freerun as fr
from freerun.core import Progress
from freerun.session.examples import examples
from freerun.session.snapshots import Snapshots
from freerun_workbench.startup import application
from freerun_workbench.window import Window

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from random_walk import Walker


def starts() -> dict[str, fr.Dataset]:
    heater, random = fr.example("heater"), np.random.default_rng(0)
    x, gappy = random.uniform(size=(150, 3)), heater.y.copy()
    gappy[200:230] = gappy[::50] = np.nan
    return {name: fr.example(name) for name in examples()} | {
        "five experiments": fr.Dataset.combine([heater[i : i + 200] for i in range(0, 1000, 200)]),
        "no input": fr.Dataset(u=None, y=heater.y[:500]),
        "static rows": fr.Dataset(u=x, y=np.sin(3 * x[:, 0]) * x[:, 1], sample_time=None),
        "gaps": fr.Dataset(u=heater.u, y=gappy),
        "forty rows": heater[:40],
    }


def walk(data: fr.Dataset, seed: int, steps: int, folder: Path) -> Walker:
    window = Window(QSettings(str(folder / "own" / "settings.ini"), QSettings.Format.IniFormat))
    window.show()
    window.load(fr.Session().with_data(data), None)
    window.bench.studier.workers = 1
    walker, document = Walker(window, folder, seed), window.bench.document
    walker.walk(steps)
    session = document.session.replace(view=window.view_state())
    session.save(folder / "end.h5")
    if fr.Session.open(folder / "end.h5") != session:
        walker.fault("The session reopened as another.")
    if document.modified and not window.bench.runner.jobs:
        window.autosaver.save_now()
        walker.wait(60)
        if Snapshots(window.autosaver.store.folder).read(Progress())[0] != session:
            walker.fault("The session was recovered as another.")
    window.close_without_asking()
    window.deleteLater()
    return walker


def main(steps: int = 1000, first_seed: int = 0, walks: int = 8) -> int:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"  # it must not take the real clipboard
    app, cases, faults = application(), list(starts().items()), 0
    for seed in range(first_seed, first_seed + walks):
        (name, data), began = cases[seed % len(cases)], time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            walker = walk(data, seed, steps, Path(folder))
        fits = f"{len(walker.fitted)} models by {len(set(walker.fitted))} methods"
        print(*walker.faults, sep="\n\n", end="\n" * bool(walker.faults))
        print(
            f"Seed {seed}, {name}: {len(walker.trail)} steps, {fits}, {len(walker.faults)} faults, "
            f"{time.perf_counter() - began:.0f} s",
            flush=True,
        )
        faults += len(walker.faults)
    app.quit()
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
