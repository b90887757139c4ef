from freerun.core import Progress
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.setting import Demands, Setting
from freerun.methods.state_space.estimator import estimate
from freerun.methods.state_space.options import StateSpaceOptions
from freerun.models.state_space import EQUATION


class StateSpace(StateSpaceOptions):
    """x(t+1) = A x + B u + K e,  y = C x + D u + e.

    One number, the order, sets its size however many inputs and outputs there are, and it can
    find that number itself. The first choice for a plant with several outputs.
    """

    kind = "state-space"
    title = "State space"

    @property
    def label(self) -> str:
        unrefined = "Subspace" if self.weighting == "auto" else self.weighting.upper()
        return f"{'SS' if self.refine else unrefined} {self.order or 'auto'}"

    @property
    def equation(self) -> str:
        return EQUATION

    def demands(self, inputs: int) -> Demands:
        return Demands([1 + bool(self.feedthrough)] * inputs, True, not self.feedthrough)

    def _estimate(self, setting: Setting, progress: Progress) -> Estimate:
        return estimate(self, setting, progress)
