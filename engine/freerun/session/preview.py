"""The signals on either side of a step, for a look at what it does."""

from freerun.core import Progress
from freerun.data.joining import join
from freerun.data.preparation import Step, run_steps
from freerun.data.preparation.base import LEARNT, roles_before_each
from freerun.data.signals import Signals
from freerun.session.editing import with_steps
from freerun.session.setup import Recordings, Setup, prepare, raw_experiments


def around_steps(
    setup: Setup, steps: tuple[Step, ...], start: int, stop: int, recordings: Recordings
) -> tuple[list[Signals], list[Signals]]:
    """Each experiment before and after `steps[start:stop]`, were `steps` the data set's chain."""
    setup = with_steps(setup, steps, recordings)
    fields = (field for step in steps[:stop] for field in type(step).model_fields.values())
    if setup.outputs and any(field.json_schema_extra == LEARNT for field in fields):
        steps = prepare(setup, recordings).steps  # constants come from the estimation data
    raw = [join(parts) for parts in raw_experiments(setup, recordings)]
    inputs, outputs = (
        roles_before_each(steps, raw[0].channels, names) for names in (setup.inputs, setup.outputs)
    )

    def after(count: int) -> list[Signals]:
        roles = list(inputs[count]), list(outputs[count])
        return run_steps(raw, steps[:count], *roles, Progress())[0]

    return after(start) if start else raw, after(stop)
