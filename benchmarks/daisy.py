"""The best linear model on each DaISy set, picked with hindsight as the peers' figure was."""

import sys
import time
from pathlib import Path

import numpy as np

import freerun as fr

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "daisy"
SETS = {  # input columns, output columns, the peers' fit in per cent
    "dryer": ([1], [2], 85.9),
    "robot_arm": ([1], [2], 95.3),
    "CD_player_arm": ([1, 2], [3, 4], 72.5),
    "glassfurnace": ([2, 3, 4], [5, 6, 7, 8, 9, 10], 51.2),
    "steamgen": ([2, 3, 4, 5], [6, 7, 8, 9], 75.1),
}


def load(name):
    inputs, outputs, _ = SETS[name]
    return fr.read(FOLDER / f"{name}.dat").dataset(inputs, outputs, sample_time=1)


def fitted(method, data):
    return method.fit(data[: len(data) // 2]).model


def score(model, data):
    """The free run starts with the record, and is scored on its second half."""
    half = len(data) // 2
    errors = (data.y - model.simulate(data.u, data.y[:50]))[half:]
    spread = np.linalg.norm(data.y[half:] - data.y[half:].mean(axis=0), axis=0)
    with np.errstate(all="ignore"):
        return float(
            np.nan_to_num(
                np.mean(100 - 100 * np.linalg.norm(errors, axis=0) / spread),
                nan=-np.inf,
                neginf=-np.inf,
            )
        )


def candidates():
    """100 models, as many as the peers had."""
    for n in range(1, 11):
        for through in (False, True):
            shape = {"order": n, "delay": 0, "feedthrough": through}
            yield fr.StateSpace(**shape)
            yield fr.StateSpace(**shape, focus="prediction")
            yield fr.StateSpace(**shape, refine=False)
            yield fr.ARX(na=n, nb=n, nk=1 - through)
            yield fr.OE(nb=n, nf=n, nk=1 - through)


if __name__ == "__main__":
    for name in sys.argv[1:] or SETS:
        data, began = load(name), time.process_time()
        default = score(fitted(fr.StateSpace(), data), data)
        print(
            f"{name}: StateSpace() {default:.1f} % in {time.process_time() - began:.1f} s", end=""
        )
        figure, best = max(
            ((score(fitted(m, data), data), m) for m in candidates()), key=lambda pair: pair[0]
        )
        print(f"; best {figure:.1f} % ({best.label}); peers {SETS[name][2]} %", flush=True)
