"""A worker process ends once its parent cancels the work, or dies."""

import os
import signal
import threading
import time
from multiprocessing.connection import wait
from typing import Any

_GRACE_SECONDS = 1.0  # in which an idle worker ends in the usual way


def start_worker(lifeline: Any) -> None:
    """Only the parent holds the other end of this pipe, and it never writes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C comes here too, but is the parent's
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Any) -> None:
    wait([lifeline])
    time.sleep(_GRACE_SECONDS)
    os._exit(1)
