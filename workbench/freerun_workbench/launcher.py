"""The entry point. Worker processes import it too, so Qt is imported only inside `main`."""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from freerun_workbench.startup import application

# Each call from Qt into Python waits this long for a busy job to let go of the GIL.
SWITCH_SECONDS = 0.0005


def main(arguments: Sequence[str] | None = None) -> None:
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(
        prog="freerun-workbench", description="Identify dynamic models from recordings."
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="data or a session")
    parser.add_argument(
        "--example",
        nargs="?",
        const="heater",
        metavar="NAME",
        help="open a simulated example and fit its suggested models",
    )
    options = parser.parse_args(arguments)
    app = application()

    from PySide6.QtCore import QSettings

    from freerun.session.examples import examples
    from freerun_workbench.window import Window

    if options.example is not None and options.example not in examples():
        parser.error(f"there is no example '{options.example}'; choose {', '.join(examples())}")
    sys.setswitchinterval(SWITCH_SECONDS)
    ini, user = QSettings.Format.IniFormat, QSettings.Scope.UserScope
    window = Window(QSettings(ini, user, "Freerun", "workbench"))
    window.show()
    window.take_files(options.files)
    if options.example:
        window.bench.files.open_example(options.example)
    window.bench.fitter.warm_up()
    code = app.exec()
    # Python would wait at exit for cancelled work, which has nothing left to give.
    for worker in multiprocessing.active_children():
        worker.terminate()
    if window.bench.runner.is_stuck:
        window.bench.settings.sync()
        os._exit(code)
    sys.exit(code)
