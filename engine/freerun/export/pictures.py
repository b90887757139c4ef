"""Charts as PNG or SVG, drawn by matplotlib with no display."""

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from freerun.analysis.charts.colours import MODELS, ROLES
from freerun.analysis.charts.curve import Curve
from freerun.analysis.charts.description import (
    Band,
    Bars,
    Chart,
    Interval,
    Line,
    Mark,
    Points,
    Region,
    Rule,
)
from freerun.analysis.charts.figure import Figure, shares_x_with_next
from freerun.core import Floats, FreerunError
from freerun.export.templates import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Page

Ranges = Sequence[tuple[Interval, Interval]]
"""The x and y to show in each plot. On a log axis, x is the logarithm."""
MAX_PLOTS = 144
_WIDTH, _DPI, _MOST_DOTS = 9.0, 200, 3000
_MOST_SHAPES = 400  # more points than this become an image inside an SVG, which is smaller
_MUTED, _FAINT = "#5d6878", "#e6e9ee"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a name is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "freerun",
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.edgecolor": "#d0d5dd",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "grid.color": _FAINT,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "xtick.major.size": 0,
    "xtick.minor.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}


def picture(
    chart: Chart, kind: Literal["png", "svg"], ranges: Ranges | None = None, *, caption: bool = True
) -> bytes:
    from matplotlib import style

    if (count := len(list(chart.plots))) > MAX_PLOTS:
        raise FreerunError(
            f"This chart has {count} plots; a picture holds up to {MAX_PLOTS}. Choose one output."
        )
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        metadata = {"Date": None} if kind == "svg" else None
        page = _page(chart, ranges or _whole(chart), caption)
        page.savefig(stream := io.BytesIO(), format=kind, dpi=_DPI, metadata=metadata)
    return stream.getvalue()


def still_caption(chart: Chart) -> str:
    """Without the sentences on what to do with the pointer."""
    return re.sub(
        r"(?:^|(?<=\.)) ?(?:Click|Drag|Scroll|Choose) [^.]*\.", "", printable(chart.caption)
    )


def _whole(chart: Chart) -> Ranges:
    figures = list(map(Figure.of, chart.plots))
    own, ranges = [(figure.plot.x, figure.x_range()) for figure in figures], []
    for figure, (axis, x) in zip(figures, own, strict=True):
        linked = [x, *(span for other, span in own if axis.link and other.link == axis.link)]
        x = min(low for low, _ in linked), max(high for _, high in linked)
        ranges.append((x, figure.y_range(x)))
    return ranges


def _page(chart: Chart, ranges: Ranges, caption: bool) -> "Page":
    from matplotlib.figure import Figure as Page

    rows, columns = len(chart.rows), max(map(len, chart.rows))
    square = any(plot.equal_scales for plot in chart.plots)
    width = max(_WIDTH, 2.1 * columns)
    height = min(3.6, width / columns) if square else max(2.7 / rows**0.5, 1.6)
    page = Page((width, rows * height + 0.6), layout="constrained")
    grid, views, artists = page.add_gridspec(rows, columns), iter(ranges), {}
    for row, plots in enumerate(chart.rows):
        for column, plot in enumerate(plots):
            axes, figure, (x, y) = page.add_subplot(grid[row, column]), Figure.of(plot), next(views)
            _frame(axes, figure, x, y, not shares_x_with_next(chart, row), height)
            for mark, curves in figure.shapes:
                artists[mark.label, mark.colour] = _draw(axes, mark, curves, x, y, plot.x.log)
    if marks := chart.legend:
        labels = [printable(mark.label) for mark in marks]
        across = _legend_columns(labels, 15 * width)
        # matplotlib fills column by column, and this is to read row by row.
        order = sorted(range(len(marks)), key=lambda place: place % across)
        handles = [artists[marks[k].label, marks[k].colour] for k in order]
        page.legend(handles, [labels[k] for k in order], loc="outside upper center", ncols=across)
    if caption and chart.caption:
        text = textwrap.fill(still_caption(chart), int(15 * width))
        page.supxlabel(text, x=0.01, ha="left", size=8, color=_MUTED)
    page.align_ylabels()
    return page


def _legend_columns(labels: list[str], room: float) -> int:
    """As many as fit in this many characters."""
    counts = range(len(labels), 1, -1)
    widths = {n: sum(max(map(len, labels[k::n])) + 8 for k in range(n)) for n in counts}
    return next((n for n in counts if widths[n] <= room), 1)


def _frame(
    axes: "Axes", figure: Figure, x: Interval, y: Interval, labels_x: bool, height: float
) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    plot = figure.plot
    if plot.x.log:
        axes.set_xscale("log")
        plain = FuncFormatter(lambda value, _: f"{value:g}")  # matplotlib's own are mathematics
        axes.xaxis.set_major_formatter(plain)
        axes.xaxis.set_minor_formatter(plain if x[1] - x[0] < 1 else NullFormatter())
    else:
        axes.locator_params(nbins="auto", steps=[1, 2, 5, 10])
    for axis, named in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        if named.ticks:
            axis.set_ticks([at for at, _ in named.ticks], [printable(n) for _, n in named.ticks])
    if sum(len(name) for _, name in plot.x.ticks) > axes.bbox.width / 9:
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    axes.set_xlim(*(10 ** np.array(x) if plot.x.log else x))
    axes.set_ylim(*y)
    axes.set_title(printable(plot.title))
    axes.set_ylabel(textwrap.fill(printable(plot.y.label), int(14 * height), max_lines=3))
    axes.set_xlabel(printable(plot.x.label) * labels_x)
    axes.tick_params("x", which="both", labelbottom=labels_x)
    if plot.equal_scales:
        axes.set_aspect("equal")


def _draw(
    axes: "Axes", mark: Mark, curves: tuple[Curve, ...], x: Interval, y: Interval, log: bool
) -> Any:
    """Returns what stands for the mark in a legend."""
    is_model = isinstance(mark.colour, int)
    colour = MODELS[int(mark.colour) % len(MODELS)] if is_model else ROLES[str(mark.colour)]

    pixels = int(axes.bbox.width * 1.5)

    def across(values: Floats) -> Floats:
        return 10**values if log else values

    def near(values: Floats) -> Floats:
        """A run that diverges must not overflow the renderer."""
        reach = 100 * (y[1] - y[0])
        return np.where(np.isfinite(values), values.clip(y[0] - reach, y[1] + reach), np.nan)

    match mark:
        case Line():
            xs, ys = curves[0].within(*x, pixels)
            known = np.pad(np.isfinite(ys), 1)
            alone = known[1:-1] & ~known[2:] & ~known[:-2]  # no segment shows these
            if alone.any():
                axes.plot(across(xs[alone]), near(ys[alone]), ".", color=colour, ms=2)
            return axes.plot(
                across(xs),
                near(ys),
                "--" if mark.dashed else "-",
                color=colour,
                linewidth=1.2 if is_model and not mark.dashed and len(xs) < pixels else 0.7,
                drawstyle="steps-post" if mark.held else "default",
            )[0]
        case Band():
            xs, low, _ = curves[0].envelope(*x, pixels)
            high = curves[1].envelope(*x, pixels)[2]
            return axes.fill_between(across(xs), near(low), near(high), fc=(colour, 0.22), lw=0)
        case Bars():
            return axes.fill(across(curves[0].x), curves[0].y, fc=(colour, 0.2), ec=colour)[0]
        case Points():
            step = len(mark.x) // _MOST_DOTS + 1
            looks: dict[str, dict[str, Any]] = {
                "dot": {"marker": "o", "ms": 3, "mew": 0, "alpha": 0.6},
                "cross": {"marker": "x", "ms": 6, "mew": 1.4},
                "ring": {"marker": "o", "ms": 6, "mew": 1.4, "mfc": "none"},
            }
            points = mark.x[::step], near(mark.y[::step])
            look: dict[str, Any] = looks[mark.symbol] | {"rasterized": len(mark.x) > _MOST_SHAPES}
            return axes.plot(*points, ls="", color=colour, **look)[0]
        case Region():
            shade = colour, 0.22 if mark.colour == "guide" else 0.09
            return axes.axvspan(mark.start, mark.stop, fc=shade, lw=0)
        case Rule():
            rule = axes.axvline if mark.axis == "x" else axes.axhline
            return rule(mark.value, ls="--", color=colour, lw=0.9)
