"""What the forecasts of a validation have to own up to."""

from typing import Literal

import numpy as np

from freerun.core import Diagnostic, Mask
from freerun.data.dataset import Dataset

_USUAL_OUTSIDE = 0.1  # fresh rows of the same kind now and then land in a thin spot


def forecast_findings(
    data: Dataset, scored: Mask, undefined: Mask, outside: Mask
) -> tuple[Diagnostic, ...]:
    """`undefined` and `outside` are (rows, outputs)."""
    counted = scored[:, None] & np.isfinite(data.y)
    total, found = int(counted.sum()), []
    if count := int((undefined & counted).sum()):
        message = (
            f"{count} of {total} forecasts are undefined, since no row lies within the kernel. "
            "They are scored as the output's mean. Set widen, or use the Gaussian kernel."
        )
        found.append(Diagnostic(name="undefined-forecasts", message=message))
    if count := int((outside & counted).sum()):
        message = (
            f"{count} of {total} forecasts are for inputs outside the estimation data, where the "
            "model can only guess."
        )
        many = count > _USUAL_OUTSIDE * total + 2 * np.sqrt(count * len(data.outputs))
        severity: Literal["note", "warning"] = "warning" if many else "note"
        found.append(Diagnostic(name="outside-the-data", message=message, severity=severity))
    return tuple(found)
