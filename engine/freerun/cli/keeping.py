from itertools import count
from pathlib import Path

from freerun.core import FreerunError, Progress
from freerun.session.document import Session
from freerun.session.drafts import ChangedElsewhere, revision_of


class Keeper:
    """Saves to the `--session` file, if there is one. Make it before that file is read."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._revision = path, revision_of(path) if path else ""

    def save(self, work: Session, progress: Progress) -> None:
        if (path := self._path) is None:
            return
        try:
            work.save(path, progress, revision=self._revision)
        except ChangedElsewhere as error:
            names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
            work.save(spare := next(n for n in names if not n.exists()), progress, revision="")
            raise FreerunError(
                f"{error} It was left as it is, and this command's work is in {spare}."
            ) from None
