from typing import Literal

from pydantic import Field

from freerun.methods.base import ADVANCED
from freerun.methods.dynamic.method import DynamicMethod
from freerun.methods.dynamic.options import Delay
from freerun.numerics.subspace import Weighting

MAX_ORDER = 50


class StateSpaceOptions(DynamicMethod):
    order: int | None = Field(
        default=None,
        ge=1,
        le=MAX_ORDER,
        description="The number of states; left empty, the fewest that the data support",
    )
    focus: Literal["auto", "simulation", "prediction"] = Field(
        default="auto",
        description="Which error to minimise; auto predicts only under feedback or with no steady "
        "state",
    )
    delay: Delay | tuple[Delay, ...] | None = Field(
        default=None,
        description="Samples by which each input is held back before it reaches the states; left "
        "empty, estimated",
    )
    feedthrough: bool | None = Field(
        default=None,
        description="Estimate D, so that an input acts within its own sample; left empty, only "
        "where the data show it",
        json_schema_extra=ADVANCED,
    )
    weighting: Literal["auto"] | Weighting = Field(
        default="auto",
        description="The subspace method; auto is CVA, or under feedback SSARX",
        json_schema_extra=ADVANCED,
    )
    horizon: int | None = Field(
        default=None,
        ge=2,
        le=1000,
        description="Samples of the past, and of the future, that the subspace method relates",
        json_schema_extra=ADVANCED,
    )
    refine: bool = Field(
        default=True,
        description="Go on from the subspace estimate to the least error, with standard errors",
        json_schema_extra=ADVANCED,
    )
    stable: bool = Field(
        default=True,
        description="Keep the model stable unless the data clearly say that the plant is not",
        json_schema_extra=ADVANCED,
    )
