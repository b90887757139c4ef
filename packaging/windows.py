"""The Windows installer and the portable archive."""

import shutil
from pathlib import Path

from layout import DIST, ICONS, PACKAGING, ROOT, VERSION, run

TOOLS = {"makensis": "install NSIS 3, and put its folder on PATH"}
_NAME = f"freerun-{VERSION}-windows-x64"


def package(bundles: Path) -> list[Path]:
    portable = shutil.make_archive(str(DIST / _NAME), "zip", bundles, "freerun")
    return [installer(bundles / "freerun", ICONS / "freerun.ico", DIST), Path(portable)]


def installer(bundle: Path, icon: Path, folder: Path) -> Path:
    path = folder / f"{_NAME}-setup.exe"
    given = {"VERSION": VERSION, "BUNDLE": bundle, "ICON": icon, "LICENCE": ROOT / "LICENSE"}
    defines = [f"-D{name}={value}" for name, value in (given | {"OUTPUT": path}).items()]
    run("makensis", "-V2", "-WX", *defines, PACKAGING / "freerun.nsi")
    return path
