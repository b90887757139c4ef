"""The few blocks that every model lowers to. Each language has a template for each.

A block turns one vector into the next, once a sample. Its `state` is that before the first sample.
"""

from collections.abc import Iterable
from typing import Literal, Self

import numpy as np

from freerun.core import Array, Floats, Value
from freerun.numerics.gaussian_process import Covariance
from freerun.numerics.piecewise import Piecewise
from freerun.numerics.recursion import run_coupled
from freerun.numerics.smoothing import Window
from freerun.numerics.states import run_states

Term = tuple[int, int, int, float]
"""An output, the signal that drives it, a lag and a weight. Signals count inputs, then outputs."""


class Block(Value):
    title: str
    inputs: int
    outputs: int


class DifferenceEquation(Block):
    """out[row](t) = constant[row] + the sum over its terms of weight × signal[source](t - lag).

    The state is a ring buffer of what the past adds to the coming samples. So a sample costs one
    step for each term, however long the delay.
    """

    kind = "difference-equation"

    rows: tuple[int, ...]
    sources: tuple[int, ...]  # those of inputs come first
    lags: tuple[int, ...]
    weights: Array
    forward: int  # how many terms are of inputs
    constant: Array
    state: Array  # (samples ahead, outputs)

    @classmethod
    def of(
        cls,
        title: str,
        inputs: int,
        terms: Iterable[Term],
        pending: list[Floats],
        constant: Floats | None = None,
    ) -> Self:
        """`pending` has, for each output, what is added to its first samples."""
        used = sorted((term for term in terms if term[3]), key=lambda term: term[1] >= inputs)
        rows, sources, lags = (tuple(int(term[k]) for term in used) for k in range(3))
        depth = max(max(lags, default=0) + 1, *map(len, pending))
        return cls(
            title=title,
            inputs=inputs,
            outputs=len(pending),
            rows=rows,
            sources=sources,
            lags=lags,
            weights=np.array([term[3] for term in used]),
            forward=sum(source < inputs for source in sources),
            constant=np.zeros(len(pending)) if constant is None else constant,
            state=np.transpose([np.pad(each, (0, depth - len(each))) for each in pending]),
        )

    @property
    def terms(self) -> list[Term]:
        return list(zip(self.rows, self.sources, self.lags, self.weights.tolist(), strict=True))

    def after(self, x: Floats) -> tuple[Self, Floats]:
        """The block once it has been through these (inputs, samples), and its outputs."""
        count, terms = x.shape[1], self.terms
        sums = np.pad(np.ascontiguousarray(self.state.T), ((0, 0), (0, count)))
        for row, source, lag, weight in terms[: self.forward]:
            sums[row, lag : lag + count] += weight * x[source]
        a = np.zeros((self.outputs, self.outputs, max(self.lags[self.forward :], default=0) + 1))
        for row, source, lag, weight in terms[self.forward :]:
            a[row, source - self.inputs, lag] = -weight
        y = run_coupled(a, np.ascontiguousarray(sums[:, :count] + self.constant[:, None]))
        for row, source, lag, weight in terms[self.forward :]:
            sums[row, lag : lag + count] += weight * y[source - self.inputs]
        return self.replace(state=sums[:, count:].T), y


class StateSpace(Block):
    """out = c state + d in, and then state = a state + b in + constant."""

    kind = "state-space-block"

    a: Array
    b: Array
    c: Array
    d: Array
    constant: Array
    state: Array

    def after(self, x: Floats) -> tuple[Self, Floats]:
        none, state = np.zeros((self.outputs, 1)), self.state.copy()
        system = np.block([[self.a, self.b, self.constant[:, None]], [self.c, self.d, none]])
        y = run_states(system, state, np.vstack([x, np.ones(x.shape[1])]))
        return self.replace(state=state), y


class Curve(Block):
    """A static map of one signal: piece i is a polynomial in in - origins[i], to breaks[i]."""

    kind = "curve"

    breaks: Array
    origins: Array
    table: Array  # (pieces, rising powers)

    def after(self, x: Floats) -> tuple[Self, Floats]:
        return self, Piecewise(self.breaks, self.table)(x)


class Products(Block):
    """A static map: out[row] is the sum over its terms of weight × the product of some inputs."""

    kind = "products"

    rows: tuple[int, ...]
    weights: Array
    degree: int
    factors: tuple[int, ...]  # `degree` for each term; one past the last input stands for 1


class Kernel(Block):
    """A static map to one output, by the rules of `KernelMap`."""

    kind = "kernel-block"

    rule: Literal["sum", "average", "plane"]
    shape: Covariance | Window
    centres: Array
    values: Array
    widths: Array
    level: float
    ridge: Array  # for each input
    widening: float  # an empty box grows to this many times the nearest distance; 0 for never
    scale: float  # of the result


class Stack(Block):
    """The sum of static maps of the same inputs. Each adds to the outputs from its place on."""

    kind = "stack"

    places: tuple[int, ...]
    maps: tuple[Block, ...]


class Lagged(Block):
    """Outputs as a static map of past inputs and outputs. Signals count inputs, then outputs.

    Each of several maps runs free on its own, and the output is their median.
    """

    kind = "lagged-regressors"

    sources: tuple[int, ...]  # the signal of each of the maps' inputs
    lags: tuple[int, ...]
    maps: tuple[Block, ...]
    bounds: Array  # (3, outputs): a floor and a ceiling in the loop, and the size of divergence
    limits: Array  # (2, outputs): a floor and a ceiling after it
    state: Array  # (maps, samples, signals): a ring buffer for each map, oldest first
    rest: Array  # (maps, signals)


Feedforward = DifferenceEquation | StateSpace | Curve


class Diagram(Value):
    """y = output_level + the chain of blocks, applied to u - input_level."""

    kind = "diagram"

    input_level: Array
    output_level: Array
    blocks: tuple[Block, ...]
    rest_inputs: Array  # at which the blocks rest when they are cleared
