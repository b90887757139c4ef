"""The division of a record into estimation and validation data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask
from freerun.data.dataset import Dataset
from freerun.scoring.trial import Lead, Level, Start, Trial

Range = tuple[int, int | None]
"""Rows as in a slice: from 0, end excluded, None for the end. It applies to each experiment."""

_MOVE = 0.1  # of an input's range; less is taken for its noise
_SCRAP = 20  # what is left beside a chosen range is not worth using if it is shorter


@dataclass(frozen=True)
class Span:
    experiment: int
    start: int
    stop: int


@dataclass(frozen=True)
class Split:
    data: Dataset
    estimation: list[Span]
    validation: list[Span]
    reason: str = ""  # why no data were held out, if so
    # Like `data`, but prepared from the estimation rows alone, where that makes a difference.
    sealed: Dataset | None = None

    @property
    def estimation_data(self) -> Dataset:
        return _cut(self.data if self.sealed is None else self.sealed, self.estimation)

    @property
    def overlaps(self) -> bool:
        """Whether the score is taken, wholly or in part, on estimation data."""
        return any(
            a.experiment == b.experiment and a.start < b.stop and b.start < a.stop
            for a in self.estimation
            for b in self.validation
        )

    @property
    def basis(self) -> str:
        """On which data the score is taken, in words."""
        spans = list(dict.fromkeys(f"{span.start}:{span.stop}" for span in self.validation))
        rows = "rows " + ", ".join(spans[:3]) + ", …" * (len(spans) > 3)
        if not self.overlaps:
            return f"validation data, {rows}"
        if self.validation != self.estimation:
            return f"{rows}, which overlap the estimation data"
        return f"estimation data, {rows}" + (f" ({self.reason})" if self.reason else "")

    def estimation_trial(self, rest_levels: tuple[Level, ...]) -> Trial:
        return own_trial(self.estimation_data, rest_levels)

    def trial(
        self, rest_levels: tuple[Level, ...], start: Start = "auto", warm_up: int | None = None
    ) -> Trial:
        """The validation run of a fit that took these levels for its estimation spans."""
        levels = rest_levels or (None,) * len(self.estimation)
        spans, leads = [], []
        for span in self.validation:
            lead = Lead()
            for fitted, level in zip(self.estimation, levels, strict=True):
                follows = fitted.start <= span.start <= fitted.stop
                if start == "auto" and fitted.experiment == span.experiment and follows:
                    known = min(fitted.stop, span.stop) - fitted.start
                    lead = Lead(hidden=span.start - fitted.start, known=known, rest_level=level)
            spans.append(Span(span.experiment, span.start - lead.hidden, span.stop))
            leads.append(lead)
        return Trial.of(_cut(self.data, spans), tuple(leads), start, warm_up)


def own_trial(data: Dataset, rest_levels: tuple[Level, ...]) -> Trial:
    """The run of a model over the data that it was fitted to."""
    levels = zip(data.lengths, rest_levels or (None,) * len(data.lengths), strict=True)
    return Trial.of(data, tuple(Lead(known=n, rest_level=level) for n, level in levels))


def split(data: Dataset, estimation: Range | None = None, validation: Range | None = None) -> Split:
    """With no range, hold out the last third; with one, the other is the rest."""
    whole = _spans(data, (0, None))
    if estimation is not None:
        fitted = _spans(data, estimation)
        scored = _rest(data, fitted) if validation is None else _spans(data, validation)
        if validation is None and not (scored and has_moves(data, scored, any)):
            reason = "the input does not move in the rest" if scored else "none were held out"
            return Split(data, fitted, fitted, reason)
        return Split(data, fitted, scored)
    if validation is not None:
        scored = _spans(data, validation)
        fitted = _rest(data, scored)
        return Split(data, fitted if fitted and has_moves(data, fitted, all) else whole, scored)
    fitted = [Span(s.experiment, 0, s.stop - s.stop // 3) for s in whole]
    scored = _rest(data, fitted)
    if not scored:
        return Split(data, whole, whole, "the record is too short to hold any out")
    if not (has_moves(data, fitted, all) and has_moves(data, scored, any)):
        return Split(data, whole, whole, "a split would leave one part without input moves")
    return Split(data, fitted, scored)


def _spans(data: Dataset, rows: Range) -> list[Span]:
    return [Span(*cut) for cut in data.cuts(slice(*rows))]


def _rest(data: Dataset, taken: list[Span]) -> list[Span]:
    rest = []
    for i, length in enumerate(data.lengths):
        span = next((span for span in taken if span.experiment == i), Span(i, 0, 0))
        rest += [Span(i, 0, span.start), Span(i, span.stop, length)]
    return [span for span in rest if span.stop - span.start >= min(_SCRAP, max(len(data) // 6, 5))]


def _cut(data: Dataset, spans: list[Span]) -> Dataset:
    runs = data.experiments
    return Dataset.combine([runs[span.experiment][span.start : span.stop] for span in spans])


def has_moves(data: Dataset, spans: list[Span], which: Callable[[Mask], bool]) -> bool:
    """Whether any or all of the inputs that move at all do so within these spans."""
    whole = _ranges(data.u)
    rows = data.rows
    within = np.max([_ranges(data.u[rows[s.experiment]][s.start : s.stop]) for s in spans], axis=0)
    if not whole.any():
        return not data.inputs
    return which((within > _MOVE * whole)[whole > 0])


def _ranges(u: Floats) -> Floats:
    ranges: Floats = np.nan_to_num(np.fmax.reduce(u) - np.fmin.reduce(u))
    return ranges
