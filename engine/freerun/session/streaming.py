"""Bayesian ARX on samples as they arrive, with a state that can be saved and resumed."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from freerun.core import Array, Floats, FreerunError, Progress, Value
from freerun.core.value import as_array
from freerun.data.dataset import Dataset, Names
from freerun.methods.bayesian import BayesianARX
from freerun.methods.bayesian.design import Design
from freerun.methods.bayesian.options import rough_fit
from freerun.methods.bayesian.posterior import Posterior, StudentT
from freerun.methods.bayesian.recursion import Recursion
from freerun.methods.dynamic.setting import Frame
from freerun.models.polynomial import PolynomialModel
from freerun.session import storage

_UNSEEN = 1e-9  # the spread of a signal that has not moved yet, which makes its prior vague


class StreamState(Value):
    kind = "recursive-arx"

    method: BayesianARX
    design: Design
    past: Array  # (design.reach, channels)
    waiting: Array  # (rows, columns) in physical units, until they suffice to set the prior
    samples: int
    prior: Array | None
    root: Array
    weight: float
    log_density: float


class RecursiveARX:
    """Feed it samples or blocks. The result does not depend on how the data are cut up.

    `inputs` and `outputs` are counts or names. The first few dozen samples set the scale of the
    prior; they are then taken in like the rest, but have no predictions.
    """

    def __init__(
        self,
        method: BayesianARX,
        inputs: int | Names = 1,
        outputs: int | Names = 1,
        sample_time: float | Literal["samples"] = "samples",
    ) -> None:
        if method.forgetting == "auto" or method.structure == "best":
            raise FreerunError(
                "forgetting='auto' and structure='best' need a whole record. Fit one first, and "
                "stream with that fit's method."
            )
        if method.input_before is not None or method.initial_state == "rest":
            raise FreerunError(
                "A stream has no start at rest. Drop initial_state and input_before, and feed "
                "the resting samples instead."
            )
        (u, ins), (y, outs) = _side(inputs), _side(outputs)
        data = Dataset(u=u, y=y, inputs=ins, outputs=outs, sample_time=sample_time)
        channels = u.shape[1] + y.shape[1]
        has_constant = method.offset and method.output_offset is None
        self.method, self.samples = method, 0
        self._design = method.design(
            data, Frame(np.zeros(channels), np.ones(channels), has_constant)
        )
        self._past = np.full((self._design.reach, channels), np.nan)
        self._waiting = np.zeros((0, self._design.size))
        self._recursion: Recursion | None = None

    def update(self, u: ArrayLike | None, y: ArrayLike) -> StudentT:
        """Take in one sample or a block, and return what was predicted for each row before it came.

        A row with a missing value only lets time pass.
        """
        y = _rows(y, len(self._design.outputs), "y")
        u = np.zeros((len(y), 0)) if u is None else _rows(u, len(self._design.inputs), "u")
        if u.shape != (len(y), len(self._design.inputs)):
            raise FreerunError(f"u has shape {u.shape} and y has {y.shape}. Give a u for each y.")
        mean, scale, degrees = np.full((3, *y.shape), np.nan)
        done = 0
        while self._recursion is None and done < len(y):
            self._wait(u[done : done + 1], y[done : done + 1])
            done += 1
        if self._recursion is not None and done < len(y):
            for block in self._advance(u[done:], y[done:]):
                step = self._recursion.feed(block, block.shape[1], forecast=True)
                found, rows = step.prediction(self._design), slice(done, done + block.shape[1])
                mean[rows], scale[rows], degrees[rows] = found.mean, found.scale, found.degrees
                done = rows.stop
        return StudentT(mean, scale, degrees)

    def predict(self, u: ArrayLike | None = None) -> StudentT:
        """The next output, as (1, outputs). The next input is needed only where nk is 0."""
        design = self._design
        if u is None and any(lag == 0 for _, lag in design.lags):
            raise FreerunError("With nk = 0 the next output depends on the next input. Give it.")
        u = np.full(len(design.inputs), np.nan) if u is None else u
        return self._from(self.state).update(
            u if design.inputs else None, [[np.nan] * len(design.outputs)]
        )

    def start_experiment(self) -> None:
        """Say that the next sample does not follow the last one."""
        self._past = np.full(self._past.shape, np.nan)

    @property
    def ready(self) -> bool:
        """Whether there is a posterior yet."""
        return self._recursion is not None

    @property
    def posterior(self) -> Posterior:
        if self._recursion is None:
            raise FreerunError(f"There is no posterior until {self._needed} complete rows are in.")
        return self._recursion.posterior()

    @property
    def parameters(self) -> dict[str, float]:
        means = self.posterior.means
        return {entry.name: means[entry.name] for entry in self._design.entries}

    @property
    def model(self) -> PolynomialModel:
        found, design = self.posterior, self._design
        wanted = self.method.levels("input_offset", len(design.inputs))
        return design.model(found.theta, found.noise_covariance.diagonal(), wanted)

    @property
    def state(self) -> StreamState:
        running = self._recursion
        return StreamState(
            method=self.method,
            design=self._design,
            past=self._past,
            waiting=self._waiting,
            samples=self.samples,
            prior=running.prior if running else None,
            root=running.root if running else np.zeros((0, 0)),
            weight=running.weight if running else 0.0,
            log_density=running.log_density if running else 0.0,
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file whole or not at all. Only a saved estimator is ever replaced."""
        storage.save(self.state, Path(path), Progress())

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        return cls._from(storage.load(Path(path), StreamState, Progress()))

    @classmethod
    def _from(cls, state: StreamState) -> Self:
        self = cls.__new__(cls)
        self.method, self.samples, self._design = state.method, state.samples, state.design
        self._past, self._waiting, self._recursion = state.past, state.waiting, None
        if state.prior is not None:
            running = self._start(state.prior)
            running.root[:] = state.root
            running.weight, running.log_density = state.weight, state.log_density
        return self

    @property
    def _needed(self) -> int:
        return 2 * self._design.size + 20

    def _advance(self, u: Floats, y: Floats) -> Iterator[Floats]:
        blocks, reach = self._design.blocks_after(self._past, u, y), len(self._past)
        latest = np.hstack([u[max(len(y) - reach, 0) :], y[max(len(y) - reach, 0) :]])
        self._past = np.vstack([self._past[len(latest) :], latest])
        self.samples += len(y)
        return blocks

    def _wait(self, u: Floats, y: Floats) -> None:
        row = next(self._advance(u, y)).T
        if not np.isnan(row).any():
            self._waiting = np.vstack([self._waiting, row])
        if len(self._waiting) < self._needed:
            return
        design, rows = self._design, self._waiting[:, self._design.has_constant :]
        inputs, channels = len(design.inputs), len(design.centre)
        sources = np.array([*(channel for channel, _ in design.lags), *range(inputs, channels)])
        values = [rows[:, sources == c] if c in sources else np.zeros(1) for c in range(channels)]
        centre = levels = np.array([v.mean() for v in values])
        if not design.has_constant:
            sides = (("input_offset", inputs), ("output_offset", channels - inputs))
            given = [(self.method.levels(name, count), count) for name, count in sides]
            centre = np.concatenate([np.zeros(n) if own is None else own for own, n in given])
        spread = np.array([v.std() if np.ptp(v) else 0 for v in values])
        spread = np.where(spread > 0, spread, _UNSEEN * np.where(levels, np.abs(levels), 1))
        self._design = design.replace(centre=centre, spread=spread)
        scaled = self._waiting.copy()
        scaled[:, design.has_constant :] = (rows - centre[sources]) / spread[sources]
        prior = self.method.prior(self._design, *rough_fit(scaled, len(rows), design.regressors))
        self._start(prior).feed(scaled.T, len(rows), forecast=True)
        self._waiting = self._waiting[:0]

    def _start(self, prior: Floats) -> Recursion:
        forgetting = float(self.method.forgetting)
        self._recursion = Recursion(self._design, prior, self.method.prior_degrees, forgetting)
        return self._recursion


def _side(channels: int | Names) -> tuple[Floats, Names]:
    """An empty sample of these channels, and their names."""
    if isinstance(channels, int):
        return np.zeros((1, max(channels, 0))), None
    return np.zeros((1, 1 if isinstance(channels, str) else len(channels or ()))), channels


def _rows(values: ArrayLike, channels: int, name: str) -> Floats:
    """A flat list is a block of the one channel, or else one sample of all."""
    rows = as_array(values)
    if rows.ndim < 2:
        rows = rows.reshape((-1, 1) if channels == 1 else (1, -1))
    if rows.ndim != 2 or rows.shape[1] != channels:
        raise FreerunError(
            f"{name} has shape {np.shape(values)}, but the estimator takes {channels} channel(s). "
            "Give one sample, or (samples, channels)."
        )
    return rows
