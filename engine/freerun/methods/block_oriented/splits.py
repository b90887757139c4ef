"""The ways to share a linear model's poles and zeros between the two blocks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from freerun.core import Complexes
from freerun.methods.block_oriented.candidate import Block, Candidate, Scored
from freerun.methods.block_oriented.curves import Form, identity
from freerun.methods.block_oriented.orders import Limits
from freerun.methods.block_oriented.record import Piece
from freerun.methods.block_oriented.squares import Squares

_MOST_TRIED = 300
_MOST_LISTED = 20_000
_BEAM = 4
_NEARLY_REAL = 0.7  # of the distance to the unit circle

Share = tuple[tuple[complex, ...], tuple[complex, ...]]
"""The roots that go to the first block, and those that go to the second."""
Choice = tuple[int, ...]


class Splits:
    """A choice picks one share for each real root and for each conjugate pair."""

    def __init__(self, zeros: Complexes, poles: Complexes, delay: int, limits: Limits) -> None:
        self.delay, self.limits = delay, limits
        self.pole_shares = _shares(poles, limits.poles)
        self.shares = self.pole_shares + _shares(zeros, limits.zeros)

    def ranked(self, squares: Squares, form: Form) -> list[Scored]:
        """With the best curve for each, the best first. Of very many, a beam search tries some."""
        scores: dict[Choice, Scored] = {}

        def tried(choices: list[Choice]) -> list[Choice]:
            for choice in choices:
                if choice not in scores:
                    scores[choice] = fitted_curve(squares, *self._blocks(choice), form)
            return sorted(scores, key=lambda choice: scores[choice].loss)

        choices = list(self._all())
        order = tried(choices[:: len(choices) // _MOST_TRIED * 4 + 1])
        opened: list[Choice] = []
        while len(scores) < len(choices) and (new := [c for c in order[:_BEAM] if c not in opened]):
            opened.append(new[0])
            order = tried([c for c in self._neighbours(new[0]) if self._fits(c)])
        return [scores[choice] for choice in order]

    def _all(self) -> Iterator[Choice]:
        sizes = [len(options) for options in self.shares]
        if prod(sizes) <= _MOST_LISTED:
            return filter(self._fits, product(*map(range, sizes)))
        draws = np.random.default_rng(0).integers(sizes, size=(_MOST_LISTED, len(sizes)))
        return filter(self._fits, dict.fromkeys(map(tuple, draws.tolist())))

    def _neighbours(self, choice: Choice) -> Iterator[Choice]:
        """With one root or pair moved, or two: a full block can only trade."""
        moves = [(i, k) for i, options in enumerate(self.shares) for k in range(len(options))]
        for pair in product(moves, moves):
            changed = dict(enumerate(choice)) | dict(pair)
            yield tuple(changed.values())

    def _roots(self, choice: Choice, side: int) -> tuple[list[complex], list[complex]]:
        taken = [options[k][side] for options, k in zip(self.shares, choice, strict=True)]
        poles, zeros = taken[: len(self.pole_shares)], taken[len(self.pole_shares) :]
        return [root for each in zeros for root in each], [root for each in poles for root in each]

    def _fits(self, choice: Choice) -> bool:
        return all(
            len(zeros) <= self.limits.zeros[side][-1] and len(poles) <= self.limits.poles[side][-1]
            for side in (0, 1)
            for zeros, poles in [self._roots(choice, side)]
        )

    def _blocks(self, choice: Choice) -> tuple[Block, Block]:
        sides = (self._roots(choice, side) for side in (0, 1))
        first, second = (Block.of(np.array(zeros), np.array(poles)) for zeros, poles in sides)
        return replace(first, delay=self.delay), second


def fitted_curve(squares: Squares, first: Block, second: Block, form: Form) -> Scored:
    """The least-squares curve between two given blocks."""
    pieces = squares.record.sample.pieces
    first, second = (_unit_size(block, pieces[0]) for block in (first, second))
    x = np.concatenate([first(piece.u)[piece.scored] for piece in pieces])
    return squares.promise(Candidate(first, identity(x, form), second), curve_only=True)


def _unit_size(block: Block, piece: Piece) -> Block:
    return block.scaled(1 / (block(piece.u).std() or 1.0))


def _shares(roots: Complexes, room: tuple[range, range]) -> list[list[Share]]:
    """Noise easily joins two close real roots into a pair, so such a pair may also be parted."""
    reals, pairs = roots[roots.imag == 0].tolist(), roots[roots.imag > 0].tolist()
    shares: list[list[Share]] = [[((root,), ()), ((), (root,))] for root in reals]
    must_part = len(pairs) > sum(counts[-1] // 2 for counts in room)
    for root in pairs:
        both = (root, root.conjugate())
        shares.append([(both, ()), ((), both)])
        margin = abs(1 - abs(root))
        if must_part or root.imag < _NEARLY_REAL * margin:
            half = min(root.imag, 0.5 * margin)
            low, high = (complex(root.real - half),), (complex(root.real + half),)
            shares[-1] += [(low, high), (high, low)]
    return shares
