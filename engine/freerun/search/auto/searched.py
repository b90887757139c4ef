from freerun.core import Progress
from freerun.data.dataset import Dataset
from freerun.methods.base import Fit, Method
from freerun.methods.polynomial import ARX
from freerun.search.options import Measure
from freerun.search.orders import search_orders


class SearchedARX(Method):
    """ARX with orders from the data that it is given, so that held-out rows cannot flatter it."""

    measure: Measure
    simplest: bool  # within the noise of the best; else the best

    @property
    def label(self) -> str:
        return "ARX order search"

    @property
    def equation(self) -> str:
        return ARX().equation

    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        orders = search_orders(data, progress.part(0, 0.9), measure=self.measure)
        return (orders.recommended if self.simplest else orders.best).fit(
            data, progress.part(0.9, 1)
        )
