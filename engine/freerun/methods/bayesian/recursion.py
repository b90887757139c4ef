"""The statistics as they take in rows."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats
from freerun.methods.bayesian.design import Design
from freerun.methods.bayesian.posterior import Posterior, StudentT, in_units
from freerun.numerics.information import absorb, combined, log_normaliser


@dataclass(frozen=True)
class Step:
    """What was known before each row of a block."""

    snapshots: Floats  # the root of V, at some of the rows
    degrees: Floats
    forecasts: Floats  # see `information._forecast`

    def prediction(self, design: Design) -> StudentT:
        means, scatter, spread = self.forecasts[:3]
        return in_units(design, means, scatter * spread, self.degrees[:, None])

    @property
    def surprises(self) -> Floats:
        """The errors over their scales, as (rows, outputs), with the outputs made unrelated."""
        return np.asarray(self.forecasts[3] * np.sqrt(self.degrees[:, None] / self.forecasts[2]))

    def log_density(self, design: Design) -> float:
        """Of the rows that are complete, each under its multivariate Student-t prediction."""
        from scipy.special import gammaln

        _, _, spread, errors, diagonal = self.forecasts
        outputs, half = len(design.outputs), self.degrees / 2
        logs = -(half + outputs / 2) * np.log1p((errors**2 / spread).sum(axis=1))
        logs -= np.log(np.pi * spread * (diagonal * design.output_spread) ** 2).sum(axis=1) / 2
        settled = half[: 1 if half[0] == half[-1] and not np.ptp(half) else None]
        return float(np.nansum(logs + (gammaln(settled + outputs / 2) - gammaln(settled))))


class Recursion:
    def __init__(
        self, design: Design, prior: Floats, prior_degrees: float, forgetting: float
    ) -> None:
        self.design, self.prior_degrees, self.forgetting = design, prior_degrees, forgetting
        self.prior = np.array(prior, order="C")
        self.root = np.zeros(prior.shape)  # of the data's own statistics
        self.weight = 0.0  # the rows so far, each as far as it is remembered
        self.log_density = 0.0  # of the rows that were forecast

    def feed(self, block: Floats, every: int, forecast: bool) -> Step:
        """`block` is (columns, rows). Each `every`-th row gets a snapshot."""
        size, rows = block.shape
        forecasts = np.zeros((5, rows * forecast, len(self.design.outputs)))
        snapshots, weights = np.zeros((-(-rows // every), size, size)), np.empty(rows)
        given = (np.ascontiguousarray(block), self.forgetting, self.prior, every)
        self.weight = absorb(self.root, self.weight, *given, forecasts, snapshots, weights)
        step = Step(snapshots, self.prior_degrees + weights, forecasts)
        if forecast:
            self.log_density += step.log_density(self.design)
        return step

    def posterior(self) -> Posterior:
        root, degrees = combined(self.root, self.prior), self.prior_degrees + self.weight
        evidence = self.log_density
        if self.forgetting == 1:  # only then does the closed form hold
            each_row = np.log(np.sqrt(2 * np.pi) * self.design.output_spread).sum()
            evidence = self._log_normaliser(root, degrees) - self.weight * each_row
            evidence -= self._log_normaliser(self.prior, self.prior_degrees)
        return Posterior(design=self.design, root=root, degrees=degrees, log_evidence=evidence)

    def _log_normaliser(self, root: Floats, degrees: float) -> float:
        regressors, noise = np.split(2 * np.log(root.diagonal()), [self.design.regressors])
        return float(log_normaliser(regressors.sum(), noise.sum(), degrees, len(noise)))
