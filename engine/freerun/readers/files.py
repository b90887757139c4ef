"""The way in: hand a file, a paste or a data frame to its reader, and explain any failure."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from freerun.core import Cancelled, FreerunError, Progress
from freerun.data.recording import Recording
from freerun.readers.catalogue import FRAME, PASTE, RAW, TEXT, Format, identify
from freerun.readers.job import PREVIEW_ROWS, Job
from freerun.readers.options import ReadOptions, prefixed
from freerun.readers.text.reader import head_lines

if TYPE_CHECKING:
    from pandas import DataFrame

Origin = TypeVar("Origin")


class Pasted(NamedTuple):
    """A table of text that is in no file."""

    text: str
    name: str = "pasted data"


Readable = str | PathLike[str] | Pasted


class Preview(NamedTuple):
    recording: Recording  # as a rule, the first rows only
    options: ReadOptions  # the guesses filled in; None where those rows do not tell
    applicable: tuple[str, ...]  # the options that this file's format takes


def read(
    source: "str | PathLike[str] | DataFrame", progress: Progress | None = None, **options: Any
) -> Recording:
    """The channels in a file or a data frame. `options` are the fields of `ReadOptions`.

    The rest is guessed. Whatever was skipped or assumed is in the recording's `notes`.
    """
    given, progress = ReadOptions(**options), progress or Progress()
    if isinstance(source, str | PathLike):
        return _read_source(Path(source), given, progress, None).recording
    with _explained("data frame"):
        return _read(FRAME, source, Job("data frame", given, progress)).recording


def read_text(text: str, name: str = "pasted data", **options: Any) -> Recording:
    """The channels in a table of text, such as a paste from the clipboard."""
    return _read_source(Pasted(text, name), ReadOptions(**options), Progress(), None).recording


def preview(
    source: Readable,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
    *,
    whole: bool = False,
) -> Preview:
    """The first rows of each table, or else the `whole` of it, and how they were read."""
    rows = None if whole else PREVIEW_ROWS
    return _read_source(source, options or ReadOptions(), progress or Progress(), rows)


def applicable_options(source: Readable) -> tuple[str, ...]:
    """The options that may help with a file, even one whose preview fails."""
    if isinstance(source, Pasted):
        return PASTE.options
    with _explained(Path(source).name):
        found = identify(Path(source), ReadOptions())
    either = TEXT.options + RAW.options if found is TEXT else found.options
    return tuple(name for name in ReadOptions.model_fields if name in either)


def first_lines(source: Readable, options: ReadOptions | None = None) -> list[str]:
    """The top of a text file as it is written. Of anything else, nothing."""
    options = options or ReadOptions()
    with suppress(FreerunError, UnicodeError, OSError):
        if isinstance(source, Pasted):
            return head_lines(source.text, None)
        if identify(Path(source), options) is TEXT:
            return head_lines(Path(source), options.encoding)
    return []


def _read_source(
    source: Readable, options: ReadOptions, progress: Progress, rows: int | None
) -> Preview:
    if isinstance(source, Pasted):
        with _explained(source.name):
            return _read(PASTE, source.text, Job(source.name, options, progress, rows))
    path = Path(source)
    with _explained(path.name or str(path)):
        job = Job(path.name, options, progress, rows)
        return _read(identify(path, options), path, job, str(path.resolve()))


def _read(kind: Format[Origin], origin: Origin, job: Job, source: str = "") -> Preview:
    given = {name: value for name, value in job.options.fields().items() if value is not None}
    if stray := [name for name in given if name not in kind.options]:
        raise FreerunError(
            f"It is {kind.title}, to which {stray[0]} does not apply. "
            f"Its options are: {', '.join(kind.options) or 'none'}."
        )
    job.report(0.0)
    guard = nullcontext() if kind in (TEXT, PASTE) else _damage_explained(kind.title)
    with guard, np.errstate(all="ignore"):
        tables, notes, guesses = kind.read(origin, job)
    job.report(1.0)
    told = (*job.notes, *notes, *job.omissions())
    recording = Recording(
        name=job.name, source=source, options=given, tables=tuple(tables), notes=told
    )
    options = ReadOptions(**{name: getattr(guesses, name) for name in kind.options})
    return Preview(recording, options, kind.options)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FreerunError as error:
        raise prefixed(error, f"Cannot read {name}.") from error.__cause__
    except UnicodeError as error:
        raise FreerunError(
            f"Cannot read {name}. It is not in that encoding ({error}). Set another encoding."
        ) from None
    except OSError as error:
        raise FreerunError(
            f"Cannot read {name}. {error.strerror}. Check its permissions, and that no other "
            "program holds it."
        ) from None


@contextmanager
def _damage_explained(title: str) -> Iterator[None]:
    """Libraries meet damage with errors of any type. A panic in Rust is not even an Exception."""
    try:
        yield
    except (FreerunError, Cancelled, PermissionError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise FreerunError(
            f"It looks like {title}, but is damaged, cut short or of a kind that Freerun does not "
            f"know ({cause}). Copy or export it again."
        ) from error
