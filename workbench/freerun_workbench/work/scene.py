"""What the views draw: a snapshot of the document, with the costly parts computed once."""

from dataclasses import dataclass
from operator import is_

from freerun.analysis.charts.subjects import Subject
from freerun.analysis.validation import Validation
from freerun.data.recording import Recording
from freerun.methods.base import Fit
from freerun.session.document import Session
from freerun.session.setup import Prepared, Setup, prepare
from freerun.session.workflow import Result
from freerun_workbench.work.datasets import recordings_of
from freerun_workbench.work.document import MOST_DRAWN, Document, model_colour


class Memo:
    """The latest prepared data, and the free runs on them. Only the drawing lane may use it."""

    def __init__(self) -> None:
        self._setup: Setup | None = None
        self._recordings: list[Recording] = []
        self._prepared: Prepared | None = None
        self._validations: dict[int, tuple[Fit, Validation]] = {}

    def prepared(self, session: Session, setup: Setup) -> Prepared:
        recordings = recordings_of(session, setup)
        same = setup == self._setup and all(map(is_, recordings, self._recordings))
        if self._prepared is None or not same:
            self._prepared, self._validations = None, {}
            self._prepared = prepare(setup, session.recordings)
            self._setup, self._recordings = setup, recordings
        return self._prepared

    def validation(self, session: Session, key: int) -> Validation:
        result = session.results[key]
        prepared = self.prepared(session, session.datasets[result.data])
        if key not in self._validations or self._validations[key][0] is not result.fit:
            self._validations[key] = (result.fit, result.validation(prepared))
        self._validations[key] = self._validations.pop(key)  # the latest used comes last
        if len(self._validations) > 2 * MOST_DRAWN:
            del self._validations[next(iter(self._validations))]
        return self._validations[key][1]


@dataclass(frozen=True)
class Scene:
    session: Session
    setup: Setup
    labels: dict[int, str]  # of the results to draw
    selected: int | None
    memo: Memo

    @classmethod
    def of(cls, document: Document, memo: Memo) -> "Scene | None":
        if document.setup is None:
            return None
        labels = {key: document.label(key) for key in document.drawn}
        return cls(document.session, document.setup, labels, document.selection.result, memo)

    @property
    def recording_ids(self) -> list[int]:
        """Equal setups can mean different data, since a session uses its keys again."""
        return [id(recording) for recording in recordings_of(self.session, self.setup)]

    @property
    def prepared(self) -> Prepared:
        return self.memo.prepared(self.session, self.setup)

    @property
    def results(self) -> dict[int, Result]:
        return {key: self.session.results[key] for key in self.labels}

    @property
    def subjects(self) -> list[Subject]:
        return [self.subject(key) for key in self.labels]

    def subject(self, key: int) -> Subject:
        validation = self.memo.validation(self.session, key)
        fit, estimation = self.session.results[key].fit, self.prepared.estimation
        return Subject(self.labels[key], model_colour(key), validation, fit, estimation)

    def horizon(self, choice: str) -> int | None:
        """Samples ahead: "one", the "horizon" of the scores, or else none, for the free run."""
        scores = next(iter(self.results.values())).scores
        return {"one": 1, "horizon": scores.horizon}.get(choice)
