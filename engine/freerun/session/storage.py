"""Session files: versioned, written atomically, and never replaced unless they are sessions."""

import os
from pathlib import Path
from typing import TypeVar

import h5py

from freerun.core import FreerunError, Progress, Value
from freerun.core.codec import SESSION_FORMAT, from_tree, to_tree
from freerun.session import hdf5_tree
from freerun.session.drafts import replacing

FORMAT_VERSION = 1
_HDF5_VERSIONS = ("v108", "v108")  # checksums its own structure, and MATLAB reads it
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DAMAGE = (OSError, RuntimeError, KeyError, IndexError, TypeError, ValueError)
_KINDS = {"session": "a session", "recursive-arx": "a saved estimator"}
Document = TypeVar("Document", bound=Value)


def is_session(path: Path) -> bool:
    """Whether to open this as a session. A damaged HDF5 file counts, to get its message."""
    try:
        with path.open("rb") as stream:
            if stream.read(len(_SIGNATURE)) != _SIGNATURE:
                return False
    except OSError:
        return False
    try:
        with h5py.File(path, "r") as file:
            return bool(hdf5_tree.attribute(file, "format") == SESSION_FORMAT)
    except _DAMAGE:
        return True


def load(path: Path, expected: type[Document], progress: Progress) -> Document:
    with _opened(path) as file:
        _check_kind(file, path, expected)
        try:
            document = from_tree(hdf5_tree.read(file["session"], progress))
        except _DAMAGE as error:
            raise _damaged(path, error) from None
    assert isinstance(document, expected)
    return document


def save(document: Value, path: Path, progress: Progress, revision: str | None = None) -> str:
    """Returns the new revision of the file."""
    path = path.resolve()  # replace what a link points to, not the link
    try:
        _refuse_to_replace(path, document)
        with (
            replacing(path, revision) as draft,
            h5py.File(draft, "w", libver=_HDF5_VERSIONS) as file,
        ):
            progress = draft.watching(progress)
            hdf5_tree.write(
                file, {"format": SESSION_FORMAT, "format_version": FORMAT_VERSION}, progress
            )
            hdf5_tree.write(file.create_group("session"), to_tree(document), progress)
            progress.check()
    except (OSError, RuntimeError) as error:
        number = getattr(error, "errno", None)
        raise FreerunError(
            f"Could not save {path}: {os.strerror(number) if number else error}. "
            "Nothing was changed; save it somewhere else."
        ) from None
    return draft.revision


def _refuse_to_replace(path: Path, document: Value) -> None:
    if path.exists() and (path.is_dir() or path.stat().st_size):
        try:
            with _opened(path) as file:
                _check_kind(file, path, type(document))
        except FreerunError as error:
            raise FreerunError(f"{error} It was left as it is; save under another name.") from None


def _check_kind(file: h5py.File, path: Path, expected: type[Value]) -> None:
    try:
        kind = hdf5_tree.attribute(file["session"], "kind")
        found = _KINDS[kind]
    except _DAMAGE:
        raise _damaged(path, "it holds no session") from None
    if kind != expected.kind:
        raise FreerunError(f"{path.name} is {found}, not {_KINDS[expected.kind]}.")


def _opened(path: Path) -> h5py.File:
    if not path.is_file():
        raise FreerunError(f"{path} is a folder." if path.is_dir() else f"There is no file {path}.")
    if not is_session(path):
        raise FreerunError(f"{path.name} is not a Freerun session.")
    try:
        with h5py.File(path, "r") as file:
            version = int(hdf5_tree.attribute(file, "format_version"))
    except _DAMAGE as error:
        raise _damaged(path, error) from None
    if version > FORMAT_VERSION:
        raise FreerunError(
            f"{path.name} was saved by a newer Freerun (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade Freerun to open it."
        )
    return h5py.File(path, "r")


def _damaged(path: Path, cause: object) -> FreerunError:
    return FreerunError(f"{path.name} is damaged and cannot be opened ({cause}). Try a backup.")
