from dataclasses import replace

import numpy as np

from freerun.core import Diagnostic, Progress
from freerun.data.dataset import Dataset
from freerun.data.delays import find_delays
from freerun.data.excitation import check_excitation, unbroken_stretches
from freerun.data.feedback import check_feedback
from freerun.methods.base import Fit
from freerun.methods.dynamic.options import spread
from freerun.methods.narx.assembly import polynomial_fit
from freerun.methods.narx.candidate import Candidate, Pool
from freerun.methods.narx.details import Contenders
from freerun.methods.narx.families import Families, refuse_too_few
from freerun.methods.narx.forms import all_terms
from freerun.methods.narx.judging import Score
from freerun.methods.narx.kernels import kernel_fit
from freerun.methods.narx.names import Equations, parse_terms
from freerun.methods.narx.options import NARXOptions
from freerun.methods.narx.record import Record
from freerun.methods.narx.search import Search, modes
from freerun.numerics.threads import one_thread


class NARX(NARXOptions):
    """y(t) = f(past outputs, inputs) + e(t), where f is a sparse polynomial or a kernel map.

    With no options, the lags, delays, degree and terms are those that run free best on blocks
    held out of the estimation data. The model holds only at the levels that those data cover.
    """

    kind = "narx"
    title = "NARX (nonlinear)"

    @one_thread()
    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        record = Record.of(self, data)
        refuse_too_few(record, 1)
        progress.report(0, "checking the data")
        given = [] if self.terms is None else parse_terms(self.terms, data)
        stretches, delays = unbroken_stretches(data, data.u), self._delays(data, given, progress)
        feedback = check_feedback(data, stretches, delayed=all(delays))
        predicting = self.focus == "prediction" or (
            self.focus == "auto" and (bool(feedback) or not data.inputs)
        )
        search = Search(self, predicting, progress)
        if given:
            fit = self._fit_terms(record, given, search)
        else:
            record = record.about_zero() if self.origin == "zero" else record
            families = Families.of(self, record, delays, bool(feedback))
            if self.mapping == "polynomial":
                search.explore(families)
                fit = self._conclude(search)
            else:
                fit = kernel_fit(families, predicting, progress)
        found = [*check_excitation(data, stretches, [1] * len(data.inputs)), *feedback]
        found += _check_levels(data)
        return fit.replace(
            diagnostics=(*found, *_judgement(self, fit, bool(feedback)), *fit.diagnostics)
        )

    def _delays(self, data: Dataset, given: list[Equations], progress: Progress) -> tuple[int, ...]:
        inputs = len(data.inputs)
        if given or not inputs:
            variables = [variable for term in all_terms(sum(given, ())) for variable in term]
            return tuple(min((k for s, k in variables if s == j), default=1) for j in range(inputs))
        if self.nk is not None:
            return spread("nk", self.nk, inputs, "input")
        return find_delays(data, progress=progress.silent()).per_input

    def _conclude(self, search: Search) -> Fit:
        members, score = search.conclude()
        search.progress.report(0.9, "fitting all the data")
        contenders = _contenders(search, members, score)
        fit = polynomial_fit(self, members, (contenders,), search.progress)
        if not search.predicting or members[0].stays_finite():
            return fit
        message = (
            "This model was chosen for prediction, and its free run diverges on the estimation "
            "data. If the plant is stable on its own, set focus to simulation."
        )
        unstable = Diagnostic(name="unstable", message=message)
        return fit.replace(diagnostics=(*fit.diagnostics, unstable))

    def _fit_terms(self, record: Record, given: list[Equations], search: Search) -> Fit:
        terms = all_terms(sum(given, ()))
        variables = [variable for term in terms for variable in term]
        record = replace(
            record if self.origin == "mean" else record.about_zero(),
            reach=max((lag for s, lag in variables if s < record.inputs), default=0),
            memory=max((lag for s, lag in variables if s >= record.inputs), default=0),
        )
        refuse_too_few(record, max(len(terms) for equations in given for terms in equations))
        pool, ways = Pool.of(record, terms, search.progress), modes(self, record)
        if len(given) == 1 and (self.refine is None or len(ways) > 1):
            search.add(pool, given)
            return self._conclude(search)
        plain = map(pool.candidate, given)
        members = [replace(each, fed_back=ways[-1], refined=bool(self.refine)) for each in plain]
        return polynomial_fit(self, members, (), search.progress)


def _contenders(search: Search, members: list[Candidate], score: Score) -> Contenders:
    tried = search.tried
    return Contenders(
        by_free_run=not search.predicting,
        sizes=np.array([each.size for each in tried], float),
        degrees=tuple(max(each.degree, 1) for each in tried),
        refined=tuple(each.refined for each in tried),
        errors=np.sqrt([search.score(each).error for each in tried]),
        chosen_size=sum(member.size for member in members) / len(members),
        chosen_error=np.sqrt(score.error),
    )


def _judgement(options: NARXOptions, fit: Fit, feedback: bool) -> list[Diagnostic]:
    """Why a model was not chosen by its free run, unless that is plain."""
    contest = next((item for item in fit.details if isinstance(item, Contenders)), None)
    if not contest or contest.by_free_run or feedback or options.focus != "auto":
        return []
    message = (
        "No model ran free much better than the mean on held-out estimation data, so this one was "
        "chosen by its one-step error. If the plant integrates or is unstable, judge it by "
        "prediction; otherwise the inputs explain little of the output."
    )
    return [Diagnostic(name="no-free-run", message=message)] * bool(fit.model.inputs)


def _check_levels(data: Dataset) -> list[Diagnostic]:
    found = []
    for channel, u in zip(data.inputs, data.u.T, strict=True):
        known = u[np.isfinite(u)]
        if ((known == known.min()) | (known == known.max())).all():
            message = (
                f"Input '{channel.name}' takes only two levels, so the model draws a straight "
                "line between them. To find a curve, record at several levels."
            )
            found.append(Diagnostic(name="two-levels", message=message, severity="note"))
    return found
