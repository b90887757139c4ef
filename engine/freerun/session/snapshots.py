"""A session kept up to date in a folder, by writing only what is new.

Recordings, results and studies go into parts, which never change. An index holds the rest and says
which part has what. Each is a session file, and replacing the index is the one step that counts,
so the folder always holds one whole session.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from freerun.core import FreerunError, Progress
from freerun.session.document import Session

_INDEX = "index.h5"
_BULKY = ("recordings", "results", "studies")
_Place = tuple[str, int]  # a field of the session, and a key in it


@dataclass(frozen=True)
class Origin:
    """The file that the session was last read from or saved to, as it was then."""

    path: Path | None = None
    revision: str = ""


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written: dict[_Place, tuple[object, str]] = {}  # with the name of its part

    @property
    def written_at(self) -> float | None:
        try:
            return (self.folder / _INDEX).stat().st_mtime
        except OSError:
            return None

    def write(self, session: Session, origin: Origin, progress: Progress) -> None:
        try:
            self.folder.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise FreerunError(f"Could not create {self.folder}: {error.strerror}.") from None
        items = {(f, key): item for f in _BULKY for key, item in getattr(session, f).items()}
        present = {path.name for path in self.folder.iterdir()}
        self._written = {
            place: (item, part)
            for place, (item, part) in self._written.items()
            if items.get(place) is item and part in present
        }
        new = [place for place in items if place not in self._written]
        # Results come by the hundred, and share a part. The others are large, and get their own.
        results = [place for place in new if place[0] == "results"]
        for group in filter(None, [results, *([place] for place in new if place[0] != "results")]):
            part = f"{secrets.token_hex(8)}.h5"
            content = {group[0][0]: {key: items[field, key] for field, key in group}}
            Session(**content).save(self.folder / part, progress)
            self._written |= {place: (items[place], part) for place in group}
        notes: dict[str, Any] = {
            "view": session.view,
            "path": str(origin.path or ""),
            "revision": origin.revision,
            "fields": tuple(field for field, _ in items),
            "keys": tuple(key for _, key in items),
            "parts": tuple(self._written[place][1] for place in items),
        }
        index = session.replace(view=notes, **{field: {} for field in _BULKY})
        index.save(self.folder / _INDEX, progress)
        self._remove_all_but({_INDEX, *notes["parts"]})

    def read(self, progress: Progress) -> tuple[Session, Origin]:
        """Later writes build on what was read."""
        index = Session.open(self.folder / _INDEX, progress)
        notes = index.view
        parts = {name: Session.open(self.folder / name, progress) for name in set(notes["parts"])}
        bulk: dict[str, dict[int, object]] = {field: {} for field in _BULKY}
        for field, key, name in zip(notes["fields"], notes["keys"], notes["parts"], strict=True):
            bulk[field][key] = item = getattr(parts[name], field)[key]
            self._written[field, key] = (item, name)
        origin = Origin(Path(notes["path"]) if notes["path"] else None, notes["revision"])
        return index.replace(view=notes["view"], **bulk), origin

    def summary(self) -> str:
        """What the folder holds, in a few words, without reading its parts."""
        index = Session.open(self.folder / _INDEX)
        names = [Path(index.view["path"]).name, *(each.name for each in index.datasets.values())]
        counts = [
            f"{count} {one if count == 1 else many}"
            for field, one, many in (
                ("results", "model", "models"),
                ("studies", "study", "studies"),
            )
            if (count := index.view["fields"].count(field))
        ]
        return ", ".join([next(filter(None, names), "Untitled"), *counts])

    def withdraw(self) -> None:
        """Leave nothing to recover, but keep the parts for the next write."""
        with suppress(OSError):
            (self.folder / _INDEX).unlink()

    def remove(self) -> None:
        self.withdraw()
        self._written = {}
        self._remove_all_but(set())
        with suppress(OSError):
            self.folder.rmdir()

    def _remove_all_but(self, needed: set[str]) -> None:
        for path in self.folder.glob("*"):
            if path.name not in needed:
                with suppress(OSError):
                    path.unlink()
