"""Every module that defines a part of a study. Importing one makes its kinds known."""

from freerun.studies import (
    blocks,
    experiment,
    measures,
    noise,
    scattered,
    signals,
    structure,
    truths,
)

__all__ = [
    "blocks",
    "experiment",
    "measures",
    "noise",
    "scattered",
    "signals",
    "structure",
    "truths",
]
