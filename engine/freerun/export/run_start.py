"""Where a free run begins, in the terms in which a model's `simulate` takes it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from freerun.analysis.validation import Validation
from freerun.core import Floats, FreerunError
from freerun.models.base import Model


@dataclass(frozen=True)
class RunStart:
    u: Floats
    initial_outputs: Floats | None = None
    rest_at: tuple[float, ...] | None = None
    hidden: int = 0  # rows that only carry the state in

    @classmethod
    def at_rest(cls, model: Model) -> Self:
        return cls(np.array(model.input_offset[None]))


def first_stretch(validation: Validation) -> tuple[RunStart, slice]:
    """The start of the first unbroken stretch of a free run, and its rows among those plotted."""
    trial, hidden_so_far = validation.trial, 0
    if (piece := next(trial.pieces(validation.model), None)) is None:
        raise FreerunError("The model does not run on these data, since their inputs are missing.")
    for span, lead in zip(trial.data.rows, trial.leads, strict=True):
        hidden_so_far += lead.hidden
        if piece.rows.start < span.stop:
            break
    first = max(piece.rows.start, span.start + lead.hidden)
    known = trial.data.y[piece.rows][: piece.known] if piece.known else None
    start = RunStart(trial.data.u[piece.rows], known, piece.rest_at, first - piece.rows.start)
    return start, slice(first - hidden_so_far, piece.rows.stop - hidden_so_far)
