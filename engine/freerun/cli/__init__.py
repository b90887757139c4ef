"""The `freerun` command. The engine is imported inside each command, for a quick start."""

import multiprocessing
import sys

from freerun.core.errors import FreerunError


def main() -> None:
    multiprocessing.freeze_support()
    from freerun.cli.commands import app

    try:
        app(prog_name="freerun")
    except FreerunError as error:
        print(f"freerun: {error}", file=sys.stderr)
        sys.exit(2)
