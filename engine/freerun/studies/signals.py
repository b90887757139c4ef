"""Test signals, for a study or to drive a rig."""

import csv
from abc import abstractmethod
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, FiniteFloat, field_validator

from freerun.core import Array, Floats, FreerunError, frozen
from freerun.core.cells import inert
from freerun.data.dataset import MAX_CHANNELS, Channel, Dataset, as_signal
from freerun.data.per_sample import per_sample
from freerun.methods.base import ADVANCED
from freerun.methods.dynamic.options import spread
from freerun.studies.base import HELD, MAX_SAMPLES, Part

Levels = FiniteFloat | tuple[FiniteFloat, ...]
_Hold = Annotated[int, Field(ge=1, le=MAX_SAMPLES, description="Samples that each value lasts")]
_Frequency = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def along_time(option: str, text: str, samples: int, sample_time: float) -> Floats:
    """The values of an expression in t."""
    blank = Dataset(y=np.zeros(samples), sample_time=sample_time, outputs=[Channel(name="")])
    values = per_sample(blank, option, text)
    if not np.isfinite(values).all():
        moment = np.isfinite(values).argmin() * sample_time
        raise FreerunError(f"{option}: '{text}' has no value at t = {moment:g}.")
    return values


class Signal(Part):
    family = "signal"

    @abstractmethod
    def draw(self, samples: int, sample_time: float, rest: Floats, random: Generator) -> Floats:
        """As (samples, channels). `rest` is each channel's level at the operating point."""

    def generate(
        self, samples: int, sample_time: float = 1.0, *, channels: int = 1, seed: int = 0
    ) -> Floats:
        """As (samples, channels)."""
        if not (0 < channels <= MAX_CHANNELS and 0 < samples * channels <= MAX_SAMPLES):
            raise FreerunError(
                f"Choose 1 to {MAX_CHANNELS} channels, and 1 to {MAX_SAMPLES:,} samples in all."
            )
        if not 0 < sample_time < np.inf or seed < 0:
            raise FreerunError("The sample time must be above zero, and the seed zero or more.")
        return self.draw(samples, sample_time, np.zeros(channels), np.random.default_rng(seed))

    def save(
        self,
        path: str | PathLike[str],
        samples: int,
        sample_time: float = 1.0,
        *,
        channels: int = 1,
        seed: int = 0,
        overwrite: bool = False,
    ) -> None:
        """Write it as CSV, with a column of time."""
        u = self.generate(samples, sample_time, channels=channels, seed=seed)
        data = Dataset(u=u, y=np.zeros(samples), sample_time=sample_time)
        save_inputs(data, Path(path), overwrite)


def save_inputs(data: Dataset, path: Path, overwrite: bool) -> None:
    names = [inert(channel.label) for channel in data.inputs]
    try:
        with path.open("w" if overwrite else "x", encoding="utf-8", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerow([f"time ({data.time_unit})", *names])
            np.savetxt(stream, np.column_stack([data.time, data.u]), "%.12g", ",")
    except FileExistsError:
        raise FreerunError(f"{path} exists. Choose another name, or overwrite it.") from None
    except OSError as error:
        raise FreerunError(f"Could not save {path}: {error.strerror}.") from None


class Shaped(Signal):
    """A shape, scaled and moved. Several channels get shapes that can be told apart."""

    amplitude: Levels = Field(default=1.0, description="How far it goes from its centre")
    centre: Levels | None = Field(
        default=None,
        description="The level about which it moves; automatic is the operating point",
        json_schema_extra=ADVANCED,
    )

    @abstractmethod
    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        """As (channels, samples)."""

    def draw(self, samples: int, sample_time: float, rest: Floats, random: Generator) -> Floats:
        count = len(rest)
        centre = rest if self.centre is None else spread("centre", self.centre, count, "input")
        shape = self._shape(samples, sample_time, count, random).T
        return frozen(shape * spread("amplitude", self.amplitude, count, "input") + centre)


class PRBS(Shaped):
    """A maximum-length binary sequence, from a random place in it."""

    kind = "prbs-signal"
    title = "PRBS"

    hold: _Hold = 1
    bits: Annotated[int, Field(ge=2, le=24)] | None = Field(
        default=None,
        description="It repeats after 2^bits − 1 values; automatic is long enough not to",
        json_schema_extra=ADVANCED,
    )

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        values = -(-samples // self.hold)
        period = _maximum_length(self.bits or max((values * channels).bit_length(), 2))
        starts = random.integers(len(period)) + np.arange(channels) * len(period) // channels
        return period.take(starts[:, None] + np.arange(samples) // self.hold, mode="wrap")


@lru_cache(4)
def _maximum_length(bits: int) -> Floats:
    from scipy.signal import max_len_seq

    return frozen(2.0 * max_len_seq(bits)[0] - 1)


class Step(Shaped):
    """One step, from the centre by the amplitude. Several inputs step in turn."""

    kind = "step-signal"
    title = "Step"

    at: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="The sample of the step; automatic is a tenth into the record"
    )

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        first = samples // 10 if self.at is None else self.at
        if first >= samples:
            raise FreerunError(f"The step at sample {first} lies beyond the {samples} samples.")
        moments = first + np.arange(channels) * (samples - first) // channels
        return (np.arange(samples) >= moments[:, None]).astype(float)


class Banded(Shaped):
    low: _Frequency | None = Field(
        default=None, description="The lowest frequency, in Hz or else in cycles a sample"
    )
    high: _Frequency | None = Field(
        default=None, description="The highest; automatic is a fifth of the sampling rate"
    )

    def _band(self, samples: int, step: float) -> tuple[float, float]:
        """In cycles a sample."""
        high = self.high * step if self.high else 0.2
        low = self.low * step if self.low else min(1 / samples, high)
        if not low <= high <= 0.5:
            raise FreerunError(
                f"The band {low / step:g} to {high / step:g} must rise, and end by half the "
                f"sampling rate, {0.5 / step:g}. Change low or high."
            )
        return low, high


class Multisine(Banded):
    """Sines of equal size and random phase. The amplitude is the peak of their sum."""

    kind = "multisine-signal"
    title = "Multisine"

    period: Annotated[int, Field(ge=4, le=MAX_SAMPLES)] | None = Field(
        default=None, description="In samples; automatic is the whole record"
    )
    odd: bool = Field(
        default=False,
        description="Only odd harmonics, so that even distortion shows between them",
        json_schema_extra=ADVANCED,
    )

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        period = self.period or samples
        low, high = self._band(period, step)
        lines = np.arange(1, (period + 1) // 2, 1 + self.odd)
        lines = lines[(lines >= low * period - 1e-9) & (lines <= high * period + 1e-9)]
        if not len(lines):
            raise FreerunError("No harmonic lies in this band. Widen it, or lengthen the period.")
        spectrum = np.zeros((channels, period // 2 + 1), complex)
        spectrum[:, lines] = np.exp(2j * np.pi * random.random((channels, len(lines))))
        cycle = np.fft.irfft(spectrum, period)
        cycle /= np.abs(cycle).max(axis=1, keepdims=True)
        return cycle.take(np.arange(samples), axis=1, mode="wrap")


class Chirp(Banded):
    """A sine that sweeps from low to high. Several inputs start at different places of it."""

    kind = "chirp-signal"
    title = "Chirp"

    logarithmic: bool = Field(default=False, description="Spend the same time on each octave")

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        space = np.geomspace if self.logarithmic else np.linspace
        rates = space(*self._band(samples, step), samples)
        shifted = np.array([np.roll(rates, i * samples // channels) for i in range(channels)])
        return np.asarray(np.sin(2 * np.pi * (shifted.cumsum(axis=1) - shifted)))


class Gaussian(Shaped):
    """Gaussian noise. The amplitude is its standard deviation."""

    kind = "noise-signal"
    title = "Gaussian noise"

    hold: _Hold = 1

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        values = random.standard_normal((channels, -(-samples // self.hold)))
        return values[:, np.arange(samples) // self.hold]


class Formula(Shaped):
    """Any expression in the time t, such as a ramp."""

    kind = "formula-signal"
    title = "Formula"

    expression: str = Field(default="0.01 * t", max_length=1000, description="In the time t")

    def _shape(self, samples: int, step: float, channels: int, random: Generator) -> Floats:
        return np.tile(along_time("expression", self.expression, samples, step), (channels, 1))


class Recorded(Signal):
    """Inputs that were recorded. A shorter experiment takes their start."""

    kind = "recorded-signal"
    title = "Recorded"

    values: Array = Field(json_schema_extra=HELD)

    @field_validator("values")
    @classmethod
    def _as_columns(cls, values: Floats) -> Floats:
        values = as_signal(values, "The recorded input")
        if not np.isfinite(values).all():
            raise FreerunError("The recorded input has gaps. Fill them, or take a part with none.")
        return values

    @classmethod
    def of_data(cls, data: Dataset) -> Self:
        """The longest stretch of its inputs with no gap."""
        from freerun.data.excitation import unbroken_stretches

        stretches = unbroken_stretches(data, data.u) or [slice(0, len(data))]
        return cls(values=data.u[max(stretches, key=lambda rows: rows.stop - rows.start)])

    def draw(self, samples: int, sample_time: float, rest: Floats, random: Generator) -> Floats:
        rows, columns = self.values.shape
        if columns != len(rest) or rows < samples:
            raise FreerunError(
                f"The recorded input has {rows} samples of {columns} channel(s), but the "
                f"experiment needs {samples} of {len(rest)}."
            )
        return self.values[:samples]
