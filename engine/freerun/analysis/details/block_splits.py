"""The ranked ways to share the poles and zeros between the blocks. Any can be picked."""

from dataclasses import replace

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Colour, Line, Offer, Plot, Points
from freerun.analysis.charts.poles import complex_plane
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.core import Floats
from freerun.methods.base import Fit
from freerun.methods.block_oriented.details import BlockSplit, RankedSplits
from freerun.numerics.filters import roots

_MAPS = 5
_REACH = (-1.3, 1.3)


def _splits(ranked: RankedSplits, subject: Subject, _channels: Channels) -> Chart:
    ranks = np.arange(1.0, len(ranked.splits) + 1)
    errors = np.array([split.error for split in ranked.splits])
    methods = [ranked.method.replace(split=int(rank)) for rank in ranks]
    marks = (Line(ranks, errors, colour="guide"), Points(ranks, errors, "ring", colour="measured"))
    ranking = Plot(
        Axis("Rank", ticks=tuple((rank, f"{rank:.0f}") for rank in ranks)),
        Axis("Error, relative"),
        marks,
        f"The best {len(ranks)} of {ranked.tried}",
        offers=tuple(map(Offer, ranks, errors, methods)),
    )
    plots = []
    for rank, (split, method) in enumerate(zip(ranked.splits[:_MAPS], methods, strict=False), 1):
        points = _points(split, subject.colour)
        offers = [Offer(x, y, method) for p in points for x, y in zip(p.x, p.y, strict=True)]
        plane = complex_plane(points, f"Split {rank}: error × {split.error:.3f}")
        x, y = (replace(axis, limits=_REACH) for axis in (plane.x, plane.y))
        plots.append(replace(plane, x=x, y=y, offers=tuple(offers)))
    caption = (
        "Weighted least-squares errors on estimation data, with only the nonlinearity fitted. "
        "Click a pole, a zero or a rank to refine that split."
    )
    return Chart.wrapped([*plots, ranking], 3, caption)


def _points(split: BlockSplit, colour: Colour) -> list[Points]:
    marks = []
    sides: list[tuple[str, Floats, Floats, Colour]] = [
        ("before f", split.b_in, split.f_in, colour),
        ("after f", split.b_out, split.f_out, "measured"),
    ]
    for name, b, f, shade in sides:
        poles, zeros = roots(f), roots(b)
        marks.append(Points(poles.real, poles.imag, "cross", colour=shade, label=f"poles {name}"))
        marks.append(Points(zeros.real, zeros.imag, "ring", colour=shade, label=f"zeros {name}"))
    return [mark for mark in marks if len(mark.x)]


def _table(ranked: RankedSplits, _fit: Fit) -> TextTable:
    return TextTable(
        "Splits",
        ["split", "error", "poles before f", "zeros before f"],
        [
            [rank, split.error, _listed(split.f_in), _listed(split.b_in)]
            for rank, split in enumerate(ranked.splits[:_MAPS], 1)
        ],
        "The other poles and zeros come after f. The option split refines the one that it names.",
    )


def _listed(polynomial: Floats) -> str:
    upper = sorted((root for root in roots(polynomial) if root.imag >= 0), key=abs, reverse=True)
    texts = (f"{root.real:.3g}" + f" ± {root.imag:.3g}i" * bool(root.imag) for root in upper)
    return ", ".join(texts) or "none"


SPLITS = Presenter(RankedSplits, charts={"Splits": _splits}, tables=[_table])
