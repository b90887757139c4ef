"""Build this system's installer into dist/. It sets up what it needs in build/.

python3 packaging/build.py
"""

import argparse
import shutil
import sys
import uuid
import venv

import linux
import macos
import windows
from layout import BUILD, BUNDLES, DIST, FROZEN, LOOPS, PACKAGING, ROOT, run

MOST_MEGABYTES = 200
SYSTEMS = {"linux": linux, "win32": windows, "darwin": macos}
ENVIRONMENT = BUILD / "venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    system = SYSTEMS[sys.platform]
    for tool, remedy in system.TOOLS.items():
        if not shutil.which(tool):
            sys.exit(f"The build needs {tool}: {remedy}")

    print("Installing Freerun and PyInstaller in build/venv", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pins = ("-c", "constraints.txt", "-r", PACKAGING / "requirements.txt")
    run(PYTHON, "-m", "pip", "install", "-q", *pins, ".[mdf]", cwd=ROOT)

    print("Compiling the numerical loops, by running the self-test", flush=True)
    shutil.rmtree(LOOPS, ignore_errors=True)
    run(PYTHON, FROZEN / "compile_loops.py", LOOPS / uuid.uuid4().hex[:12], cwd=BUILD)

    print("Freezing", flush=True)
    folders = ("--distpath", BUNDLES, "--workpath", BUILD / "pyinstaller")
    options = ("--noconfirm", "--clean", "--log-level=WARN", *folders)
    run(PYTHON, "-m", "PyInstaller", *options, PACKAGING / "freerun.spec", cwd=BUILD)

    print("Packing", flush=True)
    DIST.mkdir(exist_ok=True)
    sizes = {path: path.stat().st_size / 1e6 for path in system.package(BUNDLES)}
    for path, megabytes in sizes.items():
        print(f"{path.relative_to(ROOT)}: {megabytes:.0f} MB")
    if max(sizes.values()) > MOST_MEGABYTES:
        sys.exit(f"That is over the limit of {MOST_MEGABYTES} MB. See what grew in build/bundles.")


if __name__ == "__main__":
    main()
