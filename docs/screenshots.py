"""Make the pictures in docs/images from the simulated examples: python docs/screenshots.py"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest

from freerun_workbench.startup import application
from freerun_workbench.window import Window

IMAGES = Path(__file__).parent / "images"


def settle(window: Window) -> None:
    while window.bench.runner.jobs:
        QTest.qWait(20)


def capture(window: Window, view: str, name: str) -> None:
    window.go_to_view(view)
    settle(window)
    QTest.qWait(200)
    window.grab().save(str(IMAGES / f"{name}.png"))


def main(folder: Path) -> None:
    window = Window(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.set_theme("light")
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1366, 800)
    window.show()
    window.reset_layout()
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
    window.close_without_asking()


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_SCALE_FACTOR", "1.5")
    app = application()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
