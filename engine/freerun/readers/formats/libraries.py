"""What libraries say on the side, turned into notes on the recording."""

import io
import logging
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout

from freerun.readers.job import Job, warning

_MOST_NOTES = 5
_PROCESS_WIDE = threading.Lock()  # held while the warning filters or standard output are swapped


@contextmanager
def warnings_as_notes(job: Job, harmless: str = r"(?!)") -> Iterator[None]:
    """`harmless` is a pattern for the start of warnings that say nothing about the numbers."""
    with _PROCESS_WIDE, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", harmless)
        yield
    _add(job, [str(found.message) for found in caught])


@contextmanager
def logs_as_notes(job: Job, loggers: Iterable[logging.Logger]) -> Iterator[None]:
    thread, messages, loggers = threading.get_ident(), [], list(loggers)

    def divert(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            messages.append(record.getMessage())
        return record.thread != thread

    for logger in loggers:
        logger.addFilter(divert)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(divert)
    _add(job, messages)


@contextmanager
def without_printing() -> Iterator[None]:
    with _PROCESS_WIDE, redirect_stdout(io.StringIO()):
        yield


def _add(job: Job, messages: list[str]) -> None:
    for message in list(dict.fromkeys(messages))[:_MOST_NOTES]:
        text = " ".join(message.split())[:200].rstrip(".")
        job.notes.append(warning("irregular-file", f"Part of the file is irregular: {text}."))
