"""Faults of the experiment as a whole."""

import numpy as np

from freerun.core import Floats
from freerun.data.dataset import Dataset
from freerun.data.drift import find_drift
from freerun.data.excitation import (
    collinear_inputs,
    collinearity,
    excitation_order,
    unbroken_stretches,
)
from freerun.data.feedback import check_feedback
from freerun.data.health.finding import Finding, Remedy
from freerun.data.preparation import Decimate, Detrend

_USUAL_COEFFICIENTS = 4  # of a second-order model, which is the default
_NOTICEABLE = 0.15  # a change of this many standard deviations
_OVERSAMPLED, _CHANGES_SEEN = 20, 200


def check_inputs(data: Dataset) -> list[Finding]:
    found, moving = [], []
    for j, (channel, column) in enumerate(
        zip(data.inputs + data.outputs, [*data.u.T, *data.y.T], strict=True)
    ):
        if np.fmax.reduce(column) > np.fmin.reduce(column):
            moving += [j] * (j < len(data.inputs))
            continue
        message = f"'{channel.name}' never changes, so nothing can be learnt about it."
        if len(data.inputs) == 1 and j == 0:
            message += (
                " If it was stepped just before the record, give its earlier level as input_before."
            )
        found.append(
            Finding.of("constant", message, Remedy("Leave it out", leave_out=channel.name))
        )
    stretches = unbroken_stretches(data, data.u)
    if not stretches or data.sample_time is None:
        return found
    if names := collinear_inputs(data, stretches, moving):
        found.append(
            Finding(collinearity(names), Remedy(f"Leave out '{names[-1]}'", leave_out=names[-1]))
        )
    for j in moving:
        order = excitation_order([data.u[rows, j] for rows in stretches], _USUAL_COEFFICIENTS)
        if order < _USUAL_COEFFICIENTS:
            message = (
                f"Input '{data.inputs[j].name}' can determine only about {order} "
                f"coefficient{'s' * (order != 1)}, "
                "as a single sine or a ramp does. For more, record with a random binary input."
            )
            remedy = Remedy("Use a first-order model", method="oe", options={"nb": 1, "nf": 1})
            found.append(Finding.of("poor-input", message, remedy))
    remedy = Remedy("Use Box-Jenkins", method="bj")
    return found + [Finding(note, remedy) for note in check_feedback(data, stretches, delayed=True)]


def check_drift(data: Dataset) -> list[Finding]:
    found = []
    for i, channel in enumerate(data.outputs):
        drifts = (find_drift(data.u[rows], data.y[rows, i]) for rows in data.rows)
        if drift := next((drift for drift in drifts if drift.is_clear), None):
            amount = f"{drift.change:+.3g} {channel.unit}".strip()
            cause = ", which the inputs do not explain" if data.inputs else ""
            message = f"Output '{channel.name}' drifts by {amount} over the record{cause}."
            remedy = Remedy("Remove the drift", Detrend(channels=(channel.name,)))
            found.append(Finding.of("drift", message, remedy))
    return found


def check_oversampling(data: Dataset) -> list[Finding]:
    rows = max(data.rows, key=lambda rows: rows.stop - rows.start)
    lag = min(_samples_to_change(y) for y in data.y[rows].T)
    if lag < _OVERSAMPLED or rows.stop - rows.start < _CHANGES_SEEN * lag:
        return []
    message = (
        f"The outputs take about {lag} samples to change noticeably. Such fine sampling crowds the "
        "poles near 1, where ARX models mostly fit the noise."
    )
    remedy = Remedy(f"Decimate by {lag // 2}", Decimate(factor=lag // 2))
    return [Finding.of("oversampled", message, remedy, "note")]


def _samples_to_change(y: Floats) -> int:
    """The lag, within a factor of 1.5, at which y differs noticeably from itself, noise apart."""

    def mean_square_change(lag: int) -> float:
        stride = len(y) // 20_000 + 1
        changes = y[lag::stride] - y[:-lag:stride]
        changes = changes[np.isfinite(changes)]
        return float(changes @ changes) / len(changes) if len(changes) else np.nan

    if len(y) < _OVERSAMPLED * _CHANGES_SEEN:
        return 1
    noise, lag = mean_square_change(1), 2
    variance = (mean_square_change(len(y) // 7) + mean_square_change(len(y) // 3)) / 4 - noise / 2
    if not variance > noise:
        return 1
    while lag < len(y) // 10 and mean_square_change(lag) - noise < _NOTICEABLE**2 * variance:
        lag += lag // 2
    return lag
