"""How quick the window is: python benchmarks/window.py

It needs a display, or QT_QPA_PLATFORM=offscreen. Each figure is printed beside its target.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, QTimer

import freerun as fr
from freerun_workbench.launcher import SWITCH_SECONDS
from freerun_workbench.startup import application
from freerun_workbench.window import Window

# The real launcher, made to leave as soon as its window has been painted.
FIRST_PAINT = """
import os, sys
from PySide6.QtCore import QSettings, QTimer
from freerun_workbench import launcher, window
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
window.Window.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
launcher.main([])
"""
METHOD = fr.BJ(nb=2, nc=2, nd=2, nf=2, nk=1)


def report(what: str, figure: float, target: float, unit: str) -> None:
    print(f"{what:<52}{figure:8.2f} {unit:<3} (target {target:g})", flush=True)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_until(condition: Callable[[], object]) -> float:
    """Run the event loop, and return the longest time for which it was held."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def settle(window: Window) -> float:
    return run_until(lambda: not window.bench.runner.jobs)


def load(window: Window, samples: int) -> None:
    random = np.random.default_rng(0)
    u = random.normal(size=samples)
    y = fr.PolynomialModel.siso(b=[0, 1, 0.5], f=[1, -1.5, 0.7]).simulate(u)[:, 0]
    data = fr.Dataset(u=u, y=y + random.normal(size=samples), sample_time=0.001)
    window.bench.document.reset(fr.Session().with_data(data), None)
    window.tabs.show_view("Signals")
    settle(window)


def cancel_seconds(window: Window, after: float) -> float:
    """Until the fit's thread has really stopped."""
    window.bench.fitter.fit(METHOD)
    job, began = window.bench.runner.jobs[-1], time.perf_counter()
    run_until(lambda: time.perf_counter() - began > after)
    window.jobs.cancel()
    return seconds(lambda: run_until(job.future.done))


def frames_a_second(window: Window, scale: float) -> float:
    canvas, frames = window.tabs.current.canvas, 60
    canvas.show_all()
    canvas.move_view(0, 0, scale)

    def pan() -> None:
        for _ in range(frames):
            canvas.move_view(0.0005, 0, 1)
            canvas.viewport().repaint()

    return frames / seconds(pan)


def main(folder: str) -> None:
    launch = [sys.executable, "-c", FIRST_PAINT, folder]
    starts = [seconds(lambda: subprocess.run(launch, check=True)) for _ in range(5)]
    report("Window visible, median of 5", float(np.median(starts)), 1.5, "s")

    app = application()
    sys.setswitchinterval(SWITCH_SECONDS)
    window = Window(QSettings(str(Path(folder) / "settings.ini"), QSettings.Format.IniFormat))
    window.show()
    window.bench.fitter.warm_up()
    settle(window)

    load(window, 1_500_000)  # two thirds of them are fitted
    began = time.perf_counter()
    window.bench.fitter.fit(METHOD)
    report("Longest hold while 1e6 samples are fitted and drawn", 1e3 * settle(window), 100, "ms")
    whole = time.perf_counter() - began
    slowest = max(cancel_seconds(window, share * whole) for share in (0.05, 0.2, 0.4, 0.6))
    report("Cancel, slowest of 4", slowest, 0.5, "s")

    load(window, 10_000_000)
    slowest = min(frames_a_second(window, scale) for scale in (0.9, 1e-2, 2e-4, 5e-5))
    report("Panning 1e7 samples, slowest of 4 zooms", slowest, 30, "fps")
    window.close_without_asking()
    app.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
