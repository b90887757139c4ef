"""The candidates that a search tried, as a table and as a chart to pick from."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Offer, Plot, Points
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.core import Value
from freerun.methods.base import Fit, Method

CHOSEN = "chosen"
_HOPELESS = 150.0  # per cent; the mean alone scores about 100


class Tried(Value):
    kind = "tried"

    label: str
    method: Method  # with the choices that it made on the first fold
    parameters: int
    error: float  # on held-out rows, in per cent of the outputs' spread
    note: str


class Contenders(Value):
    kind = "contenders"

    measure: str
    tried: tuple[Tried, ...]  # the best first
    failures: tuple[str, ...]


def _table(found: Contenders, _fit: Fit) -> TextTable:
    return TextTable(
        f"Candidates, by {found.measure} on held-out estimation data",
        ["Model", "Error (%)", "Parameters", "Note"],
        [[each.label, each.error, each.parameters, each.note] for each in found.tried],
        " ".join(found.failures),
    )


def _chart(found: Contenders, subject: Subject, _channels: Channels) -> Chart:
    shown = [each for each in found.tried if each.error < _HOPELESS or each.note == CHOSEN]
    x, y = np.array([[max(each.parameters, 1), each.error] for each in shown], float).T
    chosen = np.array([each.note == CHOSEN for each in shown])
    marks = (
        Points(x[~chosen], y[~chosen], "ring", colour="measured", label="other candidates"),
        Points(x[chosen], y[chosen], "cross", colour=subject.colour, label=subject.label),
    )
    offers = tuple(Offer(float(a), float(b), e.method) for a, b, e in zip(x, y, shown, strict=True))
    plot = Plot(
        Axis("Parameters", log=True), Axis("Error (% of the output's spread)"), marks, offers=offers
    )
    caption = f"By {found.measure} on held-out estimation data. Click a point to fit it."
    return Chart.grid([[plot]], caption)


AUTO_SEARCH = Presenter(Contenders, charts={"Candidates": _chart}, tables=[_table])
