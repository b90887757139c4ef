"""True dynamic systems: typed in, or fitted before."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from freerun.core import Floats, FreerunError
from freerun.data.dataset import SampleTime
from freerun.methods.base import ADVANCED, Fit
from freerun.models.base import Linear, Model, NoiseGenerating
from freerun.models.continuous import ContinuousModel
from freerun.models.conversion import to_discrete
from freerun.models.disturbed import disturbed
from freerun.models.polynomial import PolynomialModel
from freerun.models.state_space import StateSpaceModel
from freerun.models.transfer_function import TransferFunctionModel
from freerun.numerics.filters import ONE, divide, filtered
from freerun.numerics.recursion import is_diagonal
from freerun.studies.base import HELD, Numbers, Truth

_NOISE_FIELDS = {PolynomialModel: "cd", ContinuousModel: "d", StateSpaceModel: "k"}


class Dynamic(Truth):
    """A truth that is a model, and starts at rest at its operating point."""

    @abstractmethod
    def true_model(self) -> Model:
        """As it is at the end of a record."""

    def describe(self) -> str:
        return self.true_model().describe()

    def respond(self, u: Floats, noise: Floats | None, random: Generator) -> Floats:
        """The outputs, with `noise` put through the system's own noise model.

        `random` is for noise that arises inside the system.
        """
        model = self.true_model()
        inside = disturbed(model)
        y = inside.realise(u, random) if inside else model.simulate(u)
        if noise is None:
            return y
        return y + (model.disturbance(noise) if isinstance(model, NoiseGenerating) else noise)

    def free_run(self, u: Floats) -> Floats:
        """What a perfect model would give."""
        return self.true_model().simulate(u)

    @property
    def given_outputs(self) -> int:
        """How many outputs at the start of each record are set, instead of a start at rest."""
        return 0

    @cached_property
    def is_stable(self) -> bool:
        model = self.true_model()
        return not isinstance(model, Linear) or np.abs(model.poles()).max(initial=0) < 1 + 1e-9

    @cached_property
    def polynomials(self) -> PolynomialModel | None:
        model = self.true_model()
        try:
            return model if isinstance(model, PolynomialModel) else to_discrete(model)
        except FreerunError:
            return None

    def true_arrays(self, fit: Fit) -> dict[str, Floats]:
        model, fields = self.true_model(), set(fit.arrays)
        if isinstance(fit.model, PolynomialModel):
            return _as_fitted(self.polynomials, fit.model) if self.polynomials else {}
        if type(model) is not type(fit.model):
            return {}
        fields -= {n for kind, ns in _NOISE_FIELDS.items() if isinstance(model, kind) for n in ns}
        return {name: getattr(model, name) for name in sorted(fields)}

    def fraction(self) -> tuple[Floats, Floats]:
        """B and A of a system with one input and one output, for a loop to be closed around."""
        model = self.polynomials
        if model is None or model.b.shape[:2] != (1, 1):
            raise FreerunError("Feedback needs a linear system with one input and one output.")
        return model.b[0, 0], np.convolve(model.a[0, 0], model.f[0, 0])


def _as_fitted(truth: PolynomialModel, fitted: PolynomialModel) -> dict[str, Floats]:
    """The same plant, with its poles in A or in F as the fitted model has them."""
    in_a, in_f = fitted.a.shape[2] > 1, fitted.f.shape[2] > 1
    true_a, true_f = bool(truth.a[..., 1:].any()), bool(truth.f[..., 1:].any())
    if (in_a or not true_a) and (in_f or not true_f):
        return {"a": truth.a, "b": truth.b, "f": truth.f}
    if not (in_a or in_f):
        return {"b": truth.impulse_response(fitted.b.shape[2]).transpose(1, 2, 0)}
    if not is_diagonal(truth.a) or (in_a and len(truth.inputs) != 1):
        return {}
    both = np.array([[np.convolve(truth.a[i, i], f) for f in row] for i, row in enumerate(truth.f)])
    return {"b": truth.b} | ({"a": np.eye(len(both))[..., None] * both} if in_a else {"f": both})


class Discrete(Dynamic):
    """A(q) y = B(q) u. The coefficients start at lag 0, so a delay is leading zeros in B."""

    kind = "discrete-truth"
    title = "Difference equation"

    a: Numbers = Field(
        default=(1.0, -1.5, 0.7), title="A(q)", description="From lag 0, such as 1, -1.5, 0.7"
    )
    b: Numbers = Field(
        default=(0.0, 1.0, 0.5),
        title="B(q)",
        description="From lag 0, so that 0, 1, 0.5 has a delay of one sample; 0 for no input",
    )
    sample_time: SampleTime | None = Field(
        default=None,
        description="In seconds; without it, time is counted in samples",
        json_schema_extra=ADVANCED,
    )
    first_outputs: Numbers | None = Field(
        default=None,
        description="The outputs with which each record starts; without them it starts at rest",
        json_schema_extra=ADVANCED,
    )
    a_after: Numbers | None = Field(
        default=None, description="A, once the plant has changed", json_schema_extra=ADVANCED
    )
    b_after: Numbers | None = Field(
        default=None, description="B, once the plant has changed", json_schema_extra=ADVANCED
    )
    change_at: Annotated[float, Field(gt=0, lt=1)] = Field(
        default=0.5,
        description="The share of the record after which it changes",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.a[0] != 1 or (self.a_after and self.a_after[0] != 1):
            raise FreerunError("The true A must start with 1, as in 1, -1.5, 0.7.")
        return self

    @cached_property
    def _model(self) -> PolynomialModel:
        model = PolynomialModel.siso(
            a=self.a_after or self.a, b=self.b_after or self.b, sample_time=self.sample_time or 1
        )
        model = model.replace(time_unit="s" if self.sample_time else "samples")
        if any(self.b + (self.b_after or ())):
            return model
        none = np.ones((1, 0, 1))
        return model.replace(inputs=(), b=none, f=none, input_offset=np.zeros(0))

    def true_model(self) -> Model:
        return self._model

    def describe(self) -> str:
        text = super().describe().replace(" + e(t)", "")  # the experiment says where noise enters
        if not (self.a_after or self.b_after):
            return text
        before = self.replace(a_after=None, b_after=None).describe()
        return f"{before}\nand after {self.change_at:.0%} of the record\n{text}"

    @property
    def given_outputs(self) -> int:
        return len(self.first_outputs or ())

    def respond(self, u: Floats, noise: Floats | None, random: Generator) -> Floats:
        change = round(self.change_at * len(u)) if self.a_after or self.b_after else 0
        return self._run(u, np.zeros(len(u)) if noise is None else noise[:, 0], change)

    def free_run(self, u: Floats) -> Floats:
        return self._run(u, np.zeros(len(u)), 0)

    def _run(self, u: Floats, noise: Floats, change: int) -> Floats:
        first, y = (self.first_outputs or ())[: len(u)], noise.copy()
        y[: len(first)] = first
        after = (self.a_after or self.a, self.b_after or self.b, len(u))
        start = len(first)
        for a, b, stop in ((self.a, self.b, change), after):
            if start < stop:
                for column in u.T:
                    y[start:stop] += filtered(np.array(b), ONE, column[:stop])[start:]
                divide(y[:stop], np.array(a[1:], float), start)
                start = stop
        return y[:, None]

    def fraction(self) -> tuple[Floats, Floats]:
        if self.a_after or self.b_after or self.first_outputs:
            raise FreerunError("Under feedback the plant must start at rest and cannot change.")
        return super().fraction()


class Continuous(Dynamic):
    """G(s) = N(s) / D(s) exp(-dead_time s), with the input held between samples."""

    kind = "continuous-truth"
    title = "Transfer function in s"

    numerator: Numbers = Field(default=(2.0,), description="In falling powers of s")
    denominator: Numbers = Field(default=(10.0, 1.0), description="10, 1 is 10 s + 1")
    dead_time: float = Field(default=0.0, ge=0, le=1e12, description="In seconds")
    sample_time: SampleTime = Field(default=1.0, description="In seconds")

    @cached_property
    def _model(self) -> TransferFunctionModel:
        # Monic, as fitted transfer functions are.
        lead = next((value for value in self.denominator if value), 1.0)
        top, bottom = np.array(self.numerator) / lead, np.array(self.denominator) / lead
        return TransferFunctionModel.siso(top, bottom, self.dead_time, sample_time=self.sample_time)

    def true_model(self) -> Model:
        return self._model


class Fitted(Dynamic):
    """A model that was fitted before, or built in Python."""

    kind = "fitted-truth"
    title = "Fitted model"

    model: Model = Field(json_schema_extra=HELD)

    def true_model(self) -> Model:
        return self.model
