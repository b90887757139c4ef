"""Where the parts of a build go, and what the product is called."""

import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

PACKAGING = Path(__file__).resolve().parent
ROOT, FROZEN = PACKAGING.parent, PACKAGING / "frozen"
BUILD, DIST = ROOT / "build", ROOT / "dist"
LOOPS, ICONS, BUNDLES = BUILD / "loops", BUILD / "icons", BUILD / "bundles"
VERSION: str = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


def run(*command: str | Path, **options: Any) -> str:
    """Ends the build if the command fails. Returns its output, where `stdout` is a pipe."""
    outcome = subprocess.run(command, text=True, check=False, **options)
    if outcome.returncode:
        sys.exit(f"Failed with status {outcome.returncode}: {' '.join(map(str, command))[:300]}")
    return str(outcome.stdout or "").strip()
