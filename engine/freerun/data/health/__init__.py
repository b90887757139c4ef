"""The health check: what is wrong with a data set, in plain words, each with a remedy."""

from collections.abc import Sequence

from freerun.core import Diagnostic, Progress
from freerun.data.dataset import Dataset
from freerun.data.health import experiment, samples
from freerun.data.health.finding import Finding, Remedy

__all__ = ["Finding", "Remedy", "check_health"]


def check_health(
    data: Dataset, notes: Sequence[Diagnostic] = (), progress: Progress | None = None
) -> list[Finding]:
    """Warnings first. `notes` are what reading and preparing had to say."""
    progress = progress or Progress()
    if data.sample_time is None:  # the other checks read the rows as a series
        return experiment.check_inputs(data) + samples.check_notes(notes)
    found = samples.check_timing(data, notes)
    found += samples.check_missing(data, any(note.name == "gaps" for note in notes))
    checks = (
        samples.check_spikes,
        samples.check_clipping,
        experiment.check_inputs,
        experiment.check_drift,
        experiment.check_oversampling,
    )
    for i, check in enumerate(checks):
        progress.report(i / len(checks), "checking the data")
        found += check(data)
    return sorted(found, key=lambda finding: finding.diagnostic.severity != "warning")
