from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field

from freerun.core import FreerunError, Progress, Value
from freerun.core.option_text import format_option
from freerun.data.dataset import Channel
from freerun.data.signals import Signals

CHANNEL: dict[str, Any] = {"channel": True}
"""As a field's `json_schema_extra`: it takes channel names, which a form can offer."""
LEARNT: dict[str, Any] = {"learnt": True}
"""Likewise: the step fills it in from the estimation data, and a form leaves it out."""


def _listed(names: Any) -> Any:
    return () if names is None else (names,) if isinstance(names, str) else names


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
OneChannel = Annotated[str, Field(description="The channel's name", json_schema_extra=CHANNEL)]
Outputs = Annotated[
    Names, Field(description="Channel names; none means the outputs", json_schema_extra=CHANNEL)
]


class Step(Value):
    """A step of preparation. Its fields are its options, and its `kind` is its name."""

    title: ClassVar[str]
    needs_even_grid: ClassVar[bool] = True

    def learn(self, runs: Sequence[Signals]) -> Self:
        """This step with the constants that it takes from the data filled in."""
        return self

    @abstractmethod
    def apply(self, run: Signals, experiment: int) -> Signals: ...

    def channels_after(self, channels: tuple[Channel, ...]) -> tuple[Channel, ...]:
        return channels

    def made_from(self, names: frozenset[str], channels: tuple[Channel, ...]) -> frozenset[str]:
        """Which of the `channels` before this step make up the named ones after it."""
        return names

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or cls.title).splitlines()[0]

    @property
    def label(self) -> str:
        """The title, and the options that are not at their defaults."""
        options = [
            f"{name.replace('_', ' ')} " * (field.json_schema_extra != CHANNEL)
            + format_option(getattr(self, name))
            for name, field in type(self).model_fields.items()
            if field.json_schema_extra != LEARNT and getattr(self, name) != field.default
        ]
        return f"{self.title}: {', '.join(options)}" if options else self.title


def chosen(run: Signals, keys: Iterable[str], otherwise: frozenset[str]) -> list[str]:
    """The named channels, or with no names those in `otherwise`, in the run's order."""
    names = {run.name(key) for key in keys} or otherwise
    return [channel.name for channel in run.channels if channel.name in names]


def channels_at_each(
    steps: Sequence[Step], channels: tuple[Channel, ...]
) -> list[tuple[Channel, ...]]:
    """The channels before each step, and after the last."""
    stages = [channels]
    for number, step in enumerate(steps, 1):
        try:
            stages.append(step.channels_after(stages[-1]))
        except FreerunError as error:
            raise _blamed(number, step, error) from None
    return stages


def roles_before_each(
    steps: Sequence[Step], channels: tuple[Channel, ...], names: Iterable[str]
) -> list[frozenset[str]]:
    """What the named final channels are made of, before each step and after the last."""
    stages = channels_at_each(steps, channels)
    roles = [frozenset(names)]
    for step, stage in zip(steps[::-1], stages[-2::-1], strict=True):
        roles.insert(0, step.made_from(roles[0], stage))
    return roles


def run_steps(
    runs: Sequence[Signals],
    steps: Sequence[Step],
    inputs: Sequence[str],
    outputs: Sequence[str],
    progress: Progress,
) -> tuple[list[Signals], tuple[Step, ...]]:
    """The experiments after the steps, on an even grid, and the steps with what they learnt.

    `inputs` and `outputs` are names after the last step.
    """
    held, measured = (roles_before_each(steps, runs[0].channels, n) for n in (inputs, outputs))

    def staged(runs: Sequence[Signals], stage: int, even: bool) -> list[Signals]:
        roles = [
            replace(r, inputs=held[stage] - measured[stage], outputs=measured[stage]) for r in runs
        ]
        return [run.even() if even else run for run in roles]

    learnt = []
    for i, step in enumerate(steps):
        progress.report(i / len(steps), step.title.lower())
        runs = staged(runs, i, step.needs_even_grid)
        try:
            learnt.append(step.learn(runs))
            runs = [learnt[-1].apply(run, experiment) for experiment, run in enumerate(runs)]
        except FreerunError as error:
            raise _blamed(i + 1, step, error) from None
    return staged(runs, len(steps), True), tuple(learnt)


def _blamed(number: int, step: Step, error: FreerunError) -> FreerunError:
    return FreerunError(f"Step {number} ({step.title}): {error}")
