"""The design of an experiment on a dynamic system."""

from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from freerun.core import Floats, FreerunError, frozen
from freerun.data.dataset import Dataset
from freerun.methods.base import Fit
from freerun.models.polynomial import PolynomialModel
from freerun.numerics.filters import ONE, filtered
from freerun.studies.base import MAX_SAMPLES, Design, Draw, Fresh, Truth
from freerun.studies.noise import Feedback, Noise
from freerun.studies.signals import PRBS, Recorded, Signal
from freerun.studies.truths import Dynamic

_SAMPLES = 1000
_OVERFLOW = 1e100


class Experiment(Design):
    """A test signal drives the system, in open or closed loop, and noise disturbs the record."""

    kind = "dynamic-design"
    title = "Dynamic experiment"

    samples: Annotated[int, Field(ge=4, le=MAX_SAMPLES)] | None = Field(
        default=None, description="In each record; automatic is 1000, or all of a recorded input"
    )
    noise_enters: Literal["output", "equation"] = Field(
        default="output",
        description="Added to the output, or through 1/A and the true model's own noise model",
    )
    input: Signal = Field(default_factory=PRBS, title="Input")
    noise: Noise = Field(default_factory=Noise, title="Noise")
    input_noise: Noise | None = Field(default=None, title="Noise on the measured input")
    feedback: Feedback | None = Field(default=None, title="Closed loop")

    @property
    def length(self) -> int:
        recorded = isinstance(self.input, Recorded) and len(self.input.values)
        return self.samples or recorded or _SAMPLES

    def check(self, truth: Truth) -> None:
        if not isinstance(truth, Dynamic):
            raise FreerunError(f"A dynamic experiment cannot be made on '{truth.title}'.")
        model = truth.true_model()
        if self.length * max(len(model.inputs), len(model.outputs)) > 2 * MAX_SAMPLES:
            raise FreerunError(f"With these channels, {self.length:,} samples are too many.")
        if self.feedback:
            self.feedback.loop(*truth.fraction(), model.sample_time)
        if self.input_noise and not model.inputs:
            raise FreerunError("This system has no input to measure. Drop the input's noise.")

    def draw(self, truth: Truth, random: Generator) -> Draw:
        assert isinstance(truth, Dynamic)
        model, extras = truth.true_model(), {}
        u = self.excitation(truth, random)
        noise = self.noise.draw(len(u), model.sample_time, len(model.outputs), random)
        with np.errstate(all="ignore"):
            if self.feedback:
                extras["reference"] = u[:, 0]
                u, y = self._closed_loop(self.feedback, truth, u[:, 0], noise)
            elif self.noise_enters == "equation":
                y = truth.respond(u, noise, random)
            else:
                y = truth.respond(u, None, random) + noise
        if not np.abs(y).max() < _OVERFLOW:
            raise FreerunError("The true system's output overflows. Stabilise it with feedback.")
        if self.input_noise:
            u = u + self.input_noise.draw(len(u), model.sample_time, u.shape[1], random)
        data = Dataset(
            u=u,
            y=frozen(y),
            sample_time=model.sample_time,
            time_unit=model.time_unit,
            inputs=model.inputs,
            outputs=model.outputs,
            extras=extras,
        )
        return Draw(data, self._fresh(truth, random))

    def excitation(self, truth: Dynamic, random: Generator) -> Floats:
        """The test signal: the inputs, or the reference of a closed loop."""
        model = truth.true_model()
        if not model.inputs:
            return np.empty((self.length, 0))
        rest = model.output_offset if self.feedback else model.input_offset
        return self.input.draw(self.length, model.sample_time, rest, random)

    def noise_arrays(self, truth: Truth, fit: Fit) -> dict[str, Floats]:
        assert isinstance(truth, Dynamic)
        fitted, own = fit.model, truth.true_model()
        if not (isinstance(fitted, PolynomialModel) and isinstance(own, PolynomialModel)):
            return {}
        if self.input_noise or len(own.outputs) > 1 or {"c", "d"}.isdisjoint(fit.arrays):
            return {}
        c, d, a = np.array(self.noise.c), np.array(self.noise.d), ONE
        if self.noise_enters == "equation":
            c, d, a = np.convolve(c, own.c[0]), np.convolve(d, own.d[0]), own.a[0, 0]
        fitted_a = truth.true_arrays(fit).get("a", np.ones((1, 1, 1)))[0, 0]
        if not np.array_equal(a, fitted_a):
            c, d = np.convolve(c, fitted_a), np.convolve(d, a)
        holds_it = len(c) <= fitted.c.shape[1] and len(d) <= fitted.d.shape[1]
        return {"c": c[None], "d": d[None]} if holds_it else {}

    def _closed_loop(
        self, feedback: Feedback, truth: Dynamic, reference: Floats, noise: Floats
    ) -> tuple[Floats, Floats]:
        """By the loop's own transfer functions, so that the plant need not be stable."""
        model, (b, a) = truth.true_model(), truth.fraction()
        top, bottom, loop = feedback.loop(b, a, model.sample_time)
        if self.noise_enters == "output":
            forcing = filtered(a, ONE, noise[:, 0])
        elif isinstance(model, PolynomialModel):
            forcing = filtered(np.convolve(model.f[0, 0], model.c[0]), model.d[0], noise[:, 0])
        else:
            idle = np.tile(model.input_offset, (len(noise), 1))
            added = truth.respond(idle, noise, np.random.default_rng(0)) - model.simulate(idle)
            forcing = filtered(a, ONE, added[:, 0])
        wanted = reference - model.output_offset[0]
        u = filtered(top, loop, filtered(a, ONE, wanted) - forcing)
        y = filtered(np.convolve(b, top), loop, wanted) + filtered(bottom, loop, forcing)
        return u[:, None] + model.input_offset, y[:, None] + model.output_offset

    def _fresh(self, truth: Dynamic, random: Generator) -> Fresh | None:
        if not truth.is_stable:
            return None
        model, u = truth.true_model(), self.excitation(truth, random)
        if self.feedback:
            u = self._closed_loop(self.feedback, truth, u[:, 0], np.zeros((len(u), 1)))[0]
        y = truth.free_run(u)
        size = np.sqrt(np.mean((y - model.output_offset) ** 2, axis=0))
        if not size.all():
            return None
        if truth.given_outputs:
            return Fresh(u, y, {"initial_outputs": y[: truth.given_outputs]}, size)
        return Fresh(u, y, {"rest_at": model.input_offset if model.inputs else None}, size)
