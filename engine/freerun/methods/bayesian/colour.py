"""The posterior takes the noise to be white. Where it plainly is not, the error bars are redone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from freerun.core import Diagnostic, Floats, Progress
from freerun.methods.bayesian.passes import Record
from freerun.methods.bayesian.recursion import Recursion
from freerun.numerics.colour import autoregression, covariance
from freerun.numerics.least_squares import Factors

_CHANCE = 1e-5
_MATTERS = 0.02  # of the errors' variance, explained by their own past
_ROUNDING = 1e-20  # of an output's variance
_REMEMBERED = 1e-6  # rows with less weight are left out


@dataclass(frozen=True)
class _Remembered:
    """The rows, each scaled by the root of the weight that forgetting has left it."""

    record: Record
    forgetting: float

    def __len__(self) -> int:
        return len(self.record.setting.data)

    def gram(self) -> Floats:
        return np.asarray(sum(block.T @ block for block in self.blocks()))

    def blocks(self) -> Iterator[Floats]:
        age = len(self)
        for block in self.record.blocks():
            age -= block.shape[1]
            if self.forgetting**age > _REMEMBERED:
                roots = self.forgetting ** (np.arange(age + block.shape[1], age, -1) / 2 - 0.5)
                rows = block * roots * ~np.isnan(block.sum(axis=0))
                yield np.nan_to_num(rows[: self.record.design.regressors + 1]).T


def allow_for_colour(
    record: Record, recursion: Recursion, errors: Floats
) -> tuple[Floats, Diagnostic] | None:
    """The parameters' covariance and a word on it, or nothing if the errors pass for white."""
    from scipy.linalg import block_diag
    from scipy.special import chdtrc

    design, colours, coloured = record.design, [], []
    posterior = recursion.posterior()
    for i, (column, spread) in enumerate(zip(errors.T, design.output_spread, strict=True)):
        known = column[~np.isnan(column)]
        tail, share = autoregression([known])
        colours.append((tail, share))
        evidence = -min(len(known), 2048) * np.log(share)
        matters = share < 1 - _MATTERS and posterior.noise_covariance[i, i] > _ROUNDING * spread**2
        if matters and chdtrc(len(tail), evidence) < _CHANCE:
            coloured.append(design.outputs[i].name)
    if not coloured:
        return None
    rows = _Remembered(record, recursion.forgetting)
    count, kept, prior = design.regressors, design.has_constant, recursion.prior
    ones, inverse = np.ones(count), posterior.inverse
    factors = Factors(0.0, len(rows), ones, inverse, ones)
    blocks, from_prior = [], inverse @ inverse.T @ prior[:count, :count].T
    for i, variance in enumerate(posterior.noise_covariance.diagonal() / design.output_spread**2):
        # The sandwich covers the data's share; the prior's share stays as it is.
        scaled = covariance([rows], factors, [colours[i]], np.array([[variance]]), Progress())
        scaled += variance * bool(len(colours[i][0])) * from_prior @ from_prior.T
        blocks.append((scaled * np.outer(design.factors[:, i], design.factors[:, i]))[kept:, kept:])
    message = (
        f"The one-step errors of '{coloured[0]}' are not white, as the posterior assumes, so its "
        "intervals and its ranking of subsets are unreliable. The standard errors allow for the "
        "colour. Raise the orders, try forgetting='auto' if the plant changes, or use ARMAX."
    )
    return block_diag(*blocks), Diagnostic(name="posterior-assumes-white", message=message)
