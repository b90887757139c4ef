"""A log file for each run of the window. It also gets the stack of a crash."""

import faulthandler
import logging
import os
import platform
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import qVersion

_KEPT = 20  # files
_log = logging.getLogger("freerun_workbench")


def versions() -> str:
    return (
        f"Freerun {version('freerun')}, Python {platform.python_version()}, Qt {qVersion()}, "
        f"{platform.system()} {platform.release()} {platform.machine()}"
    )


def start_log(folder: Path) -> Path | None:
    """From here on, uncaught exceptions are logged. None where no file can be written."""
    root, console = logging.getLogger(), logging.StreamHandler()
    console.setLevel(logging.ERROR)
    root.addHandler(console)
    logging.captureWarnings(True)
    sys.excepthook = FaultLogger()
    threading.excepthook = log_thread_fault
    path = folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        file = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    except OSError:
        return None
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root.addHandler(file)
    faulthandler.enable(file.stream or sys.stderr)
    _log.setLevel(logging.INFO)
    _log.info(versions())
    for old in sorted(folder.glob("????-??-??-*.log"))[:-_KEPT]:
        with suppress(OSError):  # Windows keeps one that is still open
            old.unlink()
    return path


def log_thread_fault(fault: threading.ExceptHookArgs) -> None:
    _log.error("A thread failed", exc_info=fault.exc_value)


class FaultLogger:
    """An exception hook. A fault in painting comes with each frame, so repeats are held back."""

    _QUIET_SECONDS = 30

    def __init__(self) -> None:
        self._last_seen: dict[tuple[object, ...], float] = {}

    def __call__(
        self, kind: type[BaseException], error: BaseException, stack: TracebackType | None
    ) -> None:
        last = stack
        while last and last.tb_next:
            last = last.tb_next
        place = (kind, last.tb_frame.f_code, last.tb_lineno) if last else (kind,)
        now, before = time.monotonic(), self._last_seen.get(place)
        self._last_seen[place] = now
        if before is None or now - before > self._QUIET_SECONDS:
            _log.error("An unexpected error", exc_info=error)
