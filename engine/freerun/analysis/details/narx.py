"""A NARX equation term by term, and the models that it was chosen from."""

from collections.abc import Iterator

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Mark, Plot, Points
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Cell, Presenter, TextTable
from freerun.methods.base import Fit
from freerun.methods.narx.details import Contenders, TermShares
from freerun.models.narx import NARXModel, term_text

_WORST_SHOWN = 3.0  # times the output's deviation


def _terms(shares: TermShares, fit: Fit) -> TextTable:
    model = fit.model
    assert isinstance(model, NARXModel)
    members, outputs, terms = np.unravel_index(fit.places, model.coefficients.shape)
    rows: list[list[Cell]] = [
        [
            int(members[k]) + 1,
            model.outputs[outputs[k]].name,
            term_text(model.terms[terms[k]], model.inputs + model.outputs) or "1",
            float(fit.values[k]),
            100 * float(shares.explained[k]),
            float(np.sqrt(shares.growth[k])),
        ]
        for k in np.lexsort((-shares.explained, outputs, members))
    ]
    headings = ["Model", "Output", "Term", "Coefficient", "Explains (%)", "Error without (×)"]
    used = [0] * (model.members > 1) + [1] * (len(model.outputs) > 1) + [2, 3, 4, 5]
    return TextTable(
        "Terms",
        [headings[k] for k in used],
        [[row[k] for k in used] for row in rows],
        "One step ahead, on estimation data: the share of the output that a term adds to those "
        "above it, and how the RMS error grows if it is left out.",
    )


def _marks(found: Contenders, colour: int) -> Iterator[Mark]:
    shown, refined = found.errors < _WORST_SHOWN, np.array(found.refined)
    linear, heights = np.array(found.degrees) == 1, 20 * np.log10(found.errors)
    for which, symbol, role, label in (
        (linear & ~refined, "dot", "validation", "linear"),
        (~linear & ~refined, "dot", "measured", "nonlinear"),
        (refined, "ring", "measured", "refined"),
    ):
        if (which := which & shown).any():
            yield Points(found.sizes[which], heights[which], symbol, colour=role, label=label)  # type: ignore[arg-type]
    at = np.array([found.chosen_size]), 20 * np.log10([found.chosen_error])
    yield Points(*at, "cross", colour=colour, label="chosen")


def _contenders(found: Contenders, subject: Subject, _channels: Channels) -> Chart:
    kind = "Free-run" if found.by_free_run else "One-step"
    x = Axis("Terms" if any(found.degrees) else "Regressors")
    y = Axis(f"{kind} error (dB of the output)")
    caption = "On blocks of the estimation data that were left out of each model's coefficients."
    if lost := np.count_nonzero(~(found.errors < _WORST_SHOWN)):
        caption += f" {lost} of {len(found.errors)} diverged."
    return Chart.grid([[Plot(x, y, tuple(_marks(found, subject.colour)))]], caption)


TERMS = Presenter(TermShares, tables=[_terms])
CONTENDERS = Presenter(Contenders, charts={"Models compared": _contenders})
