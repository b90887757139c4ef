"""The disk image of the macOS bundle."""

import platform
from pathlib import Path
from tempfile import TemporaryDirectory

from layout import DIST, VERSION, run

TOOLS = {"codesign": "xcode-select --install"}


def package(bundles: Path) -> list[Path]:
    path = DIST / f"freerun-{VERSION}-macos-{platform.machine()}.dmg"
    with TemporaryDirectory() as disk:
        run("ditto", bundles / "Freerun.app", Path(disk, "Freerun.app"))
        Path(disk, "Applications").symlink_to("/Applications")
        options = ("-ov", "-volname", "Freerun", "-fs", "HFS+", "-format", "ULMO")
        run("hdiutil", "create", *options, "-srcfolder", disk, path)
    return [path]
