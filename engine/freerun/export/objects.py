"""Linear models as the objects of other Python libraries."""

from dataclasses import dataclass
from typing import Any

from freerun.core import Floats, FreerunError
from freerun.export.dense import dense
from freerun.export.saved import Exportable, saved_model


@dataclass(frozen=True)
class LinearSystem:
    """A library's object, with what it has no place for. It maps deviations from the offsets."""

    system: Any
    initial_state: Floats
    input_offset: Floats
    output_offset: Floats


def to_scipy(source: Exportable, result: int | None = None) -> LinearSystem:
    """With a discrete `scipy.signal.StateSpace`, whose states include the delays."""
    from scipy.signal import StateSpace

    saved = saved_model(source, result)[0]
    form = dense(saved.blocks)
    system = StateSpace(form.a, form.b, form.c, form.d, dt=saved.model.sample_time)
    return LinearSystem(system, form.initial_state, form.input_offset, form.output_offset)


def to_control(source: Exportable, result: int | None = None) -> LinearSystem:
    """With a discrete `control.StateSpace`, whose states include the delays."""
    try:
        import control
    except ImportError:
        raise FreerunError("This needs python-control: pip install control") from None
    found = to_scipy(source, result)
    own = found.system
    return LinearSystem(**vars(found) | {"system": control.ss(own.A, own.B, own.C, own.D, own.dt)})
