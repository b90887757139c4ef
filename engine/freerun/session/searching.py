"""An order search as a session keeps it."""

from freerun.core import Progress, Value
from freerun.search.options import OrderOptions
from freerun.search.orders import Orders, run_search
from freerun.session.setup import Recordings, Setup, prepare


class Search(Value):
    kind = "search"

    data: int  # the session's key for the data set
    setup: Setup  # as it was at the time
    orders: Orders


def same_signals(one: Setup, other: Setup) -> bool:
    """The name and the start of the validation run make no difference to the data."""
    return one.replace(name=other.name, start=other.start, warm_up=other.warm_up) == other


def search(
    data: int, setup: Setup, recordings: Recordings, options: OrderOptions, progress: Progress
) -> Search:
    estimation = prepare(setup, recordings, progress.part(0, 0.1)).estimation
    orders = run_search(options, estimation, progress.part(0.1, 1))
    return Search(data=data, setup=setup, orders=orders)
