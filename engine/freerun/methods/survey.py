"""The one pass over the data that every dynamic method starts with."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, FreerunError
from freerun.data.dataset import Dataset
from freerun.numerics.vectors import mean_and_spread


@dataclass(frozen=True)
class Survey:
    """`mean` and `spread` cover the inputs, then the outputs."""

    mean: Floats
    spread: Floats
    observed: list[int]  # samples of each output
    complete: bool  # nothing is missing


def survey(data: Dataset) -> Survey:
    if data.sample_time is None:
        raise FreerunError(
            "These rows are static (in no order), and this method fits dynamics. "
            "Use kernel regression, or take the rows as a time series."
        )
    return survey_rows(data)


def survey_rows(data: Dataset) -> Survey:
    moments = [mean_and_spread(column) for column in (*data.u.T, *data.y.T)]
    for channel, (mean, spread, _) in zip(data.inputs + data.outputs, moments, strict=True):
        if not np.isfinite(mean + spread):
            raise FreerunError(
                f"'{channel.name}' has no usable numbers in the estimation range. "
                "Choose another range or channel."
            )
        if spread == 0 and channel in data.outputs:
            raise FreerunError(
                f"Output '{channel.name}' is constant in the estimation range, so there is "
                "nothing to model. Check the sensor, or choose another range or channel."
            )
    means, spreads, complete = zip(*moments, strict=True)
    observed = [len(y) if all(complete) else int(np.isfinite(y).sum()) for y in data.y.T]
    return Survey(np.array(means), np.array(spreads), observed, all(complete))
