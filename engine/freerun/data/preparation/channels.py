"""Steps that change or make one channel."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, StringConstraints

from freerun.core import FreerunError
from freerun.data.dataset import Channel, channel_index
from freerun.data.preparation.base import OneChannel, Step
from freerun.data.preparation.expression import Expression
from freerun.data.signals import Signals

Channels = tuple[Channel, ...]
NewName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
NewUnit = Annotated[str | None, Field(description="The new unit; none keeps it")]


class Shift(Step):
    """Move a channel in time, as for a sensor with a known lag or a clock that was off."""

    kind = "shift"
    title = "Shift a channel"

    channel: OneChannel
    samples: int = Field(description="Positive moves it later, negative earlier")

    def apply(self, run: Signals, experiment: int) -> Signals:
        kept = len(run) - abs(self.samples)
        if kept < 1:
            raise FreerunError(f"A shift of {self.samples} is longer than the {len(run)} samples.")
        shifted, source = np.full(len(run), np.nan), max(-self.samples, 0)
        shifted[max(self.samples, 0) :][:kept] = run[self.channel][source : source + kept]
        return run.with_column(self.channel, shifted)


class Scale(Step):
    """factor × channel + offset, as for a sensor's calibration."""

    kind = "scale"
    title = "Scale a channel"
    needs_even_grid = False

    channel: OneChannel
    factor: FiniteFloat = Field(default=1, description="Applied first")
    offset: FiniteFloat = Field(default=0, description="Added to the product")
    unit: NewUnit = None

    def channels_after(self, channels: Channels) -> Channels:
        return _relabelled(channels, self.channel, None, self.unit)

    def apply(self, run: Signals, experiment: int) -> Signals:
        scaled = run.with_column(self.channel, self.factor * run[self.channel] + self.offset)
        return replace(scaled, channels=self.channels_after(run.channels))


class Rename(Step):
    """Give a channel another name or unit. Its numbers stay as they are."""

    kind = "rename"
    title = "Rename a channel"
    needs_even_grid = False

    channel: OneChannel
    name: NewName | None = Field(default=None, description="The new name; none keeps it")
    unit: NewUnit = None

    def channels_after(self, channels: Channels) -> Channels:
        return _relabelled(channels, self.channel, self.name, self.unit)

    def made_from(self, names: frozenset[str], channels: Channels) -> frozenset[str]:
        old = channels[channel_index(channels, self.channel)].name
        return frozenset(old if name == self.name else name for name in names)

    def apply(self, run: Signals, experiment: int) -> Signals:
        return replace(run, channels=self.channels_after(run.channels))


class Derive(Step):
    """A new channel from arithmetic on the others and on the time t."""

    kind = "derive"
    title = "Derive a channel"
    needs_even_grid = False

    name: NewName = Field(description="Of the new channel")
    expression: str = Field(
        max_length=1000, description="Such as voltage * current, or sqrt(`Heater 1`) * (t > 60)"
    )
    unit: str = Field(default="", description="Of the new channel")

    def channels_after(self, channels: Channels) -> Channels:
        _refuse_taken(channels, self.name)
        Expression(self.expression, channels)
        return (*channels, Channel(name=self.name, unit=self.unit))

    def made_from(self, names: frozenset[str], channels: Channels) -> frozenset[str]:
        if self.name not in names:
            return names
        return names - {self.name} | Expression(self.expression, channels).channels

    def apply(self, run: Signals, experiment: int) -> Signals:
        column = Expression(self.expression, run.channels).evaluate(run)
        channels = self.channels_after(run.channels)
        return replace(run, channels=channels, columns=(*run.columns, column))


def _relabelled(channels: Channels, key: str, name: str | None, unit: str | None) -> Channels:
    i = channel_index(channels, key)
    new = Channel(name=name or channels[i].name, unit=channels[i].unit if unit is None else unit)
    _refuse_taken(channels[:i] + channels[i + 1 :], new.name)
    return (*channels[:i], new, *channels[i + 1 :])


def _refuse_taken(channels: Channels, name: str) -> None:
    if any(channel.name == name for channel in channels):
        raise FreerunError(f"There is already a channel '{name}'. Choose another name.")
