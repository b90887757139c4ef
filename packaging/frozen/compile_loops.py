"""Fills a folder with the loops that the self-test needs. Run by build.py, before freezing."""

import os
import sys
from pathlib import Path

import shipped_loops

if __name__ == "__main__":
    shipped_loops.use(Path(sys.argv[1]))
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

    from freerun_workbench.launcher import main

    main(["--self-test"])
