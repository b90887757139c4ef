"""A session's charts by name, with no window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from freerun.analysis.charts.colours import model_colour
from freerun.analysis.charts.description import Chart
from freerun.analysis.charts.errors import errors_chart
from freerun.analysis.charts.poles import poles_chart
from freerun.analysis.charts.residuals import residuals_chart
from freerun.analysis.charts.responses import bode_chart, time_response_chart
from freerun.analysis.charts.scatter import parameters_chart
from freerun.analysis.charts.signals import free_run_chart, signals_chart
from freerun.analysis.charts.subjects import Channels, Subject
from freerun.analysis.details import charts_of
from freerun.session.document import Session
from freerun.session.setup import Prepared, Setup, prepare

Makers = dict[str, Callable[[Channels], Chart]]
"""By title. One that does not suit the models raises an error that says so."""


@dataclass(frozen=True)
class Gallery:
    session: Session
    setup: Setup
    keys: Sequence[int]  # of results that were fitted with this setup

    @cached_property
    def prepared(self) -> Prepared:
        return prepare(self.setup, self.session.recordings)

    @cached_property
    def subjects(self) -> dict[int, Subject]:
        results = {key: self.session.results[key] for key in self.keys}
        labels = [result.fit.label for result in results.values()]
        return {
            key: Subject(
                result.fit.label + f" (no. {key})" * (labels.count(result.fit.label) > 1),
                model_colour(key),
                result.validation(self.prepared),
                result.fit,
                self.prepared.estimation,
            )
            for key, result in results.items()
        }

    @property
    def of_data(self) -> Makers:
        return {"Signals": lambda _: signals_chart(self.prepared.data, self.prepared.split)}

    @property
    def side_by_side(self) -> Makers:
        subjects, basis = list(self.subjects.values()), self.prepared.split.basis
        bands = {
            subject.colour: refits.band(subject.validation.simulated)
            for key, subject in self.subjects.items()
            if (refits := self.session.results[key].refits)
        }
        return {
            "Free run": lambda shown: free_run_chart(subjects, basis, bands=bands, channels=shown),
            "Errors": partial(errors_chart, subjects, basis, None),
            "Residuals": partial(residuals_chart, subjects, basis),
            "Step response": partial(time_response_chart, subjects, "step"),
            "Impulse response": partial(time_response_chart, subjects, "impulse"),
            "Bode": partial(bode_chart, subjects),
            "Poles and zeros": partial(poles_chart, subjects),
        }

    def of_result(self, key: int) -> Makers:
        result, subject = self.session.results[key], self.subjects[key]
        makers: Makers = {t: partial(make, subject) for t, make in charts_of(result.fit).items()}
        if refits := result.refits:
            scatter = subject, result.fit.parameters, refits.parameters
            makers["Scatter over refits"] = lambda _: parameters_chart(*scatter)
        return makers
