"""Runs the checks in a window of their own, and leaves the user's settings and files alone."""

import platform
import time
import traceback
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from freerun_workbench.self_test.checks import Check, all_checks
from freerun_workbench.self_test.driver import Driver, Failure
from freerun_workbench.window import Window


def self_test(report: Path | None, has_console: bool) -> bool:
    lines: list[str] = []

    def say(line: str) -> None:
        lines.append(line)
        print(line, flush=True)
        if report:  # each time, so that a crash leaves what came before it
            report.write_text("\n".join([*lines, ""]), "utf-8")

    say(f"Freerun {version('freerun')} on {platform.platform()} ({QApplication.platformName()})")
    with TemporaryDirectory(prefix="freerun-", ignore_cleanup_errors=True) as folder:
        window = Window(QSettings(str(Path(folder, "settings.ini")), QSettings.Format.IniFormat))
        window.show()
        passed = run_checks(Driver(window, Path(folder)), all_checks(), say)
        window.close_without_asking()
        window.bench.settings.sync()
    if not (has_console or report):
        box = QMessageBox(text=lines[-1], textFormat=Qt.TextFormat.PlainText)
        box.setDetailedText("\n".join(lines))
        box.exec()
    return passed


def run_checks(user: Driver, checks: Mapping[str, Check], say: Callable[[str], None]) -> bool:
    pauses: dict[str, float] = {}
    with user.watching():
        for title, check in checks.items():
            began, user.longest_pause = time.perf_counter(), 0.0
            try:
                found = check(user)
                user.settle()
            except Exception as error:
                cause = str(error) if isinstance(error, Failure) else traceback.format_exc()
                say(f"FAILED  {title}: {cause}")
                say("The self-test failed.")
                return False
            say(f"ok  {time.perf_counter() - began:5.1f} s  {title}: {found}")
            pauses[title] = user.longest_pause
    worst = max(pauses, key=pauses.__getitem__)
    say(f"Loops compiled: {user.compilations}")
    say(f"Longest pause of the window: {pauses[worst]:.2f} s, in {worst}")
    say("The self-test passed.")
    return True
