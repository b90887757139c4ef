"""The fit of one output, on the rows in which it was measured."""

from dataclasses import dataclass

import numpy as np

from freerun.core import Floats, Mask, Progress
from freerun.methods.kernel.contest import Contest, Entry, choose
from freerun.methods.kernel.details import Candidate, Exam
from freerun.methods.kernel.regressors import Regressor
from freerun.methods.kernel.sample import Sample
from freerun.methods.kernel.working_sample import Repair, WorkingSample
from freerun.models.kernel_map import KernelMap
from freerun.models.support import Support

FEWEST_ROWS = 8
_MOSTLY = 0.9  # with this share of complete rows, the others are not worth their noise
_BORDER = 0.05  # of an input's range


@dataclass(frozen=True)
class OutputFit:
    map: KernelMap
    support: Support
    rows: int
    mean_square: float  # of the held-out errors, scaled
    has_skill: bool
    candidates: list[Candidate]
    exams: list[Exam]
    before: KernelMap | None  # the working sample was generated


def fit_output(
    output: int,
    sample: Sample,
    complete: Mask,
    regressors: list[Regressor],
    may_give_up: bool,
    progress: Progress,
) -> OutputFit:
    """`complete` marks the rows with no inferred input. To give up is to forecast the mean."""
    if complete.mean() >= _MOSTLY and complete.sum() >= FEWEST_ROWS:
        sample, complete = sample[complete], complete[complete]
    entries = [Entry(regressor) for regressor in regressors]
    paper = regressors[0] if isinstance(regressors[0], WorkingSample) else None
    if paper:
        paper.check(sample)
        entries.append(Entry(paper.estimate))
    elif 3 * FEWEST_ROWS <= complete.sum() < len(sample):
        entries += [Entry(regressor, complete) for regressor in regressors]
    contest = choose(sample, entries, progress.part(0, 0.8), race=not paper)
    best = entries[0] if paper else contest.best
    has_skill = contest.has_skill(best)
    if may_give_up and not has_skill:
        best = contest.baseline
    progress.report(0.8, best.title)
    used, repair = best.rows_of(sample), paper and paper.repair(sample, progress)
    return OutputFit(
        map=repair.after if repair else best.regressor.fit(used, progress),
        support=Support.of(used.rows),
        rows=len(used),
        mean_square=float(np.mean(best.errors**2)),
        has_skill=has_skill,
        candidates=[] if paper else _candidates(output, sample, contest, best),
        exams=_exams(output, sample, contest, repair) if repair else [],
        before=repair.before if repair else None,
    )


def _candidates(output: int, sample: Sample, contest: Contest, best: Entry) -> list[Candidate]:
    return [
        Candidate(
            output=output,
            title=entry.title + ", complete rows" * (entry.usable is not None),
            w=_w(entry.errors, sample),
            rows=len(entry.errors),
            undefined=int(np.isnan(entry.forecasts).sum()),
            chosen=entry is best,
        )
        for entry in (contest.baseline, *contest.entries)
    ]


def _exams(output: int, sample: Sample, contest: Contest, repair: Repair) -> list[Exam]:
    def exam(points: str, targets: Floats, before: Floats, after: Floats) -> Exam:
        errors = [targets - np.nan_to_num(f, nan=repair.before.level) for f in (before, after)]
        return Exam(
            output=output,
            points=points,
            rows=len(targets),
            w_before=_w(errors[0], sample),
            w_after=_w(errors[1], sample),
            undefined_before=int(np.isnan(before).sum()),
            undefined_after=int(np.isnan(after).sum()),
        )

    low, high = sample.rows.min(axis=0), sample.rows.max(axis=0)
    margin, (after, before) = _BORDER * (high - low), contest.entries
    border = ((sample.rows < low + margin) | (sample.rows > high - margin)).any(axis=1)
    own = np.array([sample.targets, repair.left_out_before, repair.left_out_after])
    return [
        exam("held-out", sample.targets[contest.rows], before.forecasts, after.forecasts),
        exam("initial", *own),
        exam("border", *own[:, border]),
    ]


def _w(errors: Floats, sample: Sample) -> float:
    return float(np.sqrt(errors @ errors / max(len(errors), 1)) / (sample.targets.std() or 1.0))
