"""The icon in the forms that Windows and macOS take."""

from importlib.resources import files
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader


def write_icons(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(files("freerun_resources") / "icon.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    reader.read().save(str(folder / "freerun.png"))
    with Image.open(folder / "freerun.png") as picture:
        for suffix in (".ico", ".icns"):
            picture.save(folder / f"freerun{suffix}")
