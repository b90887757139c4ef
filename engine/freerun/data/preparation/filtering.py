"""Causal filters, the same on inputs and outputs, which leaves the dynamics between them alone."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from freerun.core import Floats, FreerunError
from freerun.data.lineup import bridged
from freerun.data.opening import opens_steady
from freerun.data.preparation.base import CHANNEL, Names, Step, chosen
from freerun.data.signals import Signals
from freerun.numerics.regressors import runs_of

Frequency = Annotated[float, Field(gt=0, allow_inf_nan=False)] | None


class Filter(Step):
    """A Butterworth filter. On only some channels, it becomes part of the model."""

    kind = "filter"
    title = "Filter"

    low_pass: Frequency = Field(
        default=None, title="low pass (Hz)", description="Hz, above which signals are removed"
    )
    high_pass: Frequency = Field(
        default=None, title="high pass (Hz)", description="Hz, below which signals are removed"
    )
    order: int = Field(default=4, ge=1, le=12, description="Higher is sharper, and rings longer")
    channels: Names = Field(
        default=(),
        description="Channel names; none means all inputs and outputs",
        json_schema_extra=CHANNEL,
    )

    @model_validator(mode="after")
    def _needs_a_band(self) -> Self:
        if not (self.low_pass or self.high_pass) or (self.high_pass or 0) >= (
            self.low_pass or np.inf
        ):
            raise FreerunError("Give low_pass, high_pass, or both with high_pass the lower.")
        return self

    def apply(self, run: Signals, experiment: int) -> Signals:
        names = chosen(run, self.channels, run.inputs | run.outputs)
        for kind, hertz in (("highpass", self.high_pass), ("lowpass", self.low_pass)):
            if hertz is None:
                continue
            if not 1e-7 < hertz * run.step < 0.5:
                raise FreerunError(
                    f"The frequency {hertz:g} must lie between {1e-7 / run.step:.3g} and half the "
                    f"sample rate, {0.5 / run.step:.6g}."
                )
            run = _butterworth(run, names, self.order, hertz * run.step, kind == "highpass")
        return run


class Decimate(Step):
    """Keep every n-th sample, after a filter that removes what would alias."""

    kind = "decimate"
    title = "Decimate"

    factor: int = Field(default=2, ge=2, le=100_000, description="How many samples become one")

    def apply(self, run: Signals, experiment: int) -> Signals:
        rows = len(run) // self.factor
        if rows < 10:
            raise FreerunError(f"A factor of {self.factor} leaves only {rows} samples.")
        names = [channel.name for channel in run.channels]
        smooth = _butterworth(run, names, 8, 0.35 / self.factor, high=False)

        def thinned(column: Floats, is_input: bool) -> Floats:
            blocks = column[: rows * self.factor].reshape(rows, self.factor)
            # A model holds its input for a whole sample, so the input's mean stands for it.
            return blocks.mean(axis=1) if is_input else blocks[:, 0].copy()

        return replace(smooth.mapped(thinned), step=run.step * self.factor)


def _butterworth(run: Signals, names: list[str], order: int, cutoff: float, high: bool) -> Signals:
    """`cutoff` is in cycles a sample.

    The filter starts as if each signal had been steady. Where that is not so, at the start and
    after a long gap, its outputs are marked missing until it has settled.
    """
    from scipy import signal

    sections = signal.butter(order, 2 * cutoff, "highpass" if high else "lowpass", output="sos")
    settling = int(np.ceil(max(order, 3) / 3 / cutoff))
    u, y = (run.matrix(chosen(run, (), side)) for side in (run.inputs, run.outputs))
    at_rest = bool(np.isfinite(u[:1]).all()) and opens_steady(
        u[: _first_gap(u)], y[: _first_gap(u)]
    )
    for name in names:
        column = run[name]
        known = np.isfinite(column)
        if not known.any():
            continue
        first = known.argmax()
        level = column[first]
        result = signal.sosfilt(sections, bridged(column, known) - level) + (0 if high else level)
        result[~known] = np.nan
        if name not in run.inputs:
            if not at_rest:
                result[: first + settling] = np.nan
            for start, stop in runs_of(~known):
                if stop - start > max(0.1 / cutoff, 2):
                    result[stop : stop + settling] = np.nan
        run = run.with_column(name, result)
    return run


def _first_gap(u: Floats) -> int:
    missing = ~np.isfinite(u).all(axis=1)
    return int(missing.argmax()) if missing.any() else len(u)
