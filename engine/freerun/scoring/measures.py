"""Error measures for each output. Rows where `errors` is NaN are not scored."""

import numpy as np

from freerun.core import Floats


def rmse(errors: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.array([np.sqrt(_mean_square(e[~np.isnan(e)])) for e in errors.T])


def fit_percent(errors: Floats, measured: Floats) -> Floats:
    """100 (1 - |y - yhat| / |y - mean y|): 100 is exact, and 0 no better than the mean."""
    scored = [y[~np.isnan(e)] for y, e in zip(measured.T, errors.T, strict=True)]
    spreads = np.array([y.std() if len(y) else np.nan for y in scored])
    with np.errstate(all="ignore"):
        return np.where(spreads > 0, 100 * (1 - rmse(errors) / spreads), np.nan)


def _mean_square(errors: Floats) -> float:
    return float(errors @ errors) / len(errors) if len(errors) else np.nan
