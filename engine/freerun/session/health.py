"""Findings about a data set that need its raw recordings too."""

from freerun.core import Diagnostic, FreerunError, Progress
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.data.health import Finding, check_health
from freerun.data.preparation import Decimate, Filter
from freerun.session.setup import Prepared, Recordings, Setup, prepare


def health(
    setup: Setup, recordings: Recordings, prepared: Prepared, progress: Progress | None = None
) -> list[Finding]:
    findings = check_health(prepared.data, prepared.notes, progress)
    return [f for f in findings if not is_artefact(f.diagnostic, setup, recordings)]


def is_artefact(diagnostic: Diagnostic, setup: Setup, recordings: Recordings) -> bool:
    """Smoothing blurs what came first, so a sign of feedback must also show without it."""
    sharp = tuple(step for step in setup.steps if not isinstance(step, Decimate | Filter))
    if diagnostic.name != "feedback" or sharp == setup.steps:
        return False
    try:
        data = prepare(
            setup.replace(steps=sharp, estimation=None, validation=None), recordings
        ).data
    except FreerunError:
        return False
    return not check_feedback(data, unbroken_stretches(data, data.u), delayed=True)
