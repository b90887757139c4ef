"""Steps that make recorded signals fit for identification. The raw data stay untouched."""

from freerun.data.preparation.base import Step, run_steps
from freerun.data.preparation.channels import Derive, Rename, Scale, Shift
from freerun.data.preparation.faults import HoldInputs, MarkClipped, MarkOutliers
from freerun.data.preparation.filtering import Decimate, Filter
from freerun.data.preparation.time_steps import Drop, Keep, Resample
from freerun.data.preparation.trend import Detrend

STEPS: dict[str, type[Step]] = {
    step.kind: step
    for step in (
        *(Keep, Drop, Resample, Decimate, Filter, Detrend),
        *(MarkOutliers, MarkClipped, HoldInputs, Shift, Scale, Rename, Derive),
    )
}

__all__ = [
    "STEPS",
    "Decimate",
    "Derive",
    "Detrend",
    "Drop",
    "Filter",
    "HoldInputs",
    "Keep",
    "MarkClipped",
    "MarkOutliers",
    "Rename",
    "Resample",
    "Scale",
    "Shift",
    "Step",
    "run_steps",
]
