"""A study whose truth is one of a session's models."""

import numpy as np

from freerun.analysis.validation import Validation
from freerun.models.base import NoiseGenerating
from freerun.scoring.split import own_trial
from freerun.session.document import Session
from freerun.session.setup import prepare
from freerun.studies.experiment import Experiment
from freerun.studies.noise import Noise
from freerun.studies.resimulation import ResampledNoise
from freerun.studies.signals import PRBS, Recorded
from freerun.studies.study import Study
from freerun.studies.truths import Fitted


def study_of(session: Session, key: int | None = None) -> Study:
    """A result's model as the truth, with its own inputs, noise like its errors, and its method."""
    result = session.result(key)
    fit = result.fit
    data = prepare(result.setup, session.recordings).split.estimation_data
    own = Validation(fit.model, own_trial(data, fit.rest_levels))
    errors = own.errors(1 if isinstance(fit.model, NoiseGenerating) else None)
    if len(data.outputs) == 1:
        like = ResampledNoise.like(errors, data.rows, 1.0)
        level, colour = like.innovations[0].std(), like.colours[0]
        noise = Noise(level=float(f"{level:.4g}"), d=(1, *np.round(colour, 9).tolist()))
    else:
        noise = Noise(level=tuple(float(f"{x:.4g}") for x in np.nanstd(errors, axis=0)))
    design = Experiment(
        samples=None if data.inputs else max(data.lengths),
        input=Recorded.of_data(data) if data.inputs else PRBS(),
        noise=noise,
        noise_enters="equation",
    )
    return Study(
        title=f"{fit.label} as the truth",
        truth=Fitted(model=fit.model),
        design=design,
        estimators={fit.label: result.method},
    )
