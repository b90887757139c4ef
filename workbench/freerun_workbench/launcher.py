"""The entry point. Worker processes import it too, so Qt is imported only inside `main`."""

import argparse
import gc
import logging
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from freerun_workbench.startup import application, prepare_streams

# Each call from Qt into Python waits this long for a busy job to let go of the GIL.
SWITCH_SECONDS = 0.0005


def main(arguments: Sequence[str] | None = None) -> None:
    has_console = prepare_streams()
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
    parser.add_argument(
        "--self-test",
        action="store_true",
        help="drive the window through import, each method, a study, save and reopen, then quit",
    )
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="also write the self-test's lines to a new file"
    )
    options = parser.parse_args(arguments)
    if options.self_test and (options.files or options.example):
        parser.error("--self-test brings its own data; give it no file or example")
    if options.report:
        if not options.self_test:
            parser.error("--report goes with --self-test")
        try:
            options.report.touch(exist_ok=False)
        except OSError as error:
            parser.error(f"cannot create {options.report}: {error.strerror}")
    gc.disable()  # importing makes no garbage, and the window collects on a timer of its own
    app = application()
    sys.setswitchinterval(SWITCH_SECONDS)
    if options.self_test:
        from freerun_workbench.self_test.run import self_test

        passed = self_test(options.report, has_console)
        _leave(int(not passed), at_once=not passed)

    from platformdirs import user_state_path
    from PySide6.QtCore import QSettings

    from freerun.session.examples import examples
    from freerun_workbench.safety.fault_dialog import FaultDialog
    from freerun_workbench.safety.log import start_log
    from freerun_workbench.window import Window

    if options.example is not None and options.example not in examples():
        parser.error(f"there is no example '{options.example}'; choose {', '.join(examples())}")
    ini, user = QSettings.Format.IniFormat, QSettings.Scope.UserScope
    state = user_state_path("Freerun", appauthor=False)
    log = start_log(state / "log")
    window = Window(QSettings(ini, user, "Freerun", "workbench"), state / "recovery")
    logging.getLogger().addHandler(FaultDialog(window, window.prompts.save, log).handler)
    window.show()
    window.take_files(options.files)
    if options.example:
        window.bench.files.open_example(options.example)
    window.bench.fitter.warm_up()
    code = app.exec()
    window.bench.settings.sync()
    _leave(code, at_once=window.bench.runner.is_stuck)


def _leave(code: int, *, at_once: bool) -> NoReturn:
    """Python would wait at exit for cancelled work, which has nothing left to give."""
    for worker in multiprocessing.active_children():
        worker.terminate()
    if at_once:
        os._exit(code)
    sys.exit(code)
