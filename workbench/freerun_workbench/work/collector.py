"""Garbage collection on the window's thread only.

Python collects cycles on whichever thread happens to allocate, and Qt crashes if one of its
objects is destroyed on a job's thread.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 250
_YOUNG_PER_FULL = 200  # a full collection holds the window for a moment, so it is rare


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._was_automatic = gc.isenabled()
        gc.disable()
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def close(self) -> None:
        """Call once no job is left running."""
        self._timer.stop()
        if self._was_automatic:
            gc.enable()

    def _collect(self) -> None:
        allocated, _, young_collections = gc.get_count()
        if allocated > gc.get_threshold()[0]:
            gc.collect(2 if young_collections >= _YOUNG_PER_FULL else 1)
