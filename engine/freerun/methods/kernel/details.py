"""What a kernel fit found on its way. W is the RMS error over the output's standard deviation."""

from freerun.core import Value
from freerun.models.kernel_map import KernelMap


class Candidate(Value):
    kind = "kernel-candidate"

    output: int
    title: str
    w: float
    rows: int  # held out; fewer for one that was clearly beaten early
    undefined: int
    chosen: bool


class Candidates(Value):
    """By cross-validation within the estimation data."""

    kind = "kernel-candidates"

    entries: tuple[Candidate, ...]
    blocked: bool  # in time


class Exam(Value):
    """Of real points only. An undefined forecast is scored as the output's mean."""

    kind = "kernel-exam"

    output: int
    points: str  # held-out, initial or border
    rows: int
    w_before: float
    w_after: float
    undefined_before: int  # the paper's A
    undefined_after: int  # and B


class Repairs(Value):
    """What the working samples changed."""

    kind = "kernel-repairs"

    exams: tuple[Exam, ...]
    before: tuple[KernelMap, ...]  # for each output, the map on the real rows alone
