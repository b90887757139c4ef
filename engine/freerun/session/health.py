"""Findings about a data set that need its raw recordings too."""

from freerun.core import Diagnostic, FreerunError, Progress
from freerun.data.dataset import same_sample_time
from freerun.data.excitation import unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.data.health import Finding, Remedy, check_health
from freerun.data.health.samples import check_notes
from freerun.data.preparation import Decimate, Filter, Resample
from freerun.session.setup import Prepared, Recordings, Setup, prepare, raw_experiments, run_setup


def health(
    setup: Setup, recordings: Recordings, prepared: Prepared, progress: Progress | None = None
) -> list[Finding]:
    findings = check_health(prepared.data, prepared.notes, progress)
    return [f for f in findings if not is_artefact(f.diagnostic, setup, recordings)]


def check_up(setup: Setup, recordings: Recordings, progress: Progress) -> list[Finding]:
    """The health check for a data set in any state: with no roles yet, or unfit to be split."""
    found = []
    if setup.outputs:
        try:
            prepared = prepare(setup, recordings, progress.part(0, 0.5))
        except FreerunError as error:
            found = [Finding.of("unusable", str(error), None)]
        else:
            overlap = f"Scores are taken on {prepared.split.basis}."
            found = [Finding.of("overlap", overlap, None)] * prepared.split.overlaps
            return found + health(setup, recordings, prepared, progress.part(0.5, 1))
    notes = setup.reader_notes(recordings)
    try:
        runs = run_setup(setup, raw_experiments(setup, recordings), setup.steps, progress)[0]
    except FreerunError as error:
        return [Finding.of("unusable", str(error), None), *check_notes(notes)]
    finest, coarsest = (pick(run.step for run in runs) for pick in (min, max))
    if not same_sample_time(finest, coarsest):
        message = f"The experiments have sample times from {finest:.6g} to {coarsest:.6g} s."
        remedy = Remedy("Resample to one rate", Resample(sample_time=coarsest))
        found = [Finding.of("mixed-rates", message, remedy)]
    return found + check_notes([*notes, *(note for run in runs for note in run.notes)])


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
