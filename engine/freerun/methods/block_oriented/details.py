"""What a Wiener-Hammerstein fit found on its way, for charts and tables."""

from freerun.core import Array, Value
from freerun.methods.base import Method
from freerun.models.polynomial import PolynomialModel
from freerun.models.wiener_hammerstein import WienerHammersteinModel


class BlockSplit(Value):
    """One way to share the poles and zeros, with only the nonlinearity fitted."""

    kind = "block-split"

    b_in: Array
    f_in: Array
    b_out: Array
    f_out: Array
    error: float  # the weighted RMS error on estimation data, relative to the best split's


class RankedSplits(Value):
    kind = "ranked-splits"

    splits: tuple[BlockSplit, ...]  # the best first
    tried: int
    method: Method  # as asked for; with `split` set to a rank, it refines that split


class Stages(Value):
    """The simpler models from which the search went on."""

    kind = "block-stages"

    linear: PolynomialModel
    least_squares: WienerHammersteinModel | None  # None where that is the result


class InnerDensity(Value):
    """A histogram of the nonlinearity's input on the estimation data, process noise aside."""

    kind = "inner-density"

    edges: Array
    counts: Array


class NoiseVerdict(Value):
    """BICs less that of coloured Gaussian noise at the output. Lower is better."""

    kind = "noise-verdict"

    process: float
    other: float  # output noise with heavy tails, or with a spread that follows the output
