"""The frequency response, straight from the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from freerun.analysis.nonparametric.lines import (
    Lines,
    feedback_bias,
    moving_inputs,
    records_of,
    unused_rows,
)
from freerun.analysis.nonparametric.local import fewest_lines, interpolated, sweep
from freerun.analysis.nonparametric.period import find_period, whole_periods
from freerun.core import Complexes, Diagnostic, Floats, FreerunError, Integers, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays

_SILENT = 1e-3  # of the strongest line nearby
_ROUNDING = 1e-22  # of the mean line
_NEARBY = 32  # lines on each side


@dataclass(frozen=True)
class FrequencyResponse:
    data: Dataset
    frequencies: Floats  # in cycles per unit of time
    response: Complexes  # (frequencies, outputs, inputs); NaN for an input that never moves
    margin: Floats  # of the magnitude, and of the real and imaginary parts, at 95 %
    coherence: Floats  # (frequencies, outputs): the share of the power that the inputs explain
    disturbance: Floats  # the one-sided density of the rest
    delays: Integers  # (outputs, inputs), in samples
    diagnostics: tuple[Diagnostic, ...]


def estimate_frequency_response(
    data: Dataset | Sequence[Dataset], smoothing: float = 1.0, progress: Progress | None = None
) -> FrequencyResponse:
    """By local polynomials, which need no window and no start at rest.

    More `smoothing` gives a narrower band, and may round off a sharp peak.
    """
    from scipy.ndimage import maximum_filter1d, uniform_filter1d
    from scipy.special import stdtrit

    data, progress = Dataset.combine(data), progress or Progress()
    check_smoothing(smoothing)
    moving, records, step = moving_inputs(data), records_of(data), data.sample_time or 1.0
    notes, repeats = unused_rows(data, records), 1
    if (period := find_period(data)) and len(records[0]) >= period:
        records = [whole_periods(record, period) for record in records if len(record) >= period]
        repeats = len(records[0]) // period
    lines = Lines.of(records, len(data.inputs))
    # The lines between those of a periodic input tell nothing about the response.
    drive, nearby = lines.drive(), max(_NEARBY, 2 * repeats) * len(records)
    driven = drive > _SILENT * maximum_filter1d(drive, 2 * nearby + 1) + _ROUNDING
    delays = find_delays(data, progress=progress.part(0, 0.3)).samples
    local = sweep(lines[driven], delays, smoothing, progress.part(0.3, 1))
    disturbance, between = local.residual, replace(lines, u=lines.u[:0])[~driven]
    if period and len(between) >= fewest_lines(between):
        # Distortion crowds on a periodic input's own lines, so the others count for their share.
        rest = sweep(between, delays[:, :0], 1.0, progress.silent())
        share = uniform_filter1d(1.0 * driven, 2 * nearby + 1)
        share = np.interp(local.frequencies, lines.frequencies, share)[:, None]
        quiet = interpolated(local.frequencies, rest.frequencies, rest.residual)
        disturbance = share * disturbance + (1 - share) * quiet
    margin = stdtrit(2 * local.freedom, 0.975)[..., None] * np.sqrt(local.variance / 2)
    return FrequencyResponse(
        data=data,
        frequencies=local.frequencies / step,
        response=np.where(moving, local.response, np.nan),
        margin=np.where(moving, margin, np.nan),
        coherence=np.maximum(1 - local.residual / local.output, 0),
        disturbance=2 * step * disturbance,
        delays=delays,
        diagnostics=(*feedback_bias(data, delays), *notes),
    )


def check_smoothing(smoothing: float) -> None:
    if not 0.1 <= smoothing <= 10:
        raise FreerunError(f"smoothing = {smoothing} is not allowed: it runs from 0.1 to 10.")
