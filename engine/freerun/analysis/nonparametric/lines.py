"""The spectral lines of a data set's unbroken stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.core import Complexes, Diagnostic, Floats, FreerunError, Integers, Mask
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.methods.survey import survey

_SHORTEST, _MOST_STRETCHES = 32, 40


@dataclass(frozen=True)
class Lines:
    """In rising frequency. White noise of variance 1 has lines of mean power 1."""

    frequencies: Floats  # cycles per sample
    records: Integers  # which one each line is from
    u: Complexes  # (inputs, lines)
    y: Complexes

    @classmethod
    def of(cls, records: Sequence[Floats], inputs: int) -> Self:
        """A record is (samples, inputs and outputs). 0 and the Nyquist frequency are left out."""
        from scipy.fft import rfft

        numbers = [np.arange(1, (len(record) + 1) // 2) for record in records]
        pairs = list(zip(records, numbers, strict=True))
        frequencies = np.concatenate([k / len(record) for record, k in pairs])
        order = np.argsort(frequencies, kind="stable")
        values = np.hstack([rfft((x - x.mean(axis=0)).T, norm="ortho")[:, k] for x, k in pairs])
        owners = np.repeat(np.arange(len(records)), [len(k) for k in numbers])
        return cls(frequencies[order], owners[order], *np.split(values[:, order], [inputs]))

    def __len__(self) -> int:
        return len(self.frequencies)

    def __getitem__(self, which: slice | Mask | Integers) -> "Lines":
        return Lines(
            self.frequencies[which], self.records[which], self.u[:, which], self.y[:, which]
        )

    def less(self, response: Complexes) -> "Lines":
        """With no inputs, and what a response of (lines, outputs, inputs) leaves of the outputs."""
        errors = self.y - np.einsum("fij,jf->if", response, self.u)
        return Lines(self.frequencies, self.records, self.u[:0], errors)

    def drive(self) -> Floats:
        """The inputs' power at each line, with each input counted alike."""
        power = np.abs(self.u) ** 2
        drive: Floats = (power / (power.mean(axis=1, keepdims=True) + 1e-300)).sum(axis=0)
        return drive


def records_of(data: Dataset) -> list[Floats]:
    """The longest stretches with nothing missing, as (samples, inputs and outputs)."""
    survey(data)
    both = np.hstack([data.u, data.y])
    records = sorted((both[rows] for rows in unbroken_stretches(data, both)), key=len, reverse=True)
    if not records or len(records[0]) < _SHORTEST:
        raise FreerunError(
            f"A spectrum needs at least {_SHORTEST} samples in a row with nothing missing. Use a "
            "longer range, or look at the impulse response, which bears gaps."
        )
    return [record for record in records[:_MOST_STRETCHES] if len(record) >= _SHORTEST]


def unused_rows(data: Dataset, records: Sequence[Floats]) -> list[Diagnostic]:
    share = sum(map(len, records)) / len(data)
    message = f"Only the longest unbroken stretches are used: {share:.0%} of the rows."
    return [Diagnostic(name="rows-unused", message=message, severity="note")] * (share < 0.8)


def moving_inputs(data: Dataset) -> Mask:
    moving: Mask = survey(data).spread[: len(data.inputs)] > 0
    if not moving.any():
        raise FreerunError("A response needs an input that moves. Mark one, or widen the range.")
    return moving


def feedback_bias(data: Dataset, delays: Integers) -> list[Diagnostic]:
    if not check_feedback(data, unbroken_stretches(data, data.u), delayed=bool(delays.all())):
        return []
    message = (
        "The data seem to be taken under feedback, which biases this estimate where the "
        "disturbance is strong, and its band does not show that. Trust an ARMAX or BJ model more."
    )
    return [Diagnostic(name="feedback", message=message)]
