"""One branch's output and all its derivatives, as readouts of the one filter 1 / D(s)²."""

from functools import cached_property

import numpy as np

from freerun.core import Floats
from freerun.methods.continuous.forms import Form
from freerun.numerics.realisation import Realisation, roots_in_s, times
from freerun.numerics.states import run_states

_FADED = 30  # time constants
_INSIDE = 2e-9  # of a row; just more than `Realisation.sampled` rounds away


class Sensitivities:
    """`step` is the time between two rows, in samples."""

    def __init__(self, form: Form, theta: Floats, step: int) -> None:
        top, self.bottom = form.polynomials(theta)
        self.step, self.integrator = step, int(form.shape.integrator)
        denominator = self.bottom[0]
        self.is_stable = form.is_stable(denominator)
        squared = np.zeros(2 * len(denominator) - 1 + self.integrator)
        squared[self.integrator :] = np.convolve(denominator, denominator)
        self.states = Realisation(squared)
        numerators = np.zeros((len(theta) + 1, top.shape[1] + len(denominator) - 1))
        numerators[:-1] = times(top, denominator)
        numerators[1:-1] -= times(self.bottom[1:], top[0])
        readouts = self.states.readouts(numerators)
        readouts[-1] = -readouts[0] @ self.states.rates
        # At a whole sample the derivative is that towards less delay, which a lower bound forbids.
        dead_time = max(theta[-1], form.lower[-1] + _INSIDE * step * form.free[-1])
        self.system, self.delay = self.states.sampled(readouts, dead_time, step)

    def run(self, u: Floats, before: float) -> Floats:
        """The output, then its derivative by each parameter, for an input that held at `before`."""
        drive = np.empty((1, len(u)))
        drive[0, : self.delay], drive[0, self.delay :] = before, u[: max(len(u) - self.delay, 0)]
        state = self.states.steady() * before if before else np.zeros(self.states.order)
        return run_states(self.system, state, drive)

    @cached_property
    def memory(self) -> float:
        """The rows for which an initial state lasts."""
        decay = np.abs(roots_in_s(self.bottom[0]).real).min(initial=np.inf)
        return _FADED / max(float(decay) * self.step, 1e-12)

    def modes(self, rows: int) -> Floats:
        """The impulse responses of s^k / D², which span the free responses and their changes."""
        order = self.states.order
        system = np.concatenate([self.system[:order, :order], np.eye(order)[self.integrator :]])
        states = run_states(system, np.eye(order)[-1].copy(), np.empty((0, rows)))
        states /= self.states.scales[self.integrator :, None]
        return states

    def free_responses(self, modes: Floats) -> Floats:
        """Those of s^k / D."""
        return times(np.eye(self.bottom.shape[1] - 1), self.bottom[0]) @ modes

    def free_derivatives(self, modes: Floats, weights: Floats) -> Floats:
        """Of a sum of the free responses, by each parameter but the dead time."""
        return -times(self.bottom[1:], weights) @ modes
