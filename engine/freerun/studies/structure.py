"""How well a ranking of regressor subsets finds the true one."""

import numpy as np

from freerun.methods.bayesian.details import Subsets
from freerun.studies.base import SHARE, Attempt, Measure


class Structure(Measure):
    kind = "structure-measure"
    title = "Structure"

    def take(self, attempt: Attempt) -> dict[str, float]:
        subsets = next((d for d in attempt.fit.details if isinstance(d, Subsets)), None)
        true = attempt.truth.true_arrays(attempt.fit) if subsets else {}
        if subsets is None or "a" not in true:
            return {}
        design = subsets.design
        used = {(j, lag) for _, j, lag in np.argwhere(true["b"]).tolist()}
        used |= {(len(design.inputs) + j, k) for _, j, k in np.argwhere(true["a"]).tolist() if k}
        ranked = [{design.lags[place] for place in members} for members in subsets.members]
        inclusion = subsets.inclusion.round(6)
        return {
            f"true subset first{SHARE}": 100.0 * (used in ranked[:1]),
            f"true subset in the first five{SHARE}": 100.0 * (used in ranked[:5]),
            **{f"inclusion of {t}": p for t, p in zip(design.terms, inclusion, strict=True)},
        }
