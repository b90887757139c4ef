from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from freerun.session.document import Session
from freerun.session.ranking import Ranking, rank
from freerun.session.workflow import Result


@dataclass(frozen=True, eq=False)
class Models:
    """The results on one data set. Every panel and view asks, so each answer is found once."""

    session: Session
    data: int | None

    @cached_property
    def results(self) -> dict[int, Result]:
        return {k: result for k, result in self.session.results.items() if result.data == self.data}

    @cached_property
    def stale(self) -> list[int]:
        return [key for key in self.results if self.session.is_stale(key)]

    @cached_property
    def ranking(self) -> Ranking:
        stale = set(self.stale)
        return rank({key: result for key, result in self.results.items() if key not in stale})

    @cached_property
    def labels(self) -> dict[int, str]:
        """Numbered where several share a name."""
        seen, labels = Counter[str](), {}
        for key in sorted(self.results):
            seen[label := self.results[key].fit.label] += 1
            labels[key] = f"{label} ({seen[label]})" if seen[label] > 1 else label
        return labels
