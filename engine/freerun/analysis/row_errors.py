"""Whether the errors on static rows still follow an input."""

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Floats

_SIGNIFICANT = 1e-4  # strict, since the fitted function has errors of its own that do follow them
_MATTERS = 0.1  # of the errors' variance
_TRIFLE = 0.01  # errors below this share of the output's spread are not worth a remark


def followed_input(validation: Validation) -> str | None:
    """The name of the input of which a cubic explains the errors best, if beyond luck."""
    data, errors = validation.data, validation.errors()
    chances = {
        (i, input.name): _chance(errors[:, i], data.u[:, j])
        for i in np.flatnonzero(validation.fit_percent < 100 * (1 - _TRIFLE))
        for j, input in enumerate(data.inputs)
    }
    best = min(chances, key=chances.__getitem__, default=None)
    return best[1] if best and chances[best] < _SIGNIFICANT / len(chances) else None


def _chance(errors: Floats, x: Floats) -> float:
    """By an F test on ranks, so that a few large errors at the edge of the data cannot pass it."""
    from scipy.special import fdtrc
    from scipy.stats import rankdata

    known = np.isfinite(errors + x)
    if (count := int(known.sum())) < 12:
        return 1.0
    y, place = (rankdata(values[known]) / (count + 1) - 0.5 for values in (errors, x))
    design = np.vander(place, 4)
    fitted = design @ np.linalg.lstsq(design, y)[0]
    explained, left = fitted @ fitted, np.square(y - fitted).sum() + 1e-300
    if explained <= _MATTERS * (y @ y):
        return 1.0
    return float(fdtrc(3, count - 4, explained / 3 / (left / (count - 4))))
