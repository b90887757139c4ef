"""The Gauss-inverse-Wishart posterior, and the Student-t predictions that follow from it."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Array, Floats, FreerunError, Value
from freerun.data.dataset import Dataset
from freerun.methods.bayesian.design import Design
from freerun.numerics.information import inverses


@dataclass(frozen=True)
class StudentT:
    """A Student-t distribution for each entry of `mean`."""

    mean: Floats
    scale: Floats
    degrees: Floats | float

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of the central interval."""
        from scipy.special import stdtrit

        distinct, places = np.unique(self.degrees, return_inverse=True)
        reach = self.scale * stdtrit(distinct, _upper(level))[places]
        return self.mean - reach, self.mean + reach


class Marginals(Value):
    """The coefficients and the noise, at one time or, along the first axis, at many."""

    kind = "marginals"

    names: tuple[str, ...]  # the model's parameters, then each output's level
    means: Array  # (times, names)
    scales: Array
    scatter: Array  # (times, outputs): lambda's diagonal, in the outputs' units squared
    degrees: Array  # (times, 1)

    @classmethod
    def of(cls, design: Design, roots: Floats, degrees: Floats) -> "Marginals":
        count, constant = design.regressors, design.has_constant
        inverse = inverses(np.array(roots, order="C"), count)
        scatter = (roots[:, count:, count:] ** 2).sum(axis=1)
        means = inverse @ roots[:, :count, count:] * design.factors
        means[:, :constant] += design.output_centre
        squares = (inverse**2).sum(axis=2)[:, :, None] * (scatter / degrees[:, None])[:, None]

        def in_order(values: Floats) -> Floats:
            parts = (values[:, constant:].transpose(0, 2, 1), values[:, :constant])
            return np.hstack([part.reshape(len(roots), -1) for part in parts])

        several = len(design.outputs) > 1
        levels = ["level" + f"[{output.name}]" * several for output in design.outputs] * constant
        return cls(
            names=(*(entry.name for entry in design.entries), *levels),
            means=in_order(means),
            scales=in_order(np.sqrt(squares) * np.abs(design.factors)),
            scatter=scatter * design.output_spread**2,
            degrees=degrees[:, None],
        )

    @property
    def parameters(self) -> StudentT:
        return StudentT(self.means, self.scales, self.degrees)

    @property
    def noise_variance(self) -> Floats:
        return self.scatter / (self.degrees - 2)

    def noise_interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Of the noise's standard deviation."""
        from scipy.special import chdtri

        tails = (1 - _upper(level), _upper(level))
        low, high = (np.sqrt(self.scatter / chdtri(self.degrees, tail)) for tail in tails)
        return low, high


class Posterior(Value):
    """What is known of the coefficients and of the noise's covariance, if the noise is white."""

    kind = "posterior"

    design: Design
    root: Array  # of V, in the design's scale
    degrees: float  # nu, which is each output's own degrees of freedom
    log_evidence: float  # the log density of the outputs, as the sum of the log predictives

    @property
    def marginals(self) -> Marginals:
        return Marginals.of(self.design, self.root[None], np.array([self.degrees]))

    @property
    def means(self) -> dict[str, float]:
        found = self.marginals
        return dict(zip(found.names, found.means[0].tolist(), strict=True))

    def intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        found = self.marginals
        low, high = (ends[0].tolist() for ends in found.parameters.interval(level))
        return dict(zip(found.names, zip(low, high, strict=True), strict=True))

    @property
    def noise_covariance(self) -> Floats:
        """Its posterior mean, as (outputs, outputs)."""
        root = self._noise_root * self.design.output_spread
        return root.T @ root / (self.degrees - 2)

    @property
    def theta(self) -> Floats:
        """The mean, as (regressors, outputs) in the design's scale."""
        count = self.design.regressors
        return self.inverse @ self.root[:count, count:]

    @property
    def covariance(self) -> Floats:
        """Of the model's parameters, across outputs too."""
        kept = slice(self.design.has_constant, None)
        inverse, factors = self.inverse[kept], self.design.factors[kept].T.ravel()
        noise = self._noise_root.T @ self._noise_root / (self.degrees - 2)
        return np.kron(noise, inverse @ inverse.T) * np.outer(factors, factors)

    def predict(self, data: Dataset) -> StudentT:
        """Each output one step ahead, as (samples, outputs); NaN where its past is not known."""
        design = self.design
        if (len(data.inputs), len(data.outputs)) != (len(design.inputs), len(design.outputs)):
            raise FreerunError(
                f"The posterior is for {len(design.inputs)} input(s) and {len(design.outputs)} "
                "output(s). Give data with the same channels."
            )
        theta, inverse, means, spreads = self.theta, self.inverse, [], []
        for block in design.blocks(data):
            regressors = block[: design.regressors].T
            means.append(regressors @ theta)
            spreads.append(1 + ((regressors @ inverse) ** 2).sum(axis=1))
        squares = np.outer(np.concatenate(spreads), (self._noise_root**2).sum(axis=0))
        return in_units(design, np.concatenate(means), squares, self.degrees)

    @property
    def inverse(self) -> Floats:
        """A root of C, in the design's scale."""
        return np.asarray(inverses(np.array(self.root[None], order="C"), self.design.regressors)[0])

    @property
    def _noise_root(self) -> Floats:
        return self.root[self.design.regressors :, self.design.regressors :]


def in_units(design: Design, means: Floats, squares: Floats, degrees: Floats | float) -> StudentT:
    """A prediction, from scaled means and lambda (1 + psi' C psi)."""
    spread = design.output_spread
    return StudentT(
        design.output_centre + spread * means, spread * np.sqrt(squares / degrees), degrees
    )


def _upper(level: float) -> float:
    if not 0 < level < 1:
        raise FreerunError(f"level = {level} is not allowed. Give a share, such as 0.95.")
    return (1 + level) / 2
