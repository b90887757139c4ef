"""What `freerun explore` prints. JSON has every point, and a table a selection."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from freerun.analysis.charts.subjects import frequency_unit
from freerun.analysis.nonparametric.distortion import Level, estimate_distortion
from freerun.analysis.nonparametric.frequency import estimate_frequency_response
from freerun.analysis.nonparametric.impulse import estimate_impulse_response
from freerun.analysis.nonparametric.spectra import estimate_spectra
from freerun.cli import output
from freerun.cli.output import Summary
from freerun.core import FreerunError, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays

_ROWS = 25


@dataclass(frozen=True)
class Report:
    summary: Callable[..., Summary]
    show: Callable[[Summary], None]
    setting: str = ""  # the one option that it takes


def channels(data: Dataset) -> Summary:
    return {
        "inputs": [channel.name for channel in data.inputs],
        "outputs": [channel.name for channel in data.outputs],
        "sample_time": data.sample_time,
        "time_unit": data.time_unit,
        "frequency_unit": frequency_unit(data),
    }


def _delays(data: Dataset, progress: Progress, **settings: Any) -> Summary:
    if not data.inputs:
        raise FreerunError("A delay needs an input. Name one with --input.")
    found = find_delays(data, progress=progress, **settings)
    return _lists(found, "samples", "seen") | {"nk": found.per_input}


def _show_delays(summary: Summary) -> None:
    rows = []
    for i, j, title in _pairs(summary):
        samples, seen = summary["samples"][i][j], summary["seen"][i][j]
        time = samples * summary["sample_time"]
        rows.append([title, samples, time] if seen else [title, "no effect seen", None])
    timed = 2 + (summary["time_unit"] == "s")
    output.table(["pair", "delay (samples)", "delay (s)"][:timed], (row[:timed] for row in rows))
    output.say(f"To use them: --set nk={','.join(map(str, summary['nk']))}")


def _frequency(data: Dataset, progress: Progress, **settings: Any) -> Summary:
    found = estimate_frequency_response(data, progress=progress, **settings)
    return _lists(found, "frequencies", "margin", "coherence", "disturbance") | {
        "magnitude": np.abs(found.response).tolist(),
        "phase": np.angle(found.response, deg=True).tolist(),
        "diagnostics": [diagnostic.fields() for diagnostic in found.diagnostics],
    }


def _show_frequency(summary: Summary) -> None:
    for i, j, title in _pairs(summary):
        output.say(title, "bold")
        names = ("magnitude", "margin", "phase")
        _selection(
            [summary["frequency_unit"], "magnitude", "± (95 %)", "phase (°)", "coherence"],
            summary["frequencies"],
            *(np.array(summary[name])[:, i, j] for name in names),
            np.array(summary["coherence"])[:, i],
        )
    output.say_diagnostics(summary["diagnostics"])


_CURVES = ("impulse", "impulse_margin", "step", "step_margin")


def _impulse(data: Dataset, progress: Progress) -> Summary:
    found = estimate_impulse_response(data, progress)
    return _lists(found, "time", *_CURVES) | {
        "diagnostics": [diagnostic.fields() for diagnostic in found.diagnostics]
    }


def _show_impulse(summary: Summary) -> None:
    headings = [f"time ({summary['time_unit']})", "impulse", "± (95 %)", "step", "± (95 %)"]
    for i, j, title in _pairs(summary):
        output.say(title, "bold")
        curves = (np.array(summary[name])[:, i, j] for name in _CURVES)
        _selection(headings, summary["time"], *curves, power=2)
    output.say_diagnostics(summary["diagnostics"])


def _spectra(data: Dataset, progress: Progress, **settings: Any) -> Summary:
    found = estimate_spectra(data, progress=progress, **settings)
    rest = found.response and Level(found.response.frequencies, found.response.disturbance)
    return {
        "frequencies": found.frequencies.tolist(),
        "input_spectra": found.inputs.tolist(),
        "output_spectra": found.outputs.tolist(),
        "disturbance": rest.at(found.frequencies).tolist() if rest else None,
        "diagnostics": [diagnostic.fields() for diagnostic in found.diagnostics],
    }


def _show_spectra(summary: Summary) -> None:
    names = [*summary["inputs"], *summary["outputs"]]
    parts = [summary["input_spectra"], summary["output_spectra"]]
    if summary["disturbance"]:
        names += [f"disturbance of {name}" for name in summary["outputs"]]
        parts.append(summary["disturbance"])
    output.say("One-sided power spectral densities", "bold")
    _selection([summary["frequency_unit"], *names], summary["frequencies"], *np.hstack(parts).T)
    output.say_diagnostics(summary["diagnostics"])


def _distortion(data: Dataset, progress: Progress, **settings: Any) -> Summary:
    found = estimate_distortion(data, progress=progress, **settings)
    levels = {"output": found.output, "noise": found.noise, **found.unexplained}
    return _lists(found, "noise_percent", "distortion_percent") | {
        "period": found.period,
        "periods": found.periods,
        "verdicts": [found.verdict(i) for i in range(len(data.outputs))],
        "levels": {k: _lists(each, "frequencies", "power") for k, each in levels.items() if each},
    }


def _show_distortion(summary: Summary) -> None:
    output.say(f"From {summary['periods']} period(s) of {summary['period']} samples.")
    for name, verdict in zip(summary["outputs"], summary["verdicts"], strict=True):
        output.say(f"{name}: {verdict}.")


def _lists(owner: object, *names: str) -> Summary:
    return {name: getattr(owner, name).tolist() for name in names}


def _pairs(summary: Summary) -> Iterator[tuple[int, int, str]]:
    for (i, effect), (j, cause) in product(*(enumerate(summary[s]) for s in ("outputs", "inputs"))):
        yield i, j, f"{cause} → {effect}"


def _selection(headings: Sequence[str], *columns: Any, power: int = 1) -> None:
    """A higher `power` takes more of the rows from the start."""
    rows = np.column_stack(columns)
    chosen = np.unique(np.rint(np.linspace(0, 1, _ROWS) ** power * (len(rows) - 1)).astype(int))
    output.table(headings, rows[chosen].tolist())


REPORTS = {
    "delays": Report(_delays, _show_delays, "longest"),
    "frequency": Report(_frequency, _show_frequency, "smoothing"),
    "impulse": Report(_impulse, _show_impulse),
    "spectra": Report(_spectra, _show_spectra, "smoothing"),
    "distortion": Report(_distortion, _show_distortion, "period"),
}
