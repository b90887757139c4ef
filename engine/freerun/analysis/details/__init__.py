"""The charts and tables that go with each type of model and of detail, never with a method."""

from collections.abc import Callable, Iterator
from functools import partial

from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details.block_splits import SPLITS
from freerun.analysis.details.blocks import BLOCKS, CURVE, DIAGRAM, STAGES, VERDICT
from freerun.analysis.details.contenders import AUTO_SEARCH
from freerun.analysis.details.continuous import CONVERSION, INTERACTION, PAIRS
from freerun.analysis.details.evidence import FORGETTING, SUBSETS
from freerun.analysis.details.groups import GROUP_CHOICE, GROUPS, NOISE_LEVEL, SNR_GROUPS
from freerun.analysis.details.kernel import CANDIDATES, KERNEL, REPAIRS
from freerun.analysis.details.modes import MODES
from freerun.analysis.details.narx import CONTENDERS, TERMS
from freerun.analysis.details.nonlinear import NONLINEAR
from freerun.analysis.details.posterior import POSTERIOR, TRAJECTORY
from freerun.analysis.details.presenter import Presenter, TextTable
from freerun.analysis.details.state_space import MATRICES, SINGULAR_VALUES
from freerun.core import Value
from freerun.methods.base import Fit

PRESENTERS: tuple[Presenter, ...] = (
    GROUPS,
    GROUP_CHOICE,
    SNR_GROUPS,
    NOISE_LEVEL,
    TRAJECTORY,
    POSTERIOR,
    SUBSETS,
    FORGETTING,
    PAIRS,
    INTERACTION,
    MODES,
    SINGULAR_VALUES,
    MATRICES,
    CONVERSION,
    KERNEL,
    CANDIDATES,
    REPAIRS,
    DIAGRAM,
    CURVE,
    BLOCKS,
    SPLITS,
    STAGES,
    VERDICT,
    NONLINEAR,
    TERMS,
    CONTENDERS,
    AUTO_SEARCH,
)


def charts_of(fit: Fit) -> dict[str, Callable[[Subject, Channels], Chart]]:
    """By title. Nothing is computed until one is called."""
    return {
        title: partial(make, item)
        for item, presenter in _presented(fit)
        for title, make in presenter.charts.items()
    }


def tables_of(fit: Fit) -> list[TextTable]:
    tables = (make(item, fit) for item, each in _presented(fit) for make in each.tables)
    return [table for table in tables if table]


def _presented(fit: Fit) -> Iterator[tuple[Value, Presenter]]:
    for presenter in PRESENTERS:
        for item in (*fit.details, fit.model):
            if isinstance(item, presenter.of):
                yield item, presenter
