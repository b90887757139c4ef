"""The regularised estimate of an initial state from the first outputs of a record."""

import numpy as np

from freerun.core import Floats
from freerun.numerics.least_squares import thin_svd


def state_from_warm_up(responses: Floats, mismatch: Floats) -> Floats:
    """Weights for `responses` (states, outputs, horizon) that explain `mismatch` (outputs, rows).

    The horizon reaches past the warm-up. A free response that is faint in the warm-up but large
    later would turn noise into a false transient, so the prior is on its energy over the whole
    horizon, which does not depend on the choice of state. The evidence sets the prior's size.
    Signals are in units of the noise's standard deviation.
    """
    count, outputs, horizon = responses.shape
    seen = np.isfinite(mismatch)
    if not seen.any():
        return np.zeros(count)
    flat = responses.reshape(count, -1)
    scale = 1 / np.maximum(np.abs(flat).max(axis=1), 1e-150)
    shapes, sizes, mixtures = thin_svd(flat.T * scale)
    early = shapes.reshape(outputs, horizon, -1)[:, : mismatch.shape[1]][seen]
    if not early.any():
        return np.zeros(count)
    visible, visibility, directions = thin_svd(early)
    evidence = mismatch[seen] @ visible
    left = mismatch[seen] - visible @ evidence
    spare, energy = len(left) - len(evidence), float(left @ left)
    noise = 1.0
    if spare >= 5:
        correlation = min(max(float(left[1:] @ left[:-1]) / (energy + 1e-300), 0), 0.95)
        noise = energy / spare * (1 + correlation) / (1 - correlation)
    size = float(evidence @ evidence) + 1e-200
    noise = max(noise, 1e-28 * size)
    priors = size * np.logspace(-4, 4, 33)[:, None]
    spreads = noise + priors * visibility**2
    prior = priors[np.argmin((np.log(spreads) + evidence**2 / spreads).sum(axis=1)), 0]
    shrunk = evidence * prior * visibility / (noise + prior * visibility**2)
    weights: Floats = (shrunk @ directions / sizes) @ mixtures * scale
    return weights
