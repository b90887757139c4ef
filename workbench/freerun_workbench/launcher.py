"""The entry point. Worker processes import it too, so Qt is imported only inside `main`."""

import argparse
import multiprocessing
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
    parser.add_argument("file", nargs="?", type=Path, help="a data file or a session")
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
    if options.file:
        window.bench.files.open(options.file)
    if options.example:
        window.bench.files.open_example(options.example)
    window.bench.fitter.warm_up()
    sys.exit(app.exec())
