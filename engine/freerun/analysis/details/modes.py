"""The table of any linear model's poles."""

from freerun.analysis.charts.subjects import frequency_unit, pair_title
from freerun.analysis.details.presenter import Cell, Presenter, TextTable
from freerun.analysis.modes import Mode, modes
from freerun.methods.base import Fit
from freerun.models.base import Linear, Model

_MOST = 40
_CANCELS = (
    "A pole that a zero nearly cancels hardly shows in the response to the inputs. Unless it "
    "models the noise or a known resonance, try a lower order."
)


def _table(model: Model, _fit: Fit) -> TextTable | None:
    if not (found := modes(model)):
        return None
    columns: dict[str, list[Cell]] = {
        "Pole": [_pole_text(mode.pole) for mode in found],
        f"Time constant ({model.time_unit})": [mode.time_constant for mode in found],
        f"Frequency ({frequency_unit(model)})": [mode.frequency for mode in found],
        "Damping": [mode.damping if mode.pole.imag else None for mode in found],
        "Path": [_path(model, mode) for mode in found],
        "Note": [
            "unstable" if abs(m.pole) > 1 else "nearly cancels" * m.nearly_cancels for m in found
        ],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    notes = [_CANCELS] * any(mode.nearly_cancels for mode in found)
    notes += [f"And {len(found) - _MOST} faster ones."] * (len(found) > _MOST)
    rows = list(zip(*columns.values(), strict=True))[:_MOST]
    return TextTable("Poles", list(columns), rows, " ".join(notes))


def _pole_text(pole: complex) -> str:
    return f"{pole.real:.5g}".replace("-", "−") + f" ± {pole.imag:.4g}j" * bool(pole.imag)


def _path(model: Model, mode: Mode) -> str:
    """Nothing for a pole that all paths share."""
    outputs = {i for i, _ in mode.paths}
    if len(mode.paths) == len(model.outputs) * len(model.inputs) or len(outputs) != 1:
        return ""
    i, j = mode.paths[0]
    one = len(mode.paths) == 1
    return pair_title(model.outputs[i], model.inputs[j]) if one else model.outputs[i].name


MODES = Presenter(Linear, tables=[_table])
