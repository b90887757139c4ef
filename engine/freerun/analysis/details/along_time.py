"""For details that hold a value for each sample of the estimation data."""

import numpy as np

from freerun.analysis.charts.description import Axis
from freerun.analysis.charts.subjects import Subject
from freerun.core import Floats, FreerunError
from freerun.data.dataset import Dataset


def estimation_data(subject: Subject) -> Dataset:
    if subject.estimation is None:
        raise FreerunError("This chart needs the data that the model was fitted to.")
    return subject.estimation


def time_axis(data: Dataset) -> tuple[Axis, Floats]:
    """And each row's place on it. Experiments whose times overlap are laid end to end."""
    time, label = data.time, f"Time ({data.time_unit})"
    if (np.diff(time) <= 0).any():
        time = np.arange(len(data), dtype=float) * (data.sample_time or 1.0)
        label = f"Time, experiments end to end ({data.time_unit})"
    return Axis(label, link="estimation time"), time
