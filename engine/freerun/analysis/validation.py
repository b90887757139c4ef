"""Free runs and predictions against measured data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freerun.analysis.confidence import NORMAL_95
from freerun.analysis.extrapolation import check_extrapolation
from freerun.analysis.forecasts import forecast_findings
from freerun.core import Diagnostic, Floats, FreerunError, Mask, frozen
from freerun.data.dataset import Dataset, same_sample_time
from freerun.models.base import Model
from freerun.models.disturbed import Disturbed, disturbed
from freerun.models.forecast import Forecasting
from freerun.models.nonlinear import Nonlinear
from freerun.scoring import measures
from freerun.scoring.trial import Lead, Start, Trial

_DIVERGED = 100  # times the measured output's range


@dataclass(frozen=True, repr=False)
class Validation:
    """A model on a trial. Curves are (samples, outputs) and line up with `data`."""

    model: Model
    trial: Trial
    process_noise: bool | None = None  # whether the data have it; None lets their scatter tell

    @cached_property
    def data(self) -> Dataset:
        return self.trial.target

    @cached_property
    def scored(self) -> Mask:
        """False on the rows of a warm-up and where the model does not run."""
        return self.trial.scored(self.model)

    @cached_property
    def simulated(self) -> Floats:
        return frozen(self.trial.simulate(self.running))

    @cached_property
    def has_process_noise(self) -> bool:
        """Whether the model has process noise, and the data are taken to have it too."""
        if not (model := disturbed(self.model)) or self.process_noise is not None:
            return bool(model and self.process_noise)
        # Against the midpoint between the scatter that is due with that noise and without.
        quiet = Validation(model.mean_model(process_noise=False), self.trial)
        assert isinstance(quiet.model, Disturbed)
        variances = [self.trial.deviation(m)[self.scored] ** 2 for m in (model, quiet.model)]
        return bool(np.sum(quiet.rmse**2) > np.mean(variances, axis=(0, 1)).sum())

    @cached_property
    def running(self) -> Model:
        """The model behind the curves. Under process noise it gives the mean output."""
        model = disturbed(self.model)
        return model.mean_model(self.has_process_noise) if model else self.model

    @cached_property
    def noise_band(self) -> tuple[Floats, Floats] | None:
        """Under process noise, 1.96 standard deviations below and above the mean output."""
        if not (model := disturbed(self.model)) or not self.has_process_noise:
            return None
        reach = NORMAL_95 * self.trial.deviation(model)
        return self.simulated - reach, self.simulated + reach

    @property
    def description(self) -> str:
        """How the run was made, in words."""
        if not disturbed(self.model):
            return self.trial.description
        if self.has_process_noise:
            return f"{self.trial.description}; the mean output under process noise"
        return f"{self.trial.description}; without process noise"

    @cached_property
    def outside(self) -> Mask:
        """The forecasts that the model flags as outside its data, if it forecasts."""
        if isinstance(self.model, Forecasting):
            return self.trial.outside(self.model)
        return np.zeros(self.data.y.shape, bool)

    def predicted(self, horizon: int = 1) -> Floats:
        if isinstance(self.model, Forecasting):  # past outputs tell it nothing
            return self.simulated
        return self.trial.predict(self.running, horizon)

    def errors(self, horizon: int | None = None) -> Floats:
        """Measured minus the free run, or minus a prediction; NaN where nothing is scored."""
        with np.errstate(all="ignore"):
            errors = self.data.y - (self.simulated if horizon is None else self.predicted(horizon))
        if isinstance(self.model, Forecasting):  # or a model could skip the rows that are hard
            errors = np.where(np.isnan(errors), self.data.y - self.model.output_offset, errors)
        errors[~self.scored] = np.nan
        errors[~np.isfinite(self.data.y)] = np.nan
        return errors

    @cached_property
    def rmse(self) -> Floats:
        return measures.rmse(self.errors())

    @cached_property
    def fit_percent(self) -> Floats:
        return measures.fit_percent(self.errors(), self.data.y)

    def prediction_percent(self, horizon: int = 1) -> Floats:
        if self.data.sample_time is None:  # static rows have no past
            return np.full(len(self.data.outputs), np.nan)
        return measures.fit_percent(self.errors(horizon), self.data.y)

    @property
    def diverges(self) -> bool:
        measured = self.data.y
        ranges = np.fmax.reduce(measured) - np.fmin.reduce(measured)
        return bool(((self.rmse > _DIVERGED * ranges) & (ranges > 0)).any())

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        if isinstance(self.model, Forecasting):
            return forecast_findings(self.data, self.scored, np.isnan(self.simulated), self.outside)
        beyond = check_extrapolation(self.model, self.data, self.simulated, self.scored)
        if not self.diverges:
            return beyond
        message = (
            "The free run diverges from the measured output. If the plant integrates or is "
            "unstable, judge the model by prediction; otherwise try OE or other orders."
        )
        lost = np.isinf(self.simulated).any(axis=1)
        if isinstance(self.model, Nonlinear) and lost.any():
            message = (
                f"The free run diverges at {self.data.time[lost.argmax()]:.6g} "
                f"{self.data.time_unit}. Lower the degree, or estimate on data that cover these "
                "levels."
            )
        return (Diagnostic(name="diverges", message=message), *beyond)

    def __repr__(self) -> str:
        fits = ", ".join(f"{percent:.1f} %" for percent in self.fit_percent)
        return f"<Validation: free run {fits}; {self.description}>"


def validate(
    model: Model,
    data: Dataset | Sequence[Dataset],
    *,
    start: Start = "auto",
    warm_up: int | None = None,
    after: Dataset | None = None,
    process_noise: bool | None = None,
) -> Validation:
    """Run a model free on data and score it.

    The state comes from a warm-up (50 samples, or a fifth of a short record) that is not scored.
    With `after`, the estimation data that directly precede `data`, the state is carried on from
    there and every row is scored. `start="rest"` begins at rest at the operating point, and
    `start="quiet"` does so from the first quiet stretch of the output.

    A model with process noise gives its mean output where the data have that noise, and else runs
    without it. Their scatter tells which, unless `process_noise` does.
    """
    data = _in_model_order(Dataset.combine(data), model)
    leads = None
    if after is not None:
        if start != "auto":
            raise FreerunError(f"start='{start}' and after= each set the start. Give only one.")
        data = _joined(_in_model_order(after, model), data)
        leads = tuple(Lead(hidden=length, known=length) for length in after.lengths)
    validation = Validation(model, Trial.of(data, leads, start, warm_up), process_noise)
    if not validation.scored.any():
        raise FreerunError("No sample is left to score. Shorten the warm-up, or use more data.")
    return validation


def _in_model_order(data: Dataset, model: Model) -> Dataset:
    """Channels are matched by name where the names are the model's, and else by position."""
    if (len(data.inputs), len(data.outputs)) != (len(model.inputs), len(model.outputs)):
        raise FreerunError(
            f"The model has {len(model.inputs)} input(s) and {len(model.outputs)} output(s), but "
            f"the data have {len(data.inputs)} and {len(data.outputs)}."
        )
    timed = data.time_unit == model.time_unit == "s" and model.sample_time
    if timed and not same_sample_time(data.sample_time, model.sample_time):
        raise FreerunError(
            f"The model's sample time is {model.sample_time:g} s and the data's is "
            f"{data.sample_time}. Resample the data."
        )
    for signal, side in (("u", "inputs"), ("y", "outputs")):
        wanted, given = ([c.name for c in getattr(owner, side)] for owner in (model, data))
        if wanted != given and sorted(wanted) == sorted(given):
            order = [given.index(name) for name in wanted]
            channels = [getattr(data, side)[i] for i in order]
            data = data.replace(**{signal: getattr(data, signal)[:, order], side: channels})
    return data


def _joined(before: Dataset, data: Dataset) -> Dataset:
    ends = tuple(map(sum, zip(before.first_rows, before.lengths, strict=True)))
    if len(ends) != len(data.lengths) or (ends != data.first_rows and any(data.first_rows)):
        raise FreerunError("after= must be the rows that directly precede the data.")
    runs = []
    for head, tail in zip(before.experiments, data.experiments, strict=True):
        u, y = np.concatenate([head.u, tail.u]), np.concatenate([head.y, tail.y])
        runs.append(head.replace(u=u, y=y, extras={}, lengths=(len(y),)))
    return Dataset.combine(runs)
