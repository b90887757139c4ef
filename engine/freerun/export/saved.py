"""A model with all that it needs outside its session."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError, Value
from freerun.data.dataset import Channel
from freerun.data.preparation import Step
from freerun.data.preparation.base import roles_before_each
from freerun.export.blocks import Diagram
from freerun.export.lowering_lagged import lower
from freerun.export.run_start import RunStart, first_stretch
from freerun.methods.base import Fit
from freerun.methods.saved import Saved
from freerun.models.base import Model
from freerun.models.linear import LinearModel
from freerun.session.document import Session
from freerun.session.workflow import Result

_AT_REST = "at rest"


class SavedModel(Value):
    """What a model's JSON file holds."""

    kind = "saved-model"

    label: str
    model: Model
    parameters: dict[str, float] = {}  # noqa: RUF012 (pydantic copies defaults)
    standard_errors: dict[str, float] | None = None
    data: str = ""  # the name of the data set that it was fitted to
    raw_inputs: tuple[Channel, ...]  # the channels of a file from which the steps make the inputs
    raw_outputs: tuple[Channel, ...]
    raw_sample_time: float | None = None
    steps: tuple[Step, ...] = ()
    start: str = _AT_REST  # where the diagram's state is, in words
    diagram: Diagram | None = None  # None where the gain is unknown

    @property
    def blocks(self) -> Diagram:
        if self.diagram is None:
            raise FreerunError(
                "This model has time constants but no gain, since its input never moved, so it "
                "cannot run as code. Fit it again with input_before."
            )
        return self.diagram


@dataclass(frozen=True)
class Run:
    """The part of the plotted free run that follows from a saved model's state."""

    rows: slice  # of the validation data
    time: Floats
    u: Floats
    measured: Floats
    simulated: Floats


Exportable = Session | SavedModel | Validation | Fit | Model


def saved_model(source: Exportable, result: int | None = None) -> tuple[SavedModel, Run | None]:
    """A session's result or a validation starts where its free run does, and the rest at rest."""
    saved = unstarted_model(source, result)
    match source:
        case SavedModel():
            return saved, None
        case Session():
            return _started(saved, source.validation(result))
        case Validation():
            return _started(saved, source)
    return _started(saved, None)


def unstarted_model(source: Exportable, result: int | None = None) -> SavedModel:
    """With no diagram of its own making, which only code needs."""
    if result is not None and not isinstance(source, Session):
        raise FreerunError("Only a session has results to choose from.")
    match source:
        case SavedModel():
            return source
        case Session():
            return _of_result(source, source.result(result))
        case Validation():
            return _of_model(source.model)
        case Fit():
            return _of_fit(source)
        case Model():
            return _of_model(source)
    raise FreerunError("Give a session, a fit, a model, a validation or a saved model to export.")


def _of_model(model: Model) -> SavedModel:
    return SavedModel(
        label="Model", model=model, raw_inputs=model.inputs, raw_outputs=model.outputs
    )


def _of_fit(fit: Fit) -> SavedModel:
    errors = fit.standard_errors
    return _of_model(fit.model).replace(
        label=fit.label, parameters=fit.parameters, standard_errors=errors
    )


def _of_result(session: Session, result: Result) -> SavedModel:
    setup = result.setup
    channels = setup.raw_channels(session.recordings)

    def raw(names: tuple[str, ...]) -> list[Channel]:
        sources = (roles_before_each(result.steps, channels, [name])[0] for name in names)
        return list(dict.fromkeys(c for each in sources for c in channels if c.name in each))

    return _of_fit(result.fit).replace(
        data="" if isinstance(result.method, Saved) else setup.name,
        raw_inputs=raw(setup.inputs),
        raw_outputs=[c for c in raw(setup.outputs) if c not in raw(setup.inputs)],
        raw_sample_time=setup.sample_time
        or setup.sources[0].tables(session.recordings)[0].sample_time,
        steps=result.steps,
    )


def _started(saved: SavedModel, validation: Validation | None) -> tuple[SavedModel, Run | None]:
    model, words = saved.model, _AT_REST
    if isinstance(model, LinearModel) and not model.knows_gain:
        return saved, None
    if validation is not None:
        validation = replace(validation, process_noise=False)  # exported code has none
        start, rows = first_stretch(validation)
        with np.errstate(all="ignore"):
            diagram, passed = lower(model, start)
        data, rows = validation.data, slice(rows.start + passed, rows.stop)
        states = (getattr(block, "state", 0.0) for block in diagram.blocks)
        if rows.start < rows.stop and all(np.isfinite(state).all() for state in states):
            time = data.time[rows]
            run = Run(rows, time, data.u[rows], data.y[rows], validation.simulated[rows])
            first = round(time[0] / (data.sample_time or 1.0))
            part = 1 + sum(span.stop <= rows.start for span in data.rows)
            words = f"that of the plotted free run at row {first}"
            words += f" of its part {part}" * (len(data.lengths) > 1)
            words += f" ({validation.description})"
            return saved.replace(start=words, diagram=diagram), run
        words += ", since the free run has no finite state at its first plotted row"
    return saved.replace(start=words, diagram=lower(model, RunStart.at_rest(model))[0]), None
