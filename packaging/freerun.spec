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
# Plug-ins for embedded screens, and those whose libraries the wheels of Qt lack or GTK would bring.
UNWANTED_FILES = (
    "Qt/translations", "PySide6/translations", "egldeviceintegrations", "plugins/generic", "EglFS",
    "EglFs", "eglfs", "qlinuxfb", "qminimal", "qvkkhr", "qvnc", "qgtk3", "qpdf", "qtvirtualkeyboard",
    "tbbpool", "omppool",
)
# Python's own, whose names change between distributions, and small ones that desktops often lack.
CARRIED_LIBRARIES = [
    f"lib{name}.so*"
    for name in (
        "ssl", "crypto", "ffi", "bz2", "lzma", "sqlite3", "uuid", "expat", "xcb-cursor", "xcb-icccm",
        "xcb-image", "xcb-keysyms", "xcb-render-util", "xcb-util",
    )
]


def modules_of(package):
    """All of them, since the public names are imported lazily."""
    folder = Path(find_spec(package).origin).parent
    paths = (path.relative_to(folder.parent).with_suffix("") for path in folder.rglob("*.py"))
    return [".".join(p.parts).removesuffix(".__init__") for p in paths if p.name != "__main__"]


def wanted(entries):
    """A library that is left out must take its link with it."""
    return [
        entry for entry in entries
        if not any(part in Path(entry[0]).as_posix() for part in UNWANTED_FILES)
    ]


analysis = Analysis(
    [str(FROZEN / "start_cli.py"), str(FROZEN / "start_workbench.py")],
    pathex=[str(FROZEN)],
    hiddenimports=[module for package in PACKAGES for module in modules_of(package)],
    datas=[
        *(entry for package in PACKAGES for entry in collect_data_files(package)),
        *copy_metadata("freerun"),
        (str(LOOPS), "loops"),
    ],
    excludes=UNWANTED_MODULES,
    runtime_hooks=[str(FROZEN / "use_loops.py")],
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
