from abc import abstractmethod

from freerun.core import Progress
from freerun.data.dataset import Dataset
from freerun.methods.base import Criteria, Fit
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.findings import diagnose
from freerun.methods.dynamic.options import DynamicOptions
from freerun.methods.dynamic.setting import Demands, Setting

SLIGHT_DOUBT, GRAVE_DOUBT = 5, 100  # of a start at rest; see `search.Rival`


class DynamicMethod(DynamicOptions):
    @abstractmethod
    def demands(self, inputs: int) -> Demands: ...

    @abstractmethod
    def _estimate(self, setting: Setting, progress: Progress) -> Estimate: ...

    def _fit(self, data: Dataset, progress: Progress) -> Fit:
        setting = Setting.of(self, data, self.demands(len(data.inputs)))
        found = self._estimate(setting, progress)
        if self.initial_state == "auto" and _refutes_rest(found.doubt_of_rest, setting):
            setting = setting.without_rest()
            found = self._estimate(setting, progress)
        return self._as_fit(setting, found)

    def _as_fit(self, setting: Setting, found: Estimate) -> Fit:
        data, resolved = setting.data, dict(found.resolved)
        demands = self.demands(len(data.inputs))
        if len(rested := {rest is not None for rest in setting.rests}) == 1:
            resolved["initial_state"] = "rest" if rested.pop() else "estimate"
        level_at = {
            rows.start: tuple(rest[: len(data.inputs)].tolist())
            for rows, rest in zip(setting.rows, setting.rests, strict=True)
            if rest is not None and found.can_rest
        }
        parameters = found.parameters
        return Fit(
            model=found.model,
            method=self.replace(**resolved),
            label=found.label,
            names=tuple(parameter.name for parameter in parameters.entries),
            arrays=tuple(parameter.array for parameter in parameters.entries),
            places=parameters.places(found.model),
            values=parameters.values(found.model),
            covariance=parameters.covariance,
            criteria=Criteria.of(found.mean_squares, setting.seen.observed, found.counts),
            diagnostics=tuple(diagnose(setting, demands, found)),
            details=found.details,
            rest_levels=tuple(level_at.get(rows.start) for rows in data.rows),
        )


def _refutes_rest(doubt: float, setting: Setting) -> bool:
    """A busy input may hold at first by chance, so a little evidence against rest will do.

    A step test holds by design, and it needs the rest to pin its gain. A free state would also
    soak up a real rig's model error there, so the evidence must be overwhelming.
    """
    return doubt > GRAVE_DOUBT or (doubt > SLIGHT_DOUBT and setting.may_rest_by_chance)
