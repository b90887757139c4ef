"""The parameters of a state-space model, and which of them the data can determine."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask


@dataclass(frozen=True)
class Blocks:
    """Views into the matrix [[A, B, drift, K], [C, D, level, 0]], whose entries are theta."""

    whole: Floats
    order: int

    @classmethod
    def zeros(cls, order: int, inputs: int, outputs: int) -> "Blocks":
        return cls(np.zeros((order + outputs, order + inputs + 1 + outputs)), order)

    @property
    def theta(self) -> Floats:
        return self.whole.ravel()

    @property
    def system(self) -> Floats:
        """Without K. The constants are the weights of a last input, which is always one."""
        return self.whole[:, : self.order - len(self.whole)]

    @property
    def a(self) -> Floats:
        return self.whole[: self.order, : self.order]

    @property
    def b(self) -> Floats:
        return self.system[: self.order, self.order : -1]

    @property
    def c(self) -> Floats:
        return self.whole[self.order :, : self.order]

    @property
    def d(self) -> Floats:
        return self.system[self.order :, self.order : -1]

    @property
    def k(self) -> Floats:
        return self.whole[: self.order, self.order - len(self.whole) :]

    @property
    def drift(self) -> Floats:
        return self.system[: self.order, -1]

    @property
    def level(self) -> Floats:
        return self.system[self.order :, -1]

    @property
    def predictor(self) -> Floats:
        return self.a - self.k @ self.c

    def copy(self) -> "Blocks":
        return Blocks(self.whole.copy(), self.order)

    def determinable(self, allowed: Mask, shifts: bool) -> Mask:
        """`allowed`, less as many entries as a change of the states' basis has freedoms.

        Those that such a change moves most are held, which keeps the rest well conditioned
        whatever the system; no fixed canonical form does. `shifts` adds moves of the origin.
        """
        from scipy.linalg import lu

        n = self.order
        moves = np.zeros((n, n + shifts, *self.whole.shape))
        for i in range(n):
            moves[i, :n, i] += self.whole[:n]
            for j in range(n):
                moves[i, j, :, j] -= self.whole[:, i]
            if shifts:
                constant = self.system.shape[1] - 1
                moves[i, n, :, constant] = np.eye(len(self.whole))[i] - self.whole[:, i]
        places = np.flatnonzero(allowed)
        tangents = moves.reshape(-1, self.whole.size)[:, places]
        ranks = lu(tangents.T, p_indices=True, overwrite_a=True, check_finite=False)[0]
        free = allowed.copy()
        free[places[ranks < len(tangents)]] = False
        return free
