"""Compiled loops that come with the installer, so that a first fit need not compile.

numba's own cache cannot be shipped. It is tied to the processor's model and to the folder, and in a
frozen program to the executable, so that the two commands would also keep undoing each other's.
"""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, Self

import numpy as np

_FOLDER = "FREERUN_LOOPS"


def use_own_copy(shipped: Path, cache: Path) -> None:
    """The installation may be read-only, and loops for rare options are compiled later.

    `shipped` holds one folder, whose name is that of no other build.
    """
    (build,) = shipped.iterdir()
    copy = cache / build.name
    if not copy.exists():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=cache) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                for file in build.iterdir():
                    shutil.copyfile(file, draft / file.name)  # without the read-only mode
                draft.rename(copy)
        except OSError:
            pass  # another start was quicker, or there is no room and the loops go uncached
    use(copy)


def use(folder: Path) -> None:
    """Call before numba is imported. Worker processes inherit the choice."""
    assert "numba" not in sys.modules
    os.environ[_FOLDER] = str(folder)
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.{Locator.__name__}"
    if "X86_V3" in np.show_config(mode="dicts")["SIMD Extensions"].get("found", ()):
        os.environ.setdefault("NUMBA_CPU_NAME", "x86-64-v3")  # AVX2, in most PCs since 2015
        os.environ.setdefault("NUMBA_CPU_FEATURES", "+avx2")


class Locator:
    """What numba asks of a cache locator. All the loops of one build share a folder."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._function, self._py_file = function, file

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self | None:
        locator = cls(function, file)
        try:
            locator.ensure_cache_path()
        except OSError:
            return None
        return locator

    def get_cache_path(self) -> str:
        return os.environ[_FOLDER]

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=self.get_cache_path()).close()

    def get_source_stamp(self) -> str:
        return Path(self.get_cache_path()).name

    def get_disambiguator(self) -> str:
        package = self._function.__module__.rpartition(".")[0]
        return f"{package}-{self._function.__code__.co_firstlineno}"
