from collections.abc import Iterator
from dataclasses import dataclass

from freerun.core import Floats
from freerun.numerics.regressors import BLOCK


@dataclass(frozen=True)
class Dense:
    """A matrix that is held whole, as `least_squares.Rows`."""

    matrix: Floats

    def __len__(self) -> int:
        return len(self.matrix)

    def gram(self) -> Floats:
        return self.matrix.T @ self.matrix

    def blocks(self) -> Iterator[Floats]:
        return (self.matrix[start : start + BLOCK] for start in range(0, len(self), BLOCK))
