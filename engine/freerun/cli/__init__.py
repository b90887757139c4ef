"""The `freerun` command. The engine is imported inside each command, for a quick start."""

import atexit
import gc
import io
import multiprocessing
import sys

from freerun.core.errors import FreerunError

_COLLECT_AFTER = 200_000  # new objects; importing makes many, and none of them is garbage


def main() -> None:
    multiprocessing.freeze_support()
    thresholds = gc.get_threshold()
    gc.set_threshold(_COLLECT_AFTER)
    atexit.register(gc.freeze)  # or Python would search every object once more on its way out
    if isinstance(sys.stdout, io.TextIOWrapper):  # a unit such as Ω may not fit its encoding
        sys.stdout.reconfigure(errors="replace")
    from freerun.cli.commands import app

    try:
        app(prog_name="freerun")
    except FreerunError as error:
        print(f"freerun: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.set_threshold(*thresholds)
