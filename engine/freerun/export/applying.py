"""A saved model on another recording."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from freerun.analysis.validation import Validation, validate
from freerun.core import FreerunError, Progress
from freerun.data.dataset import Channel, ChannelKey, Dataset
from freerun.data.preparation import Detrend, Drop, Keep, Rename, Step
from freerun.data.preparation.base import LEARNT, channels_at_each
from freerun.data.recording import Recording, Table, listed
from freerun.export.saved import Exportable, SavedModel, unstarted_model
from freerun.methods.saved import Saved, check_suits
from freerun.scoring.trial import Lead, Trial
from freerun.session.document import Session
from freerun.session.setup import Setup, Source, raw_experiments, run_setup

Keys = Sequence[ChannelKey]
_OF_ONE_RECORD = (Keep, Drop, Detrend)


class NothingToScore(FreerunError):
    """The recording has a model's inputs, but not its outputs."""


def apply_model(
    source: Exportable,
    recording: Recording,
    inputs: Keys = (),
    outputs: Keys = (),
    *,
    table: str | int | None = None,
    sample_time: float | None = None,
) -> Validation:
    """Prepare a whole recording as the model's own data were, and run the model on it.

    Channels are found by name, unless `inputs` and `outputs` say which stand for the model's.
    Without its outputs there is no score, and the run starts at rest at the first inputs.
    """
    saved = unstarted_model(source)
    setup = _setup(saved, recording, inputs, outputs, table, sample_time)
    data = _prepared(saved, setup, recording)
    if setup.outputs:
        return validate(saved.model, data)
    if len(known := data.u[np.isfinite(data.u).all(axis=1)]):
        level = Lead(rest_level=tuple(known[0]))
        with suppress(FreerunError):  # an integrator rests only at its operating point
            saved.model.simulate(known[:1], rest_at=level.rest_level)
            return Validation(saved.model, Trial.of(data, (level,), warm_up=0))
    return Validation(saved.model, Trial.of(data, start="rest"))


def with_model(
    session: Session,
    source: Exportable,
    recording: Recording,
    inputs: Keys = (),
    outputs: Keys = (),
    *,
    table: str | int | None = None,
    sample_time: float | None = None,
    progress: Progress | None = None,
) -> Session:
    """As `apply_model`, but as a new data set and result. Its estimation range is the warm-up."""
    saved = unstarted_model(source)
    setup = _setup(saved, recording, inputs, outputs, table, sample_time)
    if not setup.outputs:
        names = ", ".join(f"'{channel.name}'" for channel in saved.raw_outputs)
        raise NothingToScore(f"{recording.name} has no {names} to score the model on.")
    warm_up = max(Trial.of(_prepared(saved, setup, recording)).warm_up, 1)
    setup = setup.replace(estimation=(0, warm_up), validation=(warm_up, None))
    session = with_setup_on(session, setup, recording)
    count = len(saved.parameters)
    method = Saved(model=saved.model, name=saved.label, parameters=count)
    return session.with_fit(method, progress=progress)


def prepared_for(
    saved: SavedModel, recording: Recording, inputs: Keys, table: str | int | None, in_order: bool
) -> Dataset:
    """Unless the model or a step needs them `in_order`, the rows are taken as they stand."""
    setup = _setup(saved, recording, inputs, (), table, None)
    if not in_order and all(isinstance(step, Rename) for step in setup.steps):
        setup = setup.replace(static=True, sample_time=None)
    return _prepared(saved, setup, recording)


def with_setup_on(session: Session, setup: Setup, recording: Recording) -> Session:
    """Add a data set of one table, whatever key its recording gets in this session."""
    choices = setup.fields()
    table = choices.pop("sources")[0].table + 1
    return session.with_data(recording, table=table, **choices)


def left_out_note(saved: SavedModel) -> str:
    titles = ", ".join(step.title for step in saved.steps if isinstance(step, _OF_ONE_RECORD))
    return titles and f"Steps that were about the old recording alone are left out: {titles}."


def _setup(
    saved: SavedModel,
    recording: Recording,
    inputs: Keys,
    outputs: Keys,
    table: str | int | None,
    sample_time: float | None,
) -> Setup:
    model, raw = saved.model, saved.raw_inputs + saved.raw_outputs
    index = recording.table_index(
        table, [*listed(inputs), *listed(outputs), *(c.name for c in raw)]
    )
    found = recording.tables[index]
    pairs = _matched(saved.raw_inputs, listed(inputs), found, "input")
    names = {channel.name.casefold() for channel in found.channels}
    scored = bool(outputs) or all(c.name.casefold() in names for c in saved.raw_outputs)
    if scored:
        pairs += _matched(saved.raw_outputs, listed(outputs), found, "output")
    steps = _renames(pairs, found.channels)
    channels = channels_at_each(steps, found.channels)[-1]
    for other in (each for each in saved.steps if not isinstance(each, _OF_ONE_RECORD)):
        if usable := _for_channels(other, channels):
            steps.append(usable)
            channels = usable.channels_after(channels)
    timed = found.time is not None or found.sample_time
    # The channels take the model's names, so the data set's name tells which they were.
    others = ", ".join(given.name for own, given in pairs if own.name != given.name)
    return Setup(
        name=recording.name + f" ({others})" * bool(others) + f" with {saved.label}",
        sources=(Source(recording=1, table=index),),
        steps=tuple(steps),
        inputs=tuple(channel.name for channel in model.inputs),
        outputs=tuple(channel.name for channel in model.outputs) if scored else (),
        sample_time=sample_time
        or (None if timed or not model.sample_time else saved.raw_sample_time),
        static=model.sample_time is None,
    )


def _matched(
    own: tuple[Channel, ...], keys: Keys, table: Table, role: str
) -> list[tuple[Channel, Channel]]:
    listing = ", ".join(f"'{channel.name}'" for channel in own) or "none"
    if keys and len(keys) != len(own):
        raise FreerunError(f"Name one channel for each {role} of the model, in order: {listing}.")
    try:
        given = [table.channels[table.index(key)] for key in keys or [c.name for c in own]]
    except FreerunError as error:
        raise FreerunError(f"{error} Say which stand for the model's {role}s: {listing}.") from None
    for ours, theirs in zip(own, given, strict=True):
        if ours.unit and theirs.unit and ours.unit != theirs.unit:
            raise FreerunError(
                f"'{theirs.name}' is in {theirs.unit}, and the model takes it in {ours.unit}. "
                "Convert it, or correct its unit."
            )
    return list(zip(own, given, strict=True))


def _renames(pairs: list[tuple[Channel, Channel]], channels: tuple[Channel, ...]) -> list[Step]:
    """Any channel that has a name which another is to get makes way first."""
    taken = {own.name for own, given in pairs if own.name != given.name}
    moved = {c.name: f"{c.name} in the file" for c in channels if c.name in taken}
    steps: list[Step] = [Rename(channel=old, name=new) for old, new in moved.items()]
    return steps + [
        Rename(channel=moved.get(given.name, given.name), name=own.name, unit=own.unit)
        for own, given in pairs
        if own != given
    ]


def _for_channels(step: Step, channels: tuple[Channel, ...]) -> Step | None:
    """Without its work on channels that are absent, which the model does not need."""
    names = {channel.name.casefold() for channel in channels}
    if hasattr(step, "channel") and step.channel.casefold() not in names:
        return None
    wanted = getattr(step, "channels", ())
    if (kept := tuple(name for name in wanted if name.casefold() in names)) != wanted:
        fields = type(step).model_fields.items()
        learnt = {name: None for name, field in fields if field.json_schema_extra == LEARNT}
        return step.replace(channels=kept, **learnt) if kept else None
    try:
        step.channels_after(channels)
    except FreerunError:
        if getattr(step, "name", "").casefold() in names:
            raise  # that channel would pass for the one that this step makes
        return None
    return step


def _prepared(saved: SavedModel, setup: Setup, recording: Recording) -> Dataset:
    model, raw = saved.model, raw_experiments(setup, {1: recording})
    (run,), _ = run_setup(setup, raw, setup.steps, Progress())
    data = Dataset(
        u=run.matrix(setup.inputs),
        y=run.matrix(setup.outputs)
        if setup.outputs
        else np.full((len(run), len(model.outputs)), np.nan),
        sample_time=None if setup.static else run.step,
        time_unit=run.time_unit,
        inputs=model.inputs,
        outputs=model.outputs,
    )
    if not setup.static:
        check_suits(model, data)
    return data
