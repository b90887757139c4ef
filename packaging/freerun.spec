# PyInstaller's recipe for all three systems. Run it through build.py, which compiles the loops.
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

sys.path.insert(0, SPECPATH)
from icons import write_icons
from layout import BUILD, FROZEN, ICONS, LOOPS
from notices import write_notices

PACKAGES = ("freerun", "freerun_workbench", "freerun_resources")
UNWANTED_MODULES = [
    "asammdf.gui", "asammdf.app", "readline", "_curses", "tkinter", "setuptools", "pkg_resources",
    "PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtUiTools",
]
# Plug-ins that Freerun has no use for, and that would each need more system libraries.
UNWANTED_FILES = (
    "Qt/translations", "PySide6/translations", "egldeviceintegrations", "plugins/generic", "EglFS",
    "EglFs", "eglfs", "qlinuxfb", "qminimal", "qvkkhr", "qvnc", "qgtk3", "qpdf", "qtvirtualkeyboard",
    "Qt6Network", "tbbpool", "omppool",
)
# Small ones that desktops often lack, and one whose name differs between distributions. Carrying
# any other would hand an old copy to the system's own libraries.
CARRIED_LIBRARIES = [
    "libbz2*", "libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*",
    "libxcb-render-util*", "libxcb-util*",
]


def modules_of(package):
    """All of them, since the public names are imported lazily."""
    folder = Path(find_spec(package).origin).parent
    paths = (path.relative_to(folder.parent).with_suffix("") for path in folder.rglob("*.py"))
    return [".".join(p.parts).removesuffix(".__init__") for p in paths if p.name != "__main__"]


def wanted(entries):
    return [
        entry for entry in entries
        if not any(part in Path(entry[0]).as_posix() for part in UNWANTED_FILES)
    ]


analysis = Analysis(
    [str(FROZEN / "start_cli.py"), str(FROZEN / "start_workbench.py")],
    pathex=[str(FROZEN)],
    hiddenimports=["tzdata", *(module for package in PACKAGES for module in modules_of(package))],
    datas=[
        *(entry for package in PACKAGES for entry in collect_data_files(package)),
        *copy_metadata("freerun"),
        (str(LOOPS), "loops"),
    ],
    excludes=UNWANTED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    noarchive=True,  # or each of the two commands would hold a copy of every module
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(CARRIED_LIBRARIES)
binaries = wanted(analysis.binaries)
# The record of how the package was installed names the folder of this build.
datas = [entry for entry in wanted(analysis.datas) if not entry[0].endswith("direct_url.json")]
write_notices(BUILD / "licences", [(name, source) for name, source, _ in binaries + datas])
write_icons(ICONS)
archive = PYZ(analysis.pure)


def program(name, other_script, console):
    scripts = [script for script in analysis.scripts if script[0] != other_script]
    icon = str(ICONS / "freerun.ico") if sys.platform == "win32" else None
    return EXE(archive, scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


folder = COLLECT(
    program("freerun", "start_workbench", console=True),
    program("freerun-workbench", "start_cli", console=False),
    binaries,
    datas,
    Tree(str(BUILD / "licences"), prefix="licences"),
    name="freerun",
    upx=False,
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Freerun.app",
        icon=str(ICONS / "freerun.icns"),
        version=version("freerun"),
        info_plist={"CFBundleExecutable": "freerun-workbench", "LSBackgroundOnly": False},
    )
