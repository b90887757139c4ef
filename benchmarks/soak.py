"""The window in long use: python benchmarks/soak.py [memory] [models] [wide]

It needs a display, or QT_QPA_PLATFORM=offscreen.
"""

import gc
import sys
import tempfile
from collections.abc import Callable
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QSettings

import freerun as fr
from freerun_workbench.launcher import SWITCH_SECONDS
from freerun_workbench.startup import application
from freerun_workbench.window import Window
from window import report, run_until, seconds, settle

FITS, REDRAWS_A_FIT, MODELS = 500, 10, 200
OF_MODELS = ("Free run", "Residuals", "Errors", "Response", "Poles", "Details")


def methods(count: int) -> list[fr.ARX | fr.OE | fr.ARMAX]:
    orders = product(range(1, 5), range(1, 5), range(1, 6))
    each = [
        method
        for a, b, k in orders
        for method in (
            fr.ARX(na=a, nb=b, nk=k),
            fr.OE(nf=a, nb=b, nk=k),
            fr.ARMAX(na=a, nb=b, nk=k),
        )
    ]
    return list(islice(cycle(each), count))


def megabytes() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def memory(window: Window, _folder: Path) -> None:
    """Five models are kept, and each redraw makes its chart anew."""
    document, views, sizes = window.bench.document, cycle(OF_MODELS[:5]), []
    document.reset(fr.Session().with_data(fr.example("heater")), None)
    for count, method in enumerate(methods(FITS), 1):
        window.bench.fitter.fit(method)
        settle(window)
        if len(document.results) > 5:
            document.edit("remove", document.session.without_result(min(document.results)))
        for redraw in range(REDRAWS_A_FIT):
            if redraw == REDRAWS_A_FIT // 2:
                document.toggle_tick(min(document.results))
            window.tabs.show_view(next(views))
            settle(window)
            window.repaint()
        document.select(unticked=frozenset())
        if count % (FITS // 10) == 0:
            sizes.append(megabytes())
            print(
                f"{count:4} fits, {count * REDRAWS_A_FIT:5} redraws: {sizes[-1]:.0f} MB", flush=True
            )
    report("Growth over the second half, undo history included", sizes[-1] - sizes[4], 10, "MB")


def held(window: Window, what: str, act: Callable[[], object]) -> None:
    """How long the event loop was held, and how long until all was drawn."""
    holds = []
    whole = seconds(lambda: holds.extend([seconds(act), settle(window), seconds(window.repaint)]))
    report(f"{what} (done in {whole:.2f} s)", 1e3 * max(holds), 100, "ms")


def models(window: Window, folder: Path) -> None:
    session, bench = fr.Session().with_data(fr.example("heater")), window.bench
    for method in methods(MODELS):
        session = session.with_fit(method)
    print(f"Save {MODELS} models: {seconds(lambda: session.save(folder / 'many.h5')):.2f} s")
    bench.document.reset(fr.Session(), None)
    held(window, "Open them", lambda: bench.files.open(folder / "many.h5"))
    for title in OF_MODELS:
        held(window, title, lambda title=title: window.tabs.show_view(title))
    held(window, "Free run again", lambda: window.tabs.show_view("Free run"))
    held(window, "Select a model", lambda: bench.document.select(result=7))
    held(window, "Untick a model", lambda: bench.document.toggle_tick(9))
    held(window, "Sort", lambda: window.results.sort_by("aic"))
    for name in ("first", "next"):  # the first copies everything
        held(window, "Fit one more", lambda: bench.fitter.fit(fr.ARX(na=5)))
        held(window, f"The {name} autosave", window.autosaver.save_now)
    held(window, "Undo", bench.document.history.undo)
    held(window, "Change a range", lambda: bench.document.choose("range", estimation=(0, 500)))


def wide(window: Window, folder: Path) -> None:
    random, document, heater = np.random.default_rng(0), window.bench.document, fr.example("heater")
    np.savetxt(folder / "wide.txt", random.normal(size=(200, 1500)))
    session = fr.Session().with_data(fr.read(folder / "wide.txt"), [1], [2])
    window.tabs.show_view("Poles")
    held(window, "List 1,500 channels", lambda: document.reset(session, None))
    runs = fr.Dataset.combine([heater[start : start + 300] for start in range(0, 900, 15)])
    document.reset(fr.Session().with_data(runs).with_fit(fr.ARX()), None)
    settle(window)
    held(window, "Free run of 60 experiments", lambda: window.tabs.show_view("Free run"))


def main(folder: Path, parts: list[str]) -> None:
    app = application()
    sys.setswitchinterval(SWITCH_SECONDS)
    window = Window(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.show()
    window.bench.fitter.warm_up()
    run_until(lambda: not window.bench.runner.jobs)
    for part in (memory, models, wide):
        if not parts or part.__name__ in parts:
            part(window, folder)
    window.close_without_asking()
    app.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
