"""What the options leave open, in the terms that the search uses."""

from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Progress
from freerun.methods.block_oriented.approximation import Approximation, approximate
from freerun.methods.block_oriented.candidate import Block, Candidate, Scored
from freerun.methods.block_oriented.curves import Forms
from freerun.methods.block_oriented.orders import Limits, padded
from freerun.methods.block_oriented.record import Record
from freerun.methods.block_oriented.splits import Splits, fitted_curve
from freerun.methods.block_oriented.squares import Squares
from freerun.numerics.filters import ONE

_MOST_STARTS = 10


@dataclass(frozen=True)
class Plan:
    limits: Limits
    forms: Forms
    known: tuple[Block | None, Block | None]
    delay: int  # as first seen in the data
    split: int | None
    measurement_noise: float | None  # scaled
    max_iterations: int

    def approximation(self, record: Record, floor: float, progress: Progress) -> Approximation:
        """Of the blocks that are not known."""
        given, limits = self.whole(Block(ONE, ONE)), self.limits
        pieces = [replace(piece, u=given(piece.u)) for piece in record.pieces]
        poles, zeros = (
            sum(counts[-1] for counts, known in zip(both, self.known, strict=True) if not known)
            for both in (limits.poles, limits.zeros)
        )
        delays = range(limits.delays[0], self.delay + 1)
        return approximate(replace(record, pieces=pieces), delays, poles, zeros, floor, progress)

    def whole(self, block: Block) -> Block:
        """In series with the known blocks."""
        for known in filter(None, self.known):
            block = Block(np.convolve(block.b, known.b), np.convolve(block.f, known.f), block.delay)
        return block

    def splits(self, squares: Squares, *blocks: Block) -> list[Scored]:
        """The ways to share out the roots of these blocks, the best first."""
        form, free = self.forms.first(squares.record.rows), [b for b in blocks if not b.known]
        delay = sum(block.delay for block in blocks)
        if any(self.known):
            first, second = (known or replace(free[0], delay=0) for known in self.known)
            return [fitted_curve(squares, replace(first, delay=delay), second, form)]
        zeros, poles = np.hstack([b.zeros for b in free]), np.hstack([b.poles for b in free])
        delay += sum(int(np.argmax(block.b != 0)) for block in free)
        return Splits(zeros, poles, delay, self.limits).ranked(squares, form)

    def starts(self, splits: list[Scored]) -> list[Candidate]:
        return [padded(split.candidate, self.limits) for split in splits[:_MOST_STARTS]]
