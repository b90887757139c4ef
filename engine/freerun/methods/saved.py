"""A model from elsewhere, in the place of an estimator, so that the work flow can score it."""

import numpy as np

from freerun.core import FreerunError, Progress
from freerun.data.dataset import Dataset, same_sample_time
from freerun.methods.base import Criteria, Fit, Method
from freerun.models.base import Model


class Saved(Method):
    """It estimates nothing. The estimation range only sets the model's state."""

    kind = "saved"
    title = "Saved model"

    model: Model
    name: str = "Model"
    parameters: int = 0

    @property
    def label(self) -> str:
        return f"{self.name.removesuffix(' (saved)')} (saved)"

    @property
    def equation(self) -> str:
        return "A model that was fitted to other data"

    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        check_suits(self.model, data)
        unknown = dict.fromkeys(("loss", "aic", "bic", "fpe"), np.nan)
        return Fit(
            model=self.model,
            method=self,
            label=self.label,
            names=(),
            values=np.zeros(0),
            arrays=(),
            places=(),
            covariance=None,
            criteria=Criteria(**unknown, samples=0, parameters=self.parameters),
        )


def check_suits(model: Model, data: Dataset) -> None:
    wanted, given = ([[c.name for c in s] for s in (x.inputs, x.outputs)] for x in (model, data))
    if wanted != given:
        inputs, outputs = (", ".join(side) or "nothing" for side in wanted)
        raise FreerunError(f"The model goes from {inputs} to {outputs}. Mark those channels.")
    timed = model.sample_time and model.time_unit == data.time_unit == "s"
    if timed and not same_sample_time(data.sample_time, model.sample_time):
        raise FreerunError(
            f"The model's sample time is {model.sample_time:g} s, and that of these data is "
            f"{data.sample_time} s. Resample them."
        )
