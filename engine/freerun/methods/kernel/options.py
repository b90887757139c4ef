from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from freerun.core import FreerunError
from freerun.methods.base import ADVANCED, Method
from freerun.methods.dynamic.options import Delay, spread
from freerun.methods.kernel.regressors import Bandwidth, GaussianProcess, Local, Regressor
from freerun.methods.kernel.working_sample import WorkingSample
from freerun.numerics.gaussian_process import Covariance
from freerun.numerics.smoothing import Window

Width = Annotated[float, Field(ge=1e-3, le=1e6)]
_WINDOWS: tuple[Window, ...] = get_args(Window)
_COVARIANCES: tuple[Covariance, ...] = get_args(Covariance)
_MOST_PLANE_INPUTS, _MOST_MOMENTS = 40, 3e7


class KernelOptions(Method):
    regressor: Literal["auto", "nadaraya-watson", "local-linear", "gaussian-process"] = Field(
        default="auto",
        description="How rows are weighed into a forecast; auto picks for each output by "
        "cross-validation",
    )
    kernel: Literal["auto", "triangular", "parabolic", "gaussian", "smooth", "matern"] = Field(
        default="auto",
        description="The weights' shape: the last two for a Gaussian process, the others for the "
        "local regressors",
    )
    bandwidth: Literal["auto", "shared", "per-input"] | Width | tuple[Width, ...] = Field(
        default="auto",
        description="shared or per-input to tune it, or else its value in standard deviations of "
        "each input",
    )
    delay: Delay | tuple[Delay, ...] | None = Field(
        default=None,
        description="Samples by which each input is held back in a time series; left empty, "
        "estimated",
    )
    working_sample: bool = Field(
        default=False,
        description="Fill sparse regions with generated points, after Medvedev and Chzhan",
    )
    growth: float = Field(
        default=2.0,
        gt=1,
        le=4,
        description="The working sample is at most this many times the size of the real one",
        json_schema_extra=ADVANCED,
    )
    widen: bool = Field(
        default=False,
        description="Widen a triangular or parabolic kernel where it holds no row, so that no "
        "forecast is undefined",
        json_schema_extra=ADVANCED,
    )
    max_delay: int | None = Field(
        default=None,
        ge=1,
        le=2000,
        description="The longest delay to try; left empty, a tenth of the record, up to 100",
        json_schema_extra=ADVANCED,
    )
    seed: int = Field(
        default=0, ge=0, description="Of the generated points", json_schema_extra=ADVANCED
    )

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        local, process = self._families()
        if not (local or process):
            raise FreerunError(
                "These options do not go together. A Gaussian process takes kernel smooth or "
                "matern and tunes its own bandwidth; the other regressors take triangular, "
                "parabolic or gaussian; a working sample is for nadaraya-watson."
            )
        if not self.working_sample and (self.growth != 2 or self.seed):
            raise FreerunError("growth and seed are for a working sample. Set working_sample too.")
        if self.widen and (self.working_sample or self.kernel not in _WINDOWS[:2]):
            raise FreerunError(
                "widen is for kernel triangular or parabolic, in the place of a working sample."
            )
        if self.max_delay and self.delay is not None:
            raise FreerunError("max_delay is for delays that are estimated. Leave delay empty.")
        return self

    def _families(self) -> tuple[list[bool], list[Covariance]]:
        """What the options leave: local regressors, as whether each is linear, and processes."""
        local = {"auto": [False, True], "nadaraya-watson": [False], "local-linear": [True]}.get(
            self.regressor, []
        )
        if self.kernel in _COVARIANCES:
            local = []
        if self.working_sample:
            return [linear for linear in local if not linear], []
        if self.regressor in ("auto", "gaussian-process") and isinstance(self.bandwidth, str):
            return local, [c for c in _COVARIANCES if self.kernel in ("auto", c)]
        return local, []

    def regressors(self, rows: int, inputs: int) -> list[Regressor]:
        """The candidates, simplest first."""
        local, process = self._families()
        if True in local and (inputs > _MOST_PLANE_INPUTS or rows * inputs**2 > 2 * _MOST_MOMENTS):
            if local == [True]:
                raise FreerunError(
                    f"{rows} rows of {inputs} inputs are too many for local-linear regression. "
                    "Use gaussian-process, or fewer inputs."
                )
            local = [False]
        window = {str(w): w for w in _WINDOWS}.get(self.kernel)
        bandwidth = self._bandwidth(inputs)
        if self.working_sample:
            paper = Local(False, window or "triangular", bandwidth)
            return [WorkingSample(paper, self.growth, self.seed)]
        return [
            *(Local(linear, window or "gaussian", bandwidth, self.widen) for linear in local),
            *(GaussianProcess(covariance, bandwidth == "shared") for covariance in process),
        ]

    def _bandwidth(self, inputs: int) -> Bandwidth:
        if self.bandwidth == "auto":
            return "shared" if self.working_sample else "per-input"
        if isinstance(self.bandwidth, str):
            return self.bandwidth
        return spread("bandwidth", self.bandwidth, inputs, "input")
