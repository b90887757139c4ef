from typing import Any

from PySide6.QtWidgets import QSizePolicy, QTabWidget

from freerun_workbench.views.base import ChartView
from freerun_workbench.views.details import DetailsView
from freerun_workbench.views.diagrams import PolesView, ResidualsView, ResponseView
from freerun_workbench.views.errors import ErrorsView
from freerun_workbench.views.explore import ExploreView
from freerun_workbench.views.free_run import FreeRunView
from freerun_workbench.views.prepare import PrepareView
from freerun_workbench.views.signals import SignalsView
from freerun_workbench.views.studies import StudiesView
from freerun_workbench.work.bench import Bench

_Policy = QSizePolicy.Policy
VIEWS = (
    SignalsView,
    PrepareView,
    ExploreView,
    FreeRunView,
    ResidualsView,
    ErrorsView,
    ResponseView,
    PolesView,
    DetailsView,
    StudiesView,
)


class ViewTabs(QTabWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._document = bench.document
        self.views: dict[str, ChartView] = {view.title: view(bench) for view in VIEWS}
        for title, view in self.views.items():
            self.addTab(view, title)
        self.currentChanged.connect(self._size_by_current)
        self._size_by_current()
        bench.files.data_added.connect(self._show_signals)
        bench.fitter.fitted.connect(self._show_first_model)

    @property
    def current(self) -> ChartView:
        return list(self.views.values())[self.currentIndex()]

    def show_view(self, title: str) -> ChartView:
        self.setCurrentWidget(self.views[title])
        return self.current

    def show_model_tables(self) -> None:
        if isinstance(view := self.show_view(DetailsView.title), DetailsView):
            view.show_tables()

    def state(self) -> dict[str, Any]:
        return {"tab": self.current.title} | {name: v.state() for name, v in self.views.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for title, view in self.views.items():
            view.restore(state.get(title, {}))
        self.show_view(state.get("tab", SignalsView.title))

    def _size_by_current(self) -> None:
        """A view that is not on show must not squeeze the panels."""
        for view in self.views.values():
            policy = _Policy.Preferred if view is self.current else _Policy.Ignored
            view.setSizePolicy(policy, policy)

    def _show_signals(self) -> None:
        self.show_view(SignalsView.title)

    def _show_first_model(self) -> None:
        if len(self._document.results) == 1 and isinstance(self.current, SignalsView | PrepareView):
            self.show_view(FreeRunView.title)
