"""From arguments to recordings and steps."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from freerun.cli.arguments import assignments
from freerun.core import FreerunError, Progress
from freerun.core.option_text import format_option
from freerun.data.preparation import Step
from freerun.data.recording import Recording
from freerun.readers import ReadOptions, read
from freerun.registry import step_class
from freerun.session.document import Session


@dataclass(frozen=True)
class Source:
    """The arguments that say which data a command works on."""

    files: list[Path]
    inputs: list[str] | None
    outputs: list[str] | None
    sample_time: float | None
    steps: list[str] | None
    join: bool
    table: str | None
    reading: list[str] | None

    def load(self, progress: Progress, session: Path | None = None, **choices: Any) -> Session:
        """As the newest data set of that session file, or of a new session."""
        work, found = opened(session, progress), recordings(self.files, self.reading, progress)
        return work.with_data(
            found,
            channels(self.inputs, found),
            channels(self.outputs, found),
            table=self.table,
            join=self.join,
            sample_time=self.sample_time,
            steps=tuple(map(_step, self.steps or ())),
            **choices,
        )


def opened(session: Path | None, progress: Progress) -> Session:
    return Session.open(session, progress) if session and session.exists() else Session()


def recordings(files: list[Path], reading: list[str] | None, progress: Progress) -> list[Recording]:
    options = assignments(reading, ReadOptions)
    return [read(file, progress, **options) for file in files]


def channels(keys: list[str] | None, found: list[Recording]) -> list[str]:
    """With 5-10 written out as column numbers, unless a channel has that name."""
    names = {c.name for each in found for table in each.tables for c in table.channels}
    listed = []
    for key in keys or ():
        ends = None if key in names else re.fullmatch(r"(\d{1,5})-(\d{1,5})", key)
        listed += list(map(str, range(int(ends[1]), int(ends[2]) + 1) if ends else ())) or [key]
    return listed


def _step(text: str) -> Step:
    try:
        name, *settings = shlex.split(text)
    except ValueError:
        raise FreerunError(f"'{text}' is not a step. Write it as 'decimate factor=5'.") from None
    owner = step_class(name)
    return owner(**assignments(settings, owner))


def step_argument(step: Step) -> str:
    """What to type after --prepare for this step."""
    fields = type(step).model_fields
    settings = [
        f"{name}={format_option(value)}"
        for name, value in step.fields().items()
        if value != fields[name].default
    ]
    return " ".join([step.kind, *(shlex.quote(setting) for setting in settings)])
