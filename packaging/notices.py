"""The licences of all that a bundle holds."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distributions, packages_distributions
from pathlib import Path

from layout import PACKAGING, ROOT, run

# Qt's wheels have no licence file, but a bill of materials with each part's notice.
_NOTICE = re.compile(r"licen[cs]e|copying|notice|authors|METADATA$|\.spdx$", re.IGNORECASE)
_PREFACE = """\
Freerun is under the MIT licence, in Freerun.txt. This bundle also holds the software listed below,
unchanged. Each has a folder here with its licence, and with METADATA that says where its source is.

Qt, PySide6, npTDMS and asammdf are used under the GNU Lesser General Public License, version 3
(LGPL-3.0.txt, which builds on GPL-3.0.txt). They are separate files in the folder above this one,
and you may replace them with other versions.
"""


def write_notices(folder: Path, bundled: Iterable[tuple[str, str]]) -> None:
    """`bundled` has each file's place in the bundle, and its source."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(PACKAGING / "licences", folder)
    shutil.copyfile(ROOT / "LICENSE", folder / "Freerun.txt")
    places, sources = zip(*bundled, strict=True)
    listed = [
        _python(folder),
        *(_package(folder, each) for each in _packages(places)),
        *_system_libraries(folder, sources),
    ]
    (folder / "README.txt").write_text("\n".join([_PREFACE, *listed, ""]), "utf-8")


def _python(folder: Path) -> str:
    home = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    (folder / "Python").mkdir()
    shutil.copy(Path(home, "LICENSE.txt"), folder / "Python")
    return f"Python {sys.version.split()[0]}"


def _packages(places: Iterable[str]) -> list[Distribution]:
    owners, tops = packages_distributions(), {Path(p).parts[0].partition(".")[0] for p in places}
    names = {name for top in tops for name in owners.get(top, ())}
    names = (names | {"pyinstaller"}) - {"freerun"}  # PyInstaller's loader starts each command
    return sorted((d for d in distributions() if d.name in names), key=lambda d: d.name.lower())


def _package(folder: Path, package: Distribution) -> str:
    for file in package.files or ():
        is_code = file.suffix in (".py", ".pyc", ".pyi", ".so", ".pyd") or ".." in file.parts
        if not is_code and (_NOTICE.search(file.name) or "licenses" in file.parts):
            target = folder.joinpath(package.name, "-".join(file.parts[1:]) or file.name)
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(file.locate(), target)
    terms = package.metadata.get_all("License-Expression") or ()
    return ": ".join([f"{package.name} {package.version}", *terms])


def _system_libraries(folder: Path, sources: Iterable[str]) -> list[str]:
    """Those that were taken from Debian's packages."""
    names = set()
    for source in sources if sys.platform == "linux" else ():
        if re.match(r"(/usr)?/lib/[^/]+/lib[^/]+$", source):
            pattern = "*" + source.removeprefix("/usr")  # dpkg knows it by one of the two names
            names.add(run("dpkg-query", "-S", pattern, stdout=subprocess.PIPE).partition(":")[0])
    for name in names:
        (folder / name).mkdir()
        shutil.copy(Path("/usr/share/doc", name, "copyright"), folder / name)
    return sorted(names)
