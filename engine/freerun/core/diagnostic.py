from typing import Literal

from freerun.core.value import Value


class Diagnostic(Value):
    """A named finding in plain words: what was seen, and what to try."""

    kind = "diagnostic"

    name: str
    message: str
    severity: Literal["note", "warning"] = "warning"

    def __str__(self) -> str:
        return self.message
