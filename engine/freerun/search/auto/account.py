"""What the search tried, and its choice in plain words."""

import numpy as np

from freerun.analysis.details.contenders import CHOSEN, Contenders, Tried
from freerun.core import Diagnostic
from freerun.methods.base import Fit
from freerun.search.auto.tournament import Entrant, Tournament

_GOOD, _FAIR = 0.15, 0.4  # errors, as shares of the outputs' spread
_EXPERIMENTS = {
    "feedback": "Add a test signal to the set point or to the input, or record in open loop.",
    "poor-input": "Drive the plant with a richer input, such as a PRBS or a multisine.",
    "collinear-inputs": "Move each input on its own, with signals that are not alike.",
    "short-record": "Record for longer, and hold the input long enough for the output to settle.",
    "gain-depends-on-start": "Hold each step until the output settles.",
    "integrating": "Record for longer, with an input that moves both ways about its balance.",
}


def contenders(tournament: Tournament, chosen: Entrant) -> Contenders:
    def tried(entrant: Entrant) -> Tried:
        excluded = all(entrant is not each for each in tournament.eligible)
        return Tried(
            label=entrant.fit.label,
            method=entrant.fit.method,
            parameters=entrant.size,
            error=100 * entrant.error,
            note=CHOSEN if entrant is chosen else "unstable, unlike most" * excluded,
        )

    return Contenders(
        measure=str(tournament.measure),
        tried=tuple(map(tried, sorted(tournament.entrants, key=lambda entrant: entrant.error))),
        failures=tuple(f"{label}: {why}" for label, why in tournament.failures.items()),
    )


def account(fit: Fit, tournament: Tournament, chosen: Entrant) -> Diagnostic:
    """What was chosen, why, how far to trust it, and what would improve it."""
    measure = tournament.measure
    if fit.model.inputs and not chosen.uses_inputs:
        message = (
            "The input explains nothing in these data: no model that uses it did clearly better on "
            "held-out rows than one that ignores it, so this model ignores it too. Check the "
            "channels and their timing, or move the input further and hold it for longer."
        )
        return Diagnostic(name="input-explains-nothing", message=message)
    best = min(tournament.eligible, key=lambda entrant: entrant.error)
    why = "had the lowest error"
    if best is not chosen:
        why = f"is the simplest within the noise of the best ({best.fit.label}, {_percent(best)})"
    linear = tournament.simplest(linear=True)
    if linear and not chosen.is_linear:
        why += f"; the best linear model reached {_percent(linear)}"
    sentences = [
        f"Of {len(tournament.entrants)} candidates, {fit.label} {why}.",
        f"They were judged by {measure} on held-out parts of the estimation data"
        + f": {measure.reason}" * bool(measure.reason)
        + ".",
        f"Expect a fit of about {_percent(chosen)} on data like these, {_trust(chosen)}.",
        _experiment(fit, chosen),
    ]
    return Diagnostic(name="auto", message=" ".join(sentences), severity="note")


def unvalidated(fit: Fit, reason: str) -> Diagnostic:
    message = (
        f"{reason}, so no rows could be held out. {fit.label} is the simplest model that the data "
        "support, but nothing has tested it. Record a second test, with moves both ways and of "
        "other sizes, and validate on that."
    )
    return Diagnostic(name="auto", message=message, severity="note")


def static(fit: Fit) -> Diagnostic:
    message = (
        f"The rows are in no order, so this is a static model: {fit.label} did best in "
        "cross-validation. Trust it only near the rows that it was fitted to, and add rows where "
        "the inputs are sparse."
    )
    return Diagnostic(name="auto", message=message, severity="note")


def _experiment(fit: Fit, chosen: Entrant) -> str:
    if advice := next(
        (_EXPERIMENTS[d.name] for d in fit.diagnostics if d.name in _EXPERIMENTS), ""
    ):
        return advice
    if not fit.model.inputs:
        return "Record what drives the output, and mark it as an input."
    if not chosen.is_linear:
        return "To widen its range, record with inputs of every size that it will meet."
    if chosen.error > _GOOD:
        return "To do better, move the input further, or record the disturbances as more inputs."
    return "To trust it at other operating points, record there too."


def _percent(entrant: Entrant) -> str:
    return f"{100 * (1 - entrant.error):.{2 if entrant.error < 0.01 else 1}f} %"


def _trust(chosen: Entrant) -> str:
    if not chosen.is_linear:
        return "and only within their range"
    verdicts = ("which is good", "enough for a cautious design", "so use it only as a rough guide")
    return verdicts[int(np.searchsorted((_GOOD, _FAIR), chosen.error))]
