"""Power spectral densities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freerun.analysis.nonparametric.frequency import (
    FrequencyResponse,
    check_smoothing,
    estimate_frequency_response,
)
from freerun.analysis.nonparametric.lines import Lines, records_of, unused_rows
from freerun.core import Diagnostic, Floats, FreerunError, Progress
from freerun.data.dataset import Dataset

_WIDTH = 0.03  # of a band, as a share of its frequency
_FEWEST = 6  # lines in a band, in the longest record


@dataclass(frozen=True)
class Spectra:
    """One-sided, in squared units per unit of frequency, as (frequencies, channels)."""

    data: Dataset
    frequencies: Floats
    inputs: Floats
    outputs: Floats
    response: FrequencyResponse | None  # for its `disturbance`, where the inputs allow one
    diagnostics: tuple[Diagnostic, ...]


def estimate_spectra(
    data: Dataset | Sequence[Dataset], smoothing: float = 1.0, progress: Progress | None = None
) -> Spectra:
    """Tapered periodograms, averaged over bands that widen with frequency."""
    from scipy.signal.windows import tukey

    data = Dataset.combine(data)
    check_smoothing(smoothing)
    records, step = records_of(data), data.sample_time or 1.0
    tapers = (tukey(len(record), 0.25, sym=False)[:, None] for record in records)
    tapered = [
        (record - record.mean(axis=0)) * taper / np.sqrt(np.mean(taper**2))
        for record, taper in zip(records, tapers, strict=True)
    ]
    lines = Lines.of(tapered, len(data.inputs))
    edges, narrowest = [0.0], _FEWEST * smoothing / len(records[0])
    while edges[-1] < 0.5:
        # The lowest bands are narrower still, or a short record would show nothing slow.
        edges.append(edges[-1] + max(_WIDTH * smoothing * edges[-1], min(narrowest, edges[-1])))
        edges[-1] = edges[-1] or 2.5 / len(records[0])
    bounds = np.unique(lines.frequencies.searchsorted(edges))
    rows = np.vstack([lines.frequencies, np.abs(lines.u) ** 2, np.abs(lines.y) ** 2])
    means = (np.add.reduceat(rows, bounds[:-1], axis=1) / np.diff(bounds)).T
    inputs, outputs = np.split(2 * step * means[:, 1:], [len(data.inputs)], axis=1)
    response, notes = None, tuple(unused_rows(data, records))
    if data.inputs:
        try:
            response = estimate_frequency_response(data, smoothing, progress)
            notes = response.diagnostics
        except FreerunError as error:
            message = f"The disturbance cannot be told apart. {error}"
            notes += (Diagnostic(name="no-disturbance", message=message, severity="note"),)
    return Spectra(data, means[:, 0] / step, inputs, outputs, response, notes)
