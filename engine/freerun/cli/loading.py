"""From arguments to recordings and steps."""

import shlex
from pathlib import Path

from freerun.cli.arguments import assignments
from freerun.core import FreerunError, Progress
from freerun.core.option_text import format_option
from freerun.data.preparation import Step
from freerun.data.recording import Recording
from freerun.readers import ReadOptions, read
from freerun.registry import step_class


def recordings(files: list[Path], reading: list[str] | None, progress: Progress) -> list[Recording]:
    options = assignments(reading, ReadOptions)
    return [read(file, progress, **options) for file in files]


def steps(texts: list[str] | None) -> tuple[Step, ...]:
    return tuple(map(_step, texts or ()))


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
