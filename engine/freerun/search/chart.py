"""Error against size, where a click fits a structure."""

import numpy as np

from freerun.analysis.charts.description import Axis, Chart, Line, Offer, Plot, Points
from freerun.search.orders import Orders

_RUNNERS_UP = 4  # of each size
_HOPELESS = 120.0  # per cent; the mean alone scores about 100
_NEAR, _WIDE = 1.25, 2.0  # times the recommended error


def orders_chart(orders: Orders) -> Chart:
    """Where the errors range widely, a second plot enlarges those near the best."""
    errors, frontier = orders.errors, orders.frontier
    ranked = np.lexsort((errors, orders.sizes))
    place = np.arange(len(ranked)) - orders.sizes[ranked].searchsorted(orders.sizes[ranked])
    others = ranked[(place > 0) & (place <= _RUNNERS_UP)].tolist()
    chosen = errors[orders.recommended_index]
    widest = max(min(errors[frontier[0]], _HOPELESS), _NEAR * chosen)
    ceilings = {"All sizes": widest, "Near the best": _NEAR * chosen}
    if widest < _WIDE * chosen:
        ceilings = {"": widest}
    plots = (_plot(orders, frontier, others, top, title) for title, top in ceilings.items())
    return Chart.grid([plots], f"{orders.summary} Click a point to fit it.")


def _plot(
    orders: Orders, frontier: list[int], others: list[int], ceiling: float, title: str
) -> Plot:
    x, y = orders.sizes, orders.errors
    frontier, others = ([i for i in each if y[i] <= ceiling] for each in (frontier, others))
    lowest = np.minimum.accumulate(y[frontier])
    gains = [i for i, error in zip(frontier, lowest, strict=True) if y[i] == error]
    best, chosen = [orders.best_index], [orders.recommended_index]
    measure = "Free-run" if orders.measure == "free-run" else "1-step"
    return Plot(
        Axis("Coefficients"),
        Axis(f"{measure} error (% of the output's spread)"),
        (
            Points(x[others], y[others], colour="guide", label="runners-up"),
            Line(x[gains], y[gains], colour="measured", label="better than all smaller"),
            Points(x[frontier], y[frontier], colour="measured", label="best of its size"),
            Points(x[best], y[best], "cross", colour="estimation", label="lowest error"),
            Points(x[chosen], y[chosen], "ring", colour="validation", label="recommended"),
        ),
        title,
        offers=tuple(Offer(float(x[i]), float(y[i]), orders.method(i)) for i in frontier + others),
    )
