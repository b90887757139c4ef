"""The Debian package and the portable archive."""

import os
import platform
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from layout import DIST, PACKAGING, ROOT, VERSION, run

TOOLS = {
    "dpkg-shlibdeps": "sudo apt install dpkg-dev",
    "objdump": "sudo apt install binutils",
    "xz": "sudo apt install xz-utils",
}
_XZ_LEVEL = 2
_HOME = "usr/lib/freerun"
_CONTROL = """\
Package: freerun
Version: {version}
Architecture: {architecture}
Maintainer: Freerun
Installed-Size: {kilobytes}
Depends: {depends}, fonts-dejavu-core
Section: science
Priority: optional
Description: workbench for system identification
 Freerun takes a lab recording to a validated dynamic model.
 It has a window, freerun-workbench, and a command line, freerun, and needs no Python.
"""


def package(bundles: Path) -> list[Path]:
    return [deb(bundles / "freerun", DIST), archive(bundles / "freerun", DIST)]


def archive(bundle: Path, folder: Path) -> Path:
    path = folder / f"freerun-{VERSION}-linux-{platform.machine()}.tar.xz"
    options = ("--owner=0", "--group=0", "--mode=a+rX", f"-Ixz -{_XZ_LEVEL} -T0")
    run("tar", *options, "-cf", path, "-C", bundle.parent, bundle.name)
    return path


def deb(bundle: Path, folder: Path) -> Path:
    architecture = run("dpkg", "--print-architecture", stdout=subprocess.PIPE)
    path = folder / f"freerun_{VERSION}_{architecture}.deb"
    with TemporaryDirectory(dir=bundle.parent) as scratch:
        tree = Path(scratch, "debian", "freerun")
        _lay_out(bundle, tree)
        files = [file for file in tree.rglob("*") if file.is_file() and not file.is_symlink()]
        (tree / "DEBIAN").mkdir()
        control = _CONTROL.format(
            version=VERSION,
            architecture=architecture,
            kilobytes=sum(file.stat().st_size for file in files) // 1024,
            depends=_system_libraries(tree, files),
        )
        (tree / "DEBIAN" / "control").write_text(control, "utf-8")
        run("chmod", "-R", "u+w,go-w,a+rX", tree)
        run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{_XZ_LEVEL}", "--build", tree, path)
    return path


def _lay_out(bundle: Path, tree: Path) -> None:
    shutil.copytree(bundle, tree / _HOME, symlinks=True, copy_function=os.link)
    copies = {
        "usr/share/applications/freerun.desktop": PACKAGING / "freerun.desktop",
        "usr/share/icons/hicolor/scalable/apps/freerun.svg": (
            ROOT / "resources" / "freerun_resources" / "icon.svg"
        ),
        "usr/share/doc/freerun/copyright": ROOT / "LICENSE",
    }
    links = {
        "usr/bin/freerun": "freerun",
        "usr/bin/freerun-workbench": "freerun-workbench",
        "usr/share/doc/freerun/licences": "_internal/licences",
        "usr/share/doc/freerun/manual": "_internal/freerun_resources/manual",
    }
    for name in (*copies, *links):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
    for name, source in copies.items():
        shutil.copyfile(source, tree / name)
    for name, target in links.items():
        (tree / name).symlink_to(os.path.relpath(Path(_HOME, target), Path(name).parent))


def _system_libraries(tree: Path, files: list[Path]) -> str:
    """The packages, and their least versions, that hold what the bundle links to but lacks."""
    binaries = [file for file in files if _is_binary(file)]
    folders = {f"-l{file.parent}" for file in binaries if file.name.startswith("lib")}
    (tree.parent / "control").write_text("Source: freerun\n\nPackage: freerun\nArchitecture: any\n")
    command = ("dpkg-shlibdeps", "-O", "--warnings=0", "--ignore-missing-info", *sorted(folders))
    found = run(*command, *binaries, cwd=tree.parents[1], stdout=subprocess.PIPE)
    return found.removeprefix("shlibs:Depends=")


def _is_binary(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"
