"""What both commands keep in the user's cache folder."""

import os
from pathlib import Path

import platformdirs

import shipped_loops


def set_up() -> None:
    cache = platformdirs.user_cache_path("Freerun", appauthor=False)
    shipped_loops.use_own_copy(Path(__file__).with_name("loops"), cache / "loops")
    # PyInstaller names a new folder at each start, so every first export would survey all fonts.
    os.environ["MPLCONFIGDIR"] = str(cache / "matplotlib")
