"""Files are written whole or not at all, and none is replaced unasked."""

import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from freerun.core import FreerunError

MARK = "Written by Freerun"
Contents = Mapping[Path, str | bytes]
"""The file that was asked for, and then any that go with it."""
_HEAD = 400  # bytes within which a file of ours has the mark


def write_files(contents: Contents, overwrite: bool) -> list[Path]:
    """`overwrite` is for the first file. The others may replace only what Freerun wrote."""
    drafts: dict[Path, Path] = {}
    path, *companions = contents
    try:
        for path in contents:
            check_target(path, overwrite, path in companions)
        for path, content in contents.items():
            target = path.resolve()
            drafts[target] = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
            drafts[target].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise FreerunError(f"Could not write {path}: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
    return list(contents)


def check_target(
    path: Path, overwrite: bool, is_companion: bool = False, reads: Iterable[Path] = ()
) -> None:
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in reads):
        raise FreerunError(f"{path.name} is one of the files that are read. Write to another.")
    if not path.is_file():
        raise FreerunError(f"{path} is a folder or a device. Give the name of a file.")
    if is_companion:
        with path.open("rb") as stream:
            if MARK.encode() not in stream.read(_HEAD):
                raise FreerunError(
                    f"This export also writes {path.name}, but a file that Freerun did not write "
                    "has that name. Choose another name."
                )
    if not overwrite:
        raise FreerunError(
            f"{path} exists already. Choose another name, or ask for it to be overwritten."
        )
