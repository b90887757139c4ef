"""Install what was built, run the main jobs from another folder, and remove it again."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from layout import DIST, ROOT, VERSION, run

_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
_UNINSTALL_SECONDS = 120


def built(pattern: str) -> Path:
    if not (found := sorted(DIST.glob(f"freerun?{VERSION}{pattern}"))):
        sys.exit(f"dist/ has no {pattern} of version {VERSION}. Run packaging/build.py first.")
    return found[0]


def refuse_if_there(installed: Path) -> None:
    if installed.exists():
        sys.exit(f"{installed} exists, and this check would remove it. Uninstall Freerun first.")


@contextmanager
def debian_package(_scratch: Path) -> Iterator[Path]:
    home, as_root = Path("/usr/lib/freerun"), ["sudo"] if os.geteuid() else []
    refuse_if_there(home)
    run(*as_root, "apt-get", "install", "-y", "-qq", built("*.deb"))
    try:
        yield Path("/usr/bin")
    finally:
        run(*as_root, "apt-get", "remove", "-y", "-qq", "freerun")
    if home.exists():
        sys.exit(f"Removal left {home} behind.")


@contextmanager
def windows_installer(_scratch: Path) -> Iterator[Path]:
    home = Path(os.environ["LOCALAPPDATA"], "Programs", "Freerun")
    refuse_if_there(home)
    run(built("*-setup.exe"), "/S")
    try:
        yield home
    finally:
        run(home / "uninstall.exe", "/S")
    deadline = time.monotonic() + _UNINSTALL_SECONDS  # it leaves the work to a copy of itself
    while home.exists():
        if time.monotonic() > deadline:
            sys.exit(f"Removal left {home} behind.")
        time.sleep(1)


@contextmanager
def disk_image(scratch: Path) -> Iterator[Path]:
    run("hdiutil", "attach", "-nobrowse", "-mountpoint", scratch / "disk", built("*.dmg"))
    try:
        yield scratch / "disk" / "Freerun.app" / "Contents" / "MacOS"
    finally:
        run("hdiutil", "detach", "-force", scratch / "disk")


@contextmanager
def portable(scratch: Path) -> Iterator[Path]:
    if sys.platform == "win32":
        shutil.unpack_archive(built("*.zip"), scratch)
    else:
        run("tar", "-xf", built("*.tar.xz"), "-C", scratch)
    yield scratch / "freerun"


@contextmanager
def wheel(scratch: Path) -> Iterator[Path]:
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", DIST, ROOT)
    yield _installed_by_pip(built("*.whl"), scratch)


@contextmanager
def git(scratch: Path) -> Iterator[Path]:
    yield _installed_by_pip(f"git+{ROOT.as_uri()}", scratch)


def _installed_by_pip(source: str | Path, scratch: Path) -> Path:
    venv.create(scratch / "venv", with_pip=True)
    programs = scratch / "venv" / _SCRIPTS
    run(programs / "pip", "install", "-q", "--no-compile", "-c", ROOT / "constraints.txt", source)
    return programs


def fit_and_show(programs: Path, folder: Path) -> None:
    """The command line must find a known plant, and read it back from the session."""
    draws, rows, y = random.Random(0), ["u,y"], 0.0
    for _ in range(600):
        u = draws.choice((-1, 1))
        rows.append(f"{u},{y + draws.gauss(0, 0.01)}")
        y = 0.8 * y + 0.5 * u
    (folder / "rig.csv").write_text("\n".join(rows))
    fit = "fit rig.csv --input u --output y --method oe --set nb=1 --set nf=1 --session rig.h5"
    run(programs / "freerun", *fit.split(), cwd=folder)
    shown = run(
        programs / "freerun", "show", "rig.h5", "--json", cwd=folder, stdout=subprocess.PIPE
    )
    found = json.loads(shown)["fits"][0]["parameters"]
    if abs(found["b1"] - 0.5) > 0.01 or abs(found["f1"] + 0.8) > 0.01:
        sys.exit(f"The plant has b1 = 0.5 and f1 = -0.8, but the fit gave {found}.")


def self_test(programs: Path, folder: Path) -> None:
    report = folder / "report.txt"  # Windows gives the window no console
    command = (programs / "freerun-workbench", "--self-test", "--report", report)
    try:
        run(*command, cwd=folder, stdout=subprocess.DEVNULL)
    finally:
        print(report.read_text("utf-8") if report.exists() else "No report.", flush=True)


def main() -> None:
    installers = {"linux": debian_package, "win32": windows_installer, "darwin": disk_image}
    ways = {"installer": installers[sys.platform], "portable": portable, "wheel": wheel, "git": git}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="+", choices=ways)
    for name in parser.parse_args().ways:
        with TemporaryDirectory() as scratch, ways[name](Path(scratch)) as programs:
            (folder := Path(scratch, "my lab")).mkdir()
            self_test(programs, folder)
            fit_and_show(programs, folder)
        print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main()
