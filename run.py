"""Set up a private environment in .venv on first use, then run a task in it.

python3 run.py              open the workbench on an example
python3 run.py open FILE    open the workbench on a data file or a session
python3 run.py test [ARGS]  run the tests; ARGS go to pytest
python3 run.py check        run ruff, mypy and import-linter
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def set_up(extras: str) -> None:
    """Install the project, unless this environment already has these versions."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(wanted + extras.encode()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Setting up .venv. This takes a minute or two, once.", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python's venv module is incomplete. On Debian: sudo apt install python3-venv")
    run("python", "-m", "pip", "install", "-q", "-c", "constraints.txt", "-e", f".{extras}")
    stamp.touch()


def run(program: str, *arguments: str, folder: Path = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder):
        sys.exit(status)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (any Python may start this file)
        sys.exit("Freerun needs Python 3.11 or later.")
    task, *arguments = sys.argv[1:] or ["open", "--example"]
    if task not in ("open", "test", "check"):
        sys.exit(__doc__)
    set_up("" if task == "open" else "[dev]")
    if task == "open":
        run("python", "-m", "freerun_workbench", *arguments, folder=Path.cwd())
    elif task == "test":
        run(
            "python",
            "-m",
            "pytest",
            *(arguments or ["-n", "auto", "--maxprocesses=4", "--dist=loadfile"]),
        )
    else:
        run("ruff", "check", ".")
        run("ruff", "format", "--check", ".")
        run("mypy")
        run("lint-imports")


if __name__ == "__main__":
    main()
