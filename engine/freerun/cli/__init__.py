"""The `freerun` command. The engine is imported inside each command, for a quick start."""

import io
import multiprocessing
import sys

from freerun.core.errors import FreerunError


def main() -> None:
    multiprocessing.freeze_support()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a unit such as Ω may not fit its encoding
        sys.stdout.reconfigure(errors="replace")
    from freerun.cli.commands import app

    try:
        app(prog_name="freerun")
    except FreerunError as error:
        print(f"freerun: {error}", file=sys.stderr)
        sys.exit(2)
