"""How quick the window is with a 200 MB CSV file: python benchmarks/importing.py

It needs a display, or QT_QPA_PLATFORM=offscreen. Each figure is printed beside its target.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, QTimer

import freerun as fr
from freerun_workbench.launcher import SWITCH_SECONDS
from freerun_workbench.startup import application
from freerun_workbench.window import Window
from window import report, run_until, seconds, settle


def write(path: Path) -> None:
    block = np.random.default_rng(0).normal(size=(100_000, 4))
    lines = "".join(map("{:.6f},{:.6f},{:.6f},{:.6f}\n".format, *block.T))
    with path.open("w") as file:
        file.write("u,y,a,b\n")
        file.writelines([lines] * round(200e6 / len(lines)))


def main(folder: Path) -> None:
    write(path := folder / "big.csv")
    app = application()
    sys.setswitchinterval(SWITCH_SECONDS)
    window = Window(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.show()
    bench = window.bench
    bench.fitter.warm_up()
    settle(window)

    bench.files.open_together([path])
    previewed = partial(run_until, lambda: window.import_view.preview.drawing)
    report("First rows and their plot", seconds(previewed), 0.5, "s")
    report("Longest hold: reading the rest", 1e3 * settle(window), 100, "ms")
    for what, act in {
        "importing": bench.importer.finish,
        "the health check": partial(bench.document.choose, "roles", inputs=("u",), outputs=("y",)),
        "opening Prepare": partial(window.go_to_view, "Prepare"),
        "a step": partial(bench.preparer.set_steps, "step", (fr.Decimate(),), lambda: None),
    }.items():
        QTimer.singleShot(0, act)
        report(f"Longest hold: {what}", 1e3 * settle(window), 100, "ms")
    window.close_without_asking()
    app.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
