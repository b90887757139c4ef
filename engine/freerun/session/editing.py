"""A change of preparation, with the choices that depend on it carried along."""

from freerun.core import FreerunError, Progress
from freerun.data.preparation import Derive, Step
from freerun.data.signals import Signals
from freerun.scoring.split import Range
from freerun.session.setup import Recordings, Setup, raw_experiments, run_setup


def with_steps(setup: Setup, steps: tuple[Step, ...], recordings: Recordings) -> Setup:
    """Raises if the new steps cannot run, so that a session never holds a broken chain."""
    changed = setup.replace(steps=steps)
    renamed = _renames(setup, changed, recordings)
    changed = changed.replace(
        inputs=tuple(renamed[name] for name in setup.inputs if name in renamed),
        outputs=tuple(renamed[name] for name in setup.outputs if name in renamed),
    )
    after = _first_run(changed, recordings)
    if setup.estimation is None and setup.validation is None:
        return changed
    try:
        before = _first_run(setup, recordings)
    except FreerunError:  # the new steps mend data that could not be used at all
        return changed
    return changed.replace(
        estimation=_moved(setup.estimation, before, after),
        validation=_moved(setup.validation, before, after),
    )


def _renames(old: Setup, new: Setup, recordings: Recordings) -> dict[str, str]:
    """Raw channels keep their places through any steps; derived ones go by their first names."""
    raw = len(old.raw_channels(recordings))

    def identities(setup: Setup) -> dict[int | str, str]:
        keys = [*range(raw), *(step.name for step in setup.steps if isinstance(step, Derive))]
        return {key: c.name for key, c in zip(keys, setup.channels(recordings), strict=True)}

    before, after = identities(old), identities(new)
    return {name: after[key] for key, name in before.items() if key in after}


def _first_run(setup: Setup, recordings: Recordings) -> Signals:
    return run_setup(setup, raw_experiments(setup, recordings), setup.steps, Progress())[0][0]


def _moved(rows: Range | None, before: Signals, after: Signals) -> Range | None:
    """The rows that cover the same times, or None (automatic) if none are left."""
    if rows is None or (before.origin, before.step) == (after.origin, after.step):
        return rows if rows is None or rows[0] < len(after) else None
    start, stop = (
        max(round((before.origin + row * before.step - after.origin) / after.step), 0)
        for row in slice(*rows).indices(len(before))[:2]
    )
    if start >= min(stop, len(after)):
        return None
    return start, None if rows[1] is None else stop
