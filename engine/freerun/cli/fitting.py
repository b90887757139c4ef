"""A fit that Ctrl+C stops without losing what it has found."""

from freerun.core import Diagnostic, Progress
from freerun.methods.base import Method
from freerun.session.document import Session
from freerun.session.workflow import Result
from freerun.studies.runner import workers

_BEST_SO_FAR = "The search was stopped, and this is the best model that it had found."
_NO_REFITS = "The refits were stopped, so there are none."


def fit_until_stopped(
    work: Session, method: Method, refits: int, seed: int, progress: Progress
) -> tuple[Session, bool]:
    """With the new result, and whether Ctrl+C cut the work short."""
    found: list[Result] = []
    progress.receiver, message = found.append, _BEST_SO_FAR
    try:
        found.append(work.identify(method, progress=progress))
        fitted, message = work.with_result(found[-1]), _NO_REFITS
        if refits:
            with workers() as executor:
                fitted = fitted.with_refits(
                    runs=refits, seed=seed, progress=progress, executor=executor
                )
        return fitted, False
    except KeyboardInterrupt:
        if not found:
            raise
    note = Diagnostic(name="stopped", message=message, severity="note")
    return work.with_result(found[-1].replace(diagnostics=(*found[-1].diagnostics, note))), True
