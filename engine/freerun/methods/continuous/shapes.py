"""The structure of one pair's transfer function, and its short code."""

import re
from dataclasses import dataclass
from typing import Self

from freerun.core import FreerunError

NO_EFFECT = "0"
_CODE = re.compile(r"P(\d{1,2})((?:[UID]|Z\d?)*)")


@dataclass(frozen=True)
class Shape:
    poles: int  # besides the integrator
    zeros: int = 0
    integrator: bool = False
    dead_time: bool = True
    underdamped: bool = False

    @classmethod
    def from_code(cls, code: str) -> Self:
        if not (match := _CODE.fullmatch(code.upper())):
            raise FreerunError(
                f"'{code:.20}' is not a structure. Write P and the number of poles, then any of U "
                "(underdamped), Z (a zero; Z2 for two), I (integrator) and D (dead time), as in "
                f"P2ZD; or {NO_EFFECT} for no effect."
            )
        letters, zeros = match[2], re.search(r"Z(\d?)", match[2])
        count = int(zeros[1] or 1) if zeros else 0
        return cls(int(match[1]), count, "I" in letters, "D" in letters, "U" in letters)

    @property
    def code(self) -> str:
        zeros = f"Z{self.zeros}" if self.zeros > 1 else "Z" * self.zeros
        rest = "I" * self.integrator + "D" * self.dead_time
        return f"P{self.poles}{'U' * self.underdamped}{zeros}{rest}"

    @property
    def size(self) -> int:
        return 1 + self.poles + self.zeros + self.dead_time

    @property
    def jumps(self) -> bool:
        """The output follows a step at once, so a fraction of a sample's delay cannot be seen."""
        return self.zeros == self.poles + self.integrator

    @property
    def is_possible(self) -> bool:
        order = self.poles + self.integrator
        return order >= max(self.zeros, 1) and self.poles >= 2 * self.underdamped
