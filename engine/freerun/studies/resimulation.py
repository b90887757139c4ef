"""The design and the measure that make a fit's refits a study."""

from typing import Any

import numpy as np

from freerun.core import Array, Floats, Integers, Value, frozen
from freerun.data.dataset import Dataset
from freerun.data.excitation import unbroken_stretches
from freerun.models.base import Linear, NoiseGenerating
from freerun.models.disturbed import disturbed
from freerun.numerics.colour import autoregression
from freerun.numerics.filters import ONE, filtered, memory
from freerun.scoring.trial import Trial
from freerun.studies.base import Attempt, Design, Draw, Measure, Truth

_POOL = 100_000  # innovations kept to draw from
_PROBE_ROWS = 2000


class ResampledNoise(Value):
    """Noise with the colour, the distribution and the cross-correlation of real errors."""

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


class Resimulation(Design):
    """The recorded experiment once more, with other noise. It is never stored, so has no kind."""

    clean: Dataset  # the inputs, and the truth's response to them without noise
    noise: ResampledNoise  # of the one-step errors, where the truth has a noise model

    def check(self, truth: Truth) -> None:
        """Any model will do."""

    def draw(self, truth: Truth, random: np.random.Generator) -> Draw:
        model, y = truth.true_model(), np.array(self.clean.y, order="F")
        if inside := disturbed(model):  # no resampled noise at the output could stand for it
            for rows in unbroken_stretches(self.clean, u := self.clean.u):
                y[rows] = np.where(np.isnan(y[rows]), np.nan, inside.realise(u[rows], random))
            return Draw(self.clean.replace(y=frozen(y)))
        for rows in self.clean.rows:
            noise = self.noise.draw(rows.stop - rows.start, random)
            y[rows] += model.disturbance(noise) if isinstance(model, NoiseGenerating) else noise
        return Draw(self.clean.replace(y=frozen(y)))


class Scatter(Measure):
    """Whole arrays, which `refit` gathers itself."""

    probe: Trial  # on which every estimate is also run free

    def take(self, attempt: Attempt) -> dict[str, Any]:
        fit, truth = attempt.fit, attempt.truth.true_model()
        assert truth is not None
        free_run = self.probe.simulate(fit.model)
        linear = fit.model if isinstance(fit.model, Linear) else None
        return {
            "parameters": fit.parameters_like(truth),
            "gain": linear.gain() if linear else None,
            "poles": linear.poles() if linear else None,
            "free run": free_run[probe_rows(len(free_run))],
        }


def probe_rows(samples: int) -> Integers:
    return np.linspace(0, samples - 1, min(samples, _PROBE_ROWS)).round().astype(np.int64)
