"""What a Bayesian fit finds besides its posterior."""

import numpy as np

from freerun.core import Array, Value
from freerun.methods.bayesian.design import Design
from freerun.methods.bayesian.options import BayesianOptions
from freerun.methods.bayesian.posterior import Marginals


class Trajectory(Value):
    """The posterior along the record, as it stood before each of `rows`."""

    kind = "trajectory"

    design: Design
    forgetting: float
    rows: Array  # of the estimation data, evenly spread
    marginals: Marginals


class ForgettingChoice(Value):
    kind = "forgetting-choice"

    factors: tuple[float, ...]
    log_evidence: Array  # the sum of each factor's log predictives

    @property
    def chosen(self) -> float:
        return self.factors[int(self.log_evidence.argmax())]


class Subsets(Value):
    """The most probable subsets of the regressors, the best first."""

    kind = "subsets"

    design: Design
    members: tuple[tuple[int, ...], ...]  # as places in `design.terms`
    probabilities: Array  # among the subsets that were scored: all of them, if `exact`
    inclusion: Array  # each term's probability of belonging to the model
    exact: bool
    method: BayesianOptions  # that has all the terms

    def named(self, rank: int) -> tuple[str, ...]:
        """`rank` counts from 0."""
        terms = self.design.terms
        return tuple(terms[place] for place in self.members[rank])

    def method_for(self, rank: int) -> BayesianOptions:
        """The method that fits one subset."""
        changes: dict[str, object] = {"regressors": self.named(rank), "structure": "full"}
        for option in ("prior_mean", "prior_deviation"):
            if isinstance(values := getattr(self.method, option), tuple):
                kept = np.reshape(values, (-1, len(self.design.lags)))[:, list(self.members[rank])]
                changes[option] = tuple(kept.ravel().tolist())
        return self.method.replace(**changes)
