"""The median of several models' free runs, for records too short to settle the terms.

The best of many models owes part of its held-out score to luck, so comparing it with an ensemble
on the same blocks would flatter it. Instead each block is scored with the single model, and with
the members, that the other blocks choose.
"""

from collections.abc import Sequence

import numpy as np

from freerun.core import Floats
from freerun.methods.narx.candidate import Candidate
from freerun.methods.narx.judging import Score
from freerun.methods.narx.record import FOLDS

MEMBERS = 9


def members_of(field: Sequence[Candidate], without: slice = slice(0)) -> list[Candidate]:
    """The best by all batches but these. Their number is odd, so that the median is one of them."""
    count = min(MEMBERS, len(field) - 1 + len(field) % 2)
    return sorted(field, key=lambda each: _error(each, without))[:count]


def joint_score(members: Sequence[Candidate]) -> Score:
    return Score.of_runs(members[0].record, np.median([m.runs() for m in members], axis=0))


def error_ratio(field: Sequence[Candidate], singles: Sequence[Candidate]) -> float:
    """The mean square error of an ensemble out of `field`, over that of the best of `singles`."""
    joint: list[Floats] = []
    alone: list[Floats] = []
    for batches in np.array_split(np.arange(field[0].free_run.batches.shape[1]), FOLDS):
        block = slice(batches[0], batches[-1] + 1)
        joint.append(joint_score(members_of(field, block)).batches[:, block])
        errors = [_error(each, block) for each in singles]
        alone.append(singles[int(np.argmin(errors))].free_run.batches[:, block])
    return Score(np.hstack(joint)).error / Score(np.hstack(alone)).error


def _error(candidate: Candidate, without: slice) -> float:
    return float(np.delete(candidate.free_run.batches, without, axis=1).sum(axis=1).prod())
