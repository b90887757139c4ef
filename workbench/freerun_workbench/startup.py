"""Starting Qt, with a message in place of its abort where it cannot start."""

import ctypes
import io
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_INSTALL = """Install what Qt needs, then start Freerun again.
  Debian, Ubuntu:  sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 \
libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-randr0 \
libxcb-shape0 libxcb-sync1 libxcb-xfixes0
  Fedora, RHEL:    sudo dnf install mesa-libEGL mesa-libGL dbus-libs fontconfig libxkbcommon-x11 \
xcb-util-cursor xcb-util-keysyms xcb-util-wm"""


def prepare_streams() -> bool:
    """Whether there is a console. Without one, as on Windows, libraries that print would fail."""
    has_console = sys.stdout is not None
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    return has_console


def application() -> "QApplication":
    try:
        from PySide6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        sys.exit(import_problem(error))
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    said: list[str] = []

    def intercept(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            problem = display_problem(os.environ, plugins) if sys.platform == "linux" else None
            print(problem or "\n".join(said), file=sys.stderr, flush=True)
            os._exit(1)  # Qt aborts if this handler returns or raises

    qInstallMessageHandler(intercept)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("Freerun")
    app.setDesktopFileName("freerun")  # by which Wayland finds the icon
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's event loop would swallow Ctrl+C
    return app


def import_problem(error: Exception) -> str:
    lacks_library = sys.platform == "linux" and ".so" in str(error)
    remedy = _INSTALL if lacks_library else "Reinstall Freerun with its dependencies."
    return f"Freerun cannot load Qt: {error}\n{remedy}"


def display_problem(environment: Mapping[str, str], plugins: Path) -> str | None:
    """Why Qt found no way to show a window on Linux, where that can be told."""
    if not environment.get("QT_QPA_PLATFORM", "xcb").startswith(("xcb", "wayland")):
        return None
    display = environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")
    if not display:
        return (
            "Freerun has no display to open its window on. Start it from a desktop or through "
            "`ssh -X`, or use the `freerun` command line."
        )
    try:
        ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except OSError as error:
        return import_problem(error)
    return f"Freerun cannot connect to the display {display}. Check that it runs and admits you."
