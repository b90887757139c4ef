from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from freerun.core import FreerunError
from freerun.methods.base import ADVANCED
from freerun.methods.dynamic.options import Delay
from freerun.methods.nonlinear import NonlinearMethod

MAX_LAGS, MAX_DEGREE, MAX_TERMS = 100, 9, 1000
_Limit = FiniteFloat | tuple[FiniteFloat | Literal["none"], ...] | None
_Lags = Annotated[int, Field(ge=0, le=MAX_LAGS)] | None


class NARXOptions(NonlinearMethod):
    """An option that is None is chosen by cross-validation."""

    na: _Lags = Field(default=None, description="Past samples of each output")
    nb: _Lags = Field(default=None, description="Samples of each input")
    nk: Delay | tuple[Delay, ...] | None = Field(
        default=None, description="Delay in samples, for each input"
    )
    degree: Annotated[int, Field(ge=1, le=MAX_DEGREE)] | None = Field(
        default=None, description="The most factors in a term"
    )
    mapping: Literal["polynomial", "gaussian-process", "local-linear", "nadaraya-watson"] = Field(
        default="polynomial", description="The function of the past signals"
    )
    nonlinear_lags: _Lags = Field(
        default=None,
        description="How many of each signal's newest samples are multiplied with each other",
        json_schema_extra=ADVANCED,
    )
    max_terms: int = Field(
        default=150,
        ge=1,
        le=MAX_TERMS,
        description="The most terms in an equation",
        json_schema_extra=ADVANCED,
    )
    terms: str | tuple[str, ...] | None = Field(
        default=None,
        description="Fit just these terms, such as y(t-1), u(t-1)^2*y(t-2), 1",
        json_schema_extra=ADVANCED,
    )
    origin: Literal["auto", "mean", "zero"] = Field(
        default="auto",
        description="Measure the signals from here; auto takes zero if that needs fewer terms",
        json_schema_extra=ADVANCED,
    )
    focus: Literal["auto", "simulation", "prediction"] = Field(
        default="auto",
        description="Judge by free run or by one step; auto takes one step under feedback",
        json_schema_extra=ADVANCED,
    )
    refine: bool | None = Field(
        default=None,
        description="Minimise the free-run error after least squares: true or false",
        json_schema_extra=ADVANCED,
    )
    ensemble: bool = Field(
        default=True,
        description="On a short record, allow the median of a few models",
        json_schema_extra=ADVANCED,
    )
    saturation: Literal["auto", "sensor", "plant", "off"] = Field(
        default="auto",
        description="Whether the output limits are the sensor's or the plant's own",
        json_schema_extra=ADVANCED,
    )
    output_low: _Limit = Field(
        default=None,
        description="The lower limit of each output; by default where it is seen to clip",
        json_schema_extra=ADVANCED,
    )
    output_high: _Limit = Field(
        default=None,
        description="The upper limit of each output; by default where it is seen to clip",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        def given(*names: str) -> str:
            fields = type(self).model_fields
            return ", ".join(n for n in names if getattr(self, n) != fields[n].default)

        shape = "degree", "nonlinear_lags", "max_terms"
        if self.terms is not None and (idle := given("na", "nb", "nk", *shape)):
            raise FreerunError(f"terms fixes the equation, so {idle} cannot apply. Drop one side.")
        if self.mapping != "polynomial" and (idle := given(*shape, "terms", "origin", "refine")):
            raise FreerunError(f"Only mapping='polynomial' takes {idle}.")
        if self.saturation == "off" and (idle := given("output_low", "output_high")):
            raise FreerunError(f"saturation='off' has no limits, so {idle} cannot apply.")
        return self

    @property
    def label(self) -> str:
        return "NARX" if self.mapping == "polynomial" else "Kernel NARX"

    @property
    def equation(self) -> str:
        return "y(t) = f(y(t−1), …, u(t−nk), …) + e(t)"
