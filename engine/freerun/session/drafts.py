"""A file is replaced by writing a draft beside it and renaming that, so it is always whole."""

import errno
import glob
import io
import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from freerun.core import FreerunError, Progress

_ABANDONED_SECONDS = 3600  # a draft untouched for this long was left by a crash


class ChangedElsewhere(FreerunError):
    """Another window or command has saved the file since it was read."""


def revision_of(path: Path) -> str:
    """It differs after each save, and is empty where there is no file."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_mtime_ns}-{status.st_size}"


class Draft(io.FileIO):
    """It keeps a failure to itself until asked.

    HDF5 does much of its writing as objects are freed, where h5py prints an error and goes on.
    """

    failure: OSError | None = None
    revision = ""  # once it has taken the file's place

    def write(self, content: Any) -> int:
        rest = memoryview(content).cast("B")
        size = len(rest)
        with self._noting_failure():
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        return size

    def truncate(self, size: int | None = None) -> int:
        with self._noting_failure():
            super().truncate(size)
        return size or 0

    def watching(self, progress: Progress) -> Progress:
        """The same progress, which also stops the work once a write has failed."""
        return _Watch(self, progress)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error.with_traceback(None)


class _Watch(Progress):
    def __init__(self, draft: Draft, progress: Progress) -> None:
        super().__init__(progress.report)
        self._draft, self._progress = draft, progress

    def check(self) -> None:
        self._progress.check()
        if self._draft.failure:
            raise self._draft.failure


@contextmanager
def replacing(path: Path, revision: str | None = None) -> Iterator[Draft]:
    """With a `revision`, a file that is there must still have it."""
    if path.exists() and not os.access(path, os.W_OK):  # a rename would not mind
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    _check_revision(path, revision)
    prefix = f".{path.name[:50]}."
    _remove_abandoned(path.parent, prefix)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    name = path.with_name(f"{prefix}{secrets.token_hex(4)}.tmp")
    draft = Draft(name, "x+", opener=partial(os.open, mode=0o666 if mode is None else mode))
    try:
        with draft:
            yield draft
            if draft.failure:
                raise draft.failure
            os.fsync(draft.fileno())
        if mode is not None:
            name.chmod(mode)  # the umask may have taken some of it
        draft.revision = revision_of(name)
        _check_revision(path, revision)
        name.replace(path)
    finally:
        name.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _check_revision(path: Path, revision: str | None) -> None:
    if revision is not None and revision_of(path) not in (revision, ""):
        raise ChangedElsewhere(
            f"Another window or program has changed {path.name} since it was read here."
        )


def _remove_abandoned(folder: Path, prefix: str) -> None:
    for draft in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def _sync_folder(folder: Path) -> None:
    """So that the rename outlasts a power cut. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
