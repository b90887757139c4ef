"""What a study is, and one run of it. A run depends only on the study and its number."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from freerun.core import Array, Complexes, Floats, FreerunError, Integers, Progress, Value, frozen
from freerun.data.dataset import Dataset
from freerun.methods.base import Method
from freerun.models.base import Linear, Model, NoiseGenerating
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered, memory
from freerun.scoring.trial import Trial

MAX_RUNS = 100_000
_POOL = 100_000  # innovations kept to draw from
_PROBE_ROWS = 2000


class ResampledNoise(Value):
    """Noise with the colour, the distribution and the cross-correlation of real errors."""

    kind = "resampled-noise"

    colours: tuple[Array, ...]  # for each output, the tail of an AR polynomial
    innovations: tuple[Array, ...]

    @classmethod
    def like(cls, errors: Floats, experiments: list[slice], inflation: float) -> "ResampledNoise":
        """`errors` is (samples, outputs), with NaN where there is none."""
        colours, pools = [], []
        for column in errors.T:
            pieces = [column[rows][np.isfinite(column[rows])] for rows in experiments]
            tail = autoregression(pieces)[0]
            white = [filtered(np.append(1.0, tail), ONE, p[:_POOL])[len(tail) :] for p in pieces]
            pool = np.concatenate(white)[:_POOL]
            colours.append(tail)
            pools.append((pool - pool.mean()) * inflation)
        return cls(colours=tuple(colours), innovations=tuple(pools))

    def draw(self, samples: int, random: np.random.Generator) -> Floats:
        lead = max(memory(tail.copy(), 100_000, 0.01) for tail in self.colours)
        # Counted from the end, where the outputs' pools line up in time.
        places = random.random(lead + samples)
        shortest = min(map(len, self.innovations))
        together = shortest > 0.9 * max(map(len, self.innovations))
        columns = []
        for tail, pool in zip(self.colours, self.innovations, strict=True):
            drawn = pool[-1 - (places * (shortest if together else len(pool))).astype(int)]
            columns.append(filtered(ONE, np.append(1.0, tail), drawn)[lead:])
        return np.array(columns).T


class Study(Value):
    kind = "study"

    truth: Model
    clean: Dataset  # the inputs, and the truth's response to them without noise
    noise: ResampledNoise  # of the one-step errors, where the truth has a noise model
    methods: tuple[Method, ...]
    runs: Annotated[int, Field(ge=2, le=MAX_RUNS)]
    seed: Annotated[int, Field(ge=0, lt=2**63)]
    probe: Trial | None = None  # on which every estimate is also run free


@dataclass(frozen=True)
class Estimate:
    parameters: dict[str, float]
    gain: Floats | None
    poles: Complexes | None
    free_run: Floats | None  # at the probe's `probe_rows`


Outcome = Estimate | str
"""An estimate, or the message with which the fit failed."""


def probe_rows(samples: int) -> Integers:
    return np.linspace(0, samples - 1, min(samples, _PROBE_ROWS)).round().astype(np.int64)


def run_once(study: Study, number: int, progress: Progress) -> list[Outcome]:
    """One noise realisation, and each method's outcome on it."""
    random = np.random.default_rng(np.random.SeedSequence(study.seed, spawn_key=(number,)))
    y = np.array(study.clean.y, order="F")
    for rows in study.clean.rows:
        noise = study.noise.draw(rows.stop - rows.start, random)
        shaped = isinstance(study.truth, NoiseGenerating) and study.truth.disturbance
        y[rows] += shaped(noise) if shaped else noise
    data = study.clean.replace(y=frozen(y))
    return [_outcome(method, data, study, progress) for method in study.methods]


def _outcome(method: Method, data: Dataset, study: Study, progress: Progress) -> Outcome:
    probe = study.probe
    try:
        fit = method.fit(data, progress)
        free_run = None if probe is None else probe.simulate(fit.model)
    except FreerunError as error:
        return str(error)
    linear = fit.model if isinstance(fit.model, Linear) else None
    return Estimate(
        parameters=fit.parameters_like(study.truth),
        gain=linear.gain() if linear else None,
        poles=linear.poles() if linear else None,
        free_run=None if free_run is None else free_run[probe_rows(len(free_run))],
    )
