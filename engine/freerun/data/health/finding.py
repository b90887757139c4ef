from dataclasses import dataclass, field
from typing import Any, Literal

from freerun.core import Diagnostic
from freerun.data.preparation import Step


@dataclass(frozen=True)
class Remedy:
    """One thing to do: add a step, stop using a channel, or fit another way."""

    label: str
    step: Step | None = None
    first: bool = False  # the step works on the raw rows, so it goes before the others
    leave_out: str | None = None
    method: str | None = None  # its name in the registry
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    diagnostic: Diagnostic
    remedy: Remedy | None  # None where only another experiment or another reading can help

    @classmethod
    def of(
        cls,
        name: str,
        message: str,
        remedy: Remedy | None,
        severity: Literal["note", "warning"] = "warning",
    ) -> "Finding":
        return cls(Diagnostic(name=name, message=message, severity=severity), remedy)
