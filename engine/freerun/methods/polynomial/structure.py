"""The shape of one output's equation, and where its parameters and signals lie."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from freerun.numerics.regressors import lagged


@dataclass(frozen=True)
class Term:
    """B/F applied to one signal. Past outputs are terms with no F, and B = 1 - A."""

    source: int  # among the equation's signals, of which 0 is its own output
    lag: int
    nb: int
    nf: int = 0
    is_output: bool = False


class Structure:
    """Lays out the tables that `numerics.predictor` works from."""

    def __init__(self, terms: tuple[Term, ...], nc: int, nd: int, signals: int) -> None:
        self.terms, self.nc, self.nd, self.signals = terms, nc, nd, signals
        sizes = [term.nb for term in terms] + [term.nf for term in terms] + [nc, nd]
        places = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self.b, self.f = places[: len(terms)], places[len(terms) : -2]
        self.c, self.d = places[-2:]
        self.size = self.d.stop + 1  # the constant comes last
        self.states = sum(term.nf for term in terms) + nc
        self.is_linear = not (self.states or nd)
        self.reach = max((term.lag + term.nb - 1 for term in terms if term.nb), default=0)
        self.origin = max(self.reach, nc, nd, *(term.nf for term in terms), 0)
        self.stable = [place for place in (*self.f, self.c) if place.stop > place.start]

        self.work_rows = signals

        def new_row(needed: object, otherwise: int = 0) -> int:
            self.work_rows += bool(needed)
            return self.work_rows - 1 if needed else otherwise

        self.error_row, self.constant_row = new_row(True), new_row(True)
        v_row, c_row, d_row = new_row(nd, self.error_row), new_row(nc), new_row(nd)
        b_rows = [new_row(term.nf or nc or nd, term.source) for term in terms]
        f_rows = [new_row(term.nf) for term in terms]
        entries = zip(terms, self.b, self.f, b_rows, f_rows, strict=True)
        self.term_table = np.array(
            [
                (t.source, t.lag, b.start, b.stop, f.start, f.stop, *rows)
                for t, b, f, *rows in entries
            ],
            dtype=np.int64,
        ).reshape(-1, 8)
        bounds = (self.c.start, self.d.start, self.d.stop)
        self.noise_table = np.array(
            [*bounds, v_row, self.error_row, self.constant_row, c_row, d_row], dtype=np.int64
        )
        self.columns = lagged(
            *((row, range(t.lag, t.lag + t.nb)) for t, row in zip(terms, b_rows, strict=True)),
            *((row, range(1, t.nf + 1)) for t, row in zip(terms, f_rows, strict=True)),
            (c_row, range(1, nc + 1)),
            (d_row, range(1, nd + 1)),
            (self.constant_row, [0]),
            (self.error_row, [0]),
        )

    @property
    def inputs(self) -> list[int]:
        return [j for j, term in enumerate(self.terms) if not term.is_output]

    @property
    def is_coupled(self) -> bool:
        return sum(term.is_output for term in self.terms) > 1

    @property
    def own_past(self) -> slice | None:
        """Where 1 - A lies, if the equation has an A."""
        found = (b for t, b in zip(self.terms, self.b, strict=True) if t.source == 0)
        return next(found, None)
