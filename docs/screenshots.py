"""Make the pictures in docs/images from the simulated examples: python docs/screenshots.py"""

import os
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest

import freerun as fr
from freerun.cli.examples import example
from freerun_workbench.startup import application
from freerun_workbench.window import Window

IMAGES = Path(__file__).parent / "images"


def settle(window: Window) -> None:
    while window.bench.runner.jobs:
        QTest.qWait(20)


def capture(window: Window, view: str, name: str) -> None:
    if view:
        window.go_to_view(view)
    for _ in range(2):  # a preview follows an edit after a pause
        settle(window)
        QTest.qWait(250)
    window.grab().save(str(IMAGES / f"{name}.png"))


def write_log(path: Path) -> None:
    """The heater as a logger might save it, with drift, spikes and a message among the rows."""
    data = fr.example("heater")
    y = data.y[:, 0] + 0.03 * data.time + 9 * np.isin(np.arange(len(data)), [200, 431, 777])
    rows = zip(1000 * data.time, data.u[:, 0], y, strict=True)
    lines = [f"{t:.0f};{u:.1f};{value:.2f}".replace(".", ",") for t, u, value in rows]
    lines.insert(640, "FAN CHECK OK")
    head = ["Simulated air heater", "", "Time;Heater;Temperature", "ms;%;°C"]
    path.write_text("\n".join(head + lines), encoding="utf-8")


def import_and_prepare(window: Window, path: Path) -> None:
    write_log(path)
    bench = window.bench
    bench.files.open_together([path])
    settle(window)
    for channel, role in ((1, "in"), (2, "out")):
        bench.importer.relabel(bench.importer.parts[0], channel, role=role)
    capture(window, "", "import")
    bench.importer.finish()
    settle(window)
    drift = next(f for f in bench.preparer.findings if f.diagnostic.name == "drift")
    bench.preparer.apply(drift.remedy)
    settle(window)
    window.tabs.views["Prepare"].chain.list.setCurrentCell(1, 0)
    capture(window, "Prepare", "prepare")


def tutorial(window: Window, path: Path) -> None:
    example("heater", path)
    bench = window.bench
    bench.files.open(path)
    settle(window)
    bench.document.choose("channels", inputs=("power",), outputs=("temperature",))
    capture(window, "Signals", "tutorial-signals")
    for method in (fr.ARX(), fr.Process()):
        window.model.show_method(method)
        window.model.fit()
        settle(window)
    capture(window, "Free run", "tutorial-free-run")
    capture(window, "Residuals", "tutorial-residuals")
    window.tabs.show_model_tables()
    capture(window, "", "tutorial-details")


def main(folder: Path) -> None:
    window = Window(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.set_theme("light")
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1366, 800)
    window.show()
    window.reset_layout()
    tutorial(window, folder / "heater.csv")
    window.bench.files.open_example("heater")
    settle(window)
    window.reuse_options()
    window.tabs.views["Free run"].controls["inputs"].click()
    capture(window, "Free run", "workbench")

    window.set_theme("dark")
    window.bench.files.open_example("mixer")
    settle(window)
    window.reuse_options()
    capture(window, "Signals", "signals")
    window.set_theme("light")
    capture(window, "Errors", "errors")
    import_and_prepare(window, folder / "heater_log.csv")
    window.studies.sources.open("coloured-noise")
    settle(window)
    window.studies.start.click()
    capture(window, "Studies", "studies")
    window.close_without_asking()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_SCALE_FACTOR", "1.5")
    app = application()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
