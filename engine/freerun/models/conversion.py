"""Between discrete and continuous time. The noise model is left behind."""

from typing import Any, get_args

import numpy as np

from freerun.core import Complexes, Floats, FreerunError
from freerun.models.base import Linear, Model
from freerun.models.continuous import ContinuousModel
from freerun.models.linear import LinearModel
from freerun.models.polynomial import PolynomialModel
from freerun.models.transfer_function import TransferFunctionModel
from freerun.numerics.holds import Hold, NoEquivalent, continuous_fraction, discrete_fraction

HOLDS = {"zoh": "zero-order hold", "foh": "first-order hold", "tustin": "Tustin's rule"}
MAX_ORDER = 20
_MOST_DELAY = 10_000_000  # samples
_FAINT = 1e-10  # of an impulse response's first values


def to_continuous(model: Model, hold: Hold = "zoh") -> ContinuousModel:
    """The transfer functions in s, with dead times, that give this model when they are sampled.

    `hold` says what the inputs did between samples: "zoh" held still and "foh" ran straight.
    "tustin" is the bilinear approximation, which exists for nearly any model.
    """
    _check(model, hold)
    if isinstance(model, ContinuousModel):
        return model
    found = [[continuous_pair(model, i, j, hold) for j in _inputs(model)] for i in _outputs(model)]
    b = _stacked([[pair[0] for pair in row] for row in found])
    a = _stacked([[pair[1] for pair in row] for row in found])
    return TransferFunctionModel(
        **_shared(model),
        sample_time=model.sample_time,
        b=b,
        a=a,
        dead_time=np.array([[pair[2] for pair in row] for row in found]),
        drift=_drift(model),
        d=np.ones((len(model.outputs), 1)),
    )


def to_discrete(
    model: Model, sample_time: float | None = None, hold: Hold = "zoh"
) -> PolynomialModel:
    """B(q) / F(q) for each pair, at the model's own sample time unless another is given.

    A discrete model goes through continuous time, with the same hold both ways.
    """
    source, step = (
        to_continuous(model, hold),
        model.sample_time if sample_time is None else sample_time,
    )
    if not 0 < step < np.inf:
        raise FreerunError(f"The sample time is {step}, but it must be above zero.")
    if source.dead_time.max() > _MOST_DELAY * step:
        raise FreerunError(f"The dead time is over {_MOST_DELAY} such samples. Take longer ones.")
    if source.drift.any():
        raise FreerunError(
            "This model drifts at its operating point, which B(q) / F(q) cannot hold. Convert "
            "model.replace(drift=0 * model.drift) to leave that out."
        )
    found = [
        [discrete_pair(source, i, j, step, hold) for j in _inputs(model)] for i in _outputs(model)
    ]
    b, f = (_stacked([[pair[k] for pair in row] for row in found]) for k in (0, 1))
    ones = np.ones((len(model.outputs), 1))
    return PolynomialModel(
        **_shared(model),
        sample_time=step,
        a=np.eye(len(ones))[:, :, None],
        b=b,
        f=f,
        c=ones,
        d=ones,
        bias=np.zeros(len(ones)),
    )


def continuous_pair(
    model: Model, output: int, input: int, hold: Hold
) -> tuple[Floats, Floats, float]:
    """One pair's numerator and denominator, in rising powers of s, and its dead time."""
    assert isinstance(model, Linear)
    poles, step = model.poles(output, input), model.sample_time
    first = model.impulse_response(model.delay(output, input) + len(poles) + 2)[:, output, input]
    if not first.any():
        return np.zeros(1), np.ones(1), 0.0
    delay = int((np.abs(first) > _FAINT * np.abs(first).max()).argmax())

    def response(turns: Floats) -> Complexes:
        return model.frequency_response(turns / step)[:, output, input]

    try:
        if max(len(poles), zeros := len(model.zeros(output, input))) > MAX_ORDER:
            raise NoEquivalent(f"its order is over {MAX_ORDER}, so rounding would spoil it", False)
        b, a, dead_time = continuous_fraction(response, poles, zeros, delay, hold)
    except NoEquivalent as error:
        raise FreerunError(
            f"{model.inputs[input].name} → {model.outputs[output].name} has no equivalent in "
            f"continuous time by {HOLDS[hold]}: {error.reason}. "
            + ("Use hold='tustin', or fit" if error.tustin_has_one else "Fit")
            + " a TransferFunction to the data."
        ) from None
    powers = step ** (np.arange(len(a)) - len(a) + 1.0)
    return b * powers[: len(b)], a * powers, dead_time * step


def discrete_pair(
    model: ContinuousModel, output: int, input: int, step: float, hold: Hold
) -> tuple[Floats, Floats]:
    """One pair's B and F, in rising powers of the delay."""
    b, a = (p * step ** -np.arange(len(p), dtype=float) for p in model.fraction(output, input))
    return discrete_fraction(b, a, model.dead_time[output, input] / step, hold)


def _check(model: Model, hold: Hold) -> None:
    if hold not in get_args(Hold):
        raise FreerunError(f"There is no hold '{hold}'. The holds are: {', '.join(HOLDS)}.")
    if not isinstance(model, Linear) or not model.inputs:
        raise FreerunError("Only a linear model with an input can be converted.")
    if isinstance(model, LinearModel) and not model.knows_gain:
        raise FreerunError("The input never moved, so the response is unknown. Set input_before.")


def _drift(model: Model) -> Floats:
    """The slope at which the free run ends up at the operating point."""
    run = model.simulate(np.tile(model.input_offset, (1000, 1)))
    return np.asarray((run[-1] - run[-2]) / model.sample_time)


def _shared(model: Model) -> dict[str, Any]:
    names = "inputs", "outputs", "time_unit", "input_offset", "output_offset"
    noise = model.noise_variance if isinstance(model, LinearModel) else np.ones(len(model.outputs))
    return {name: getattr(model, name) for name in names} | {"noise_variance": noise}


def _inputs(model: Model) -> range:
    return range(len(model.inputs))


def _outputs(model: Model) -> range:
    return range(len(model.outputs))


def _stacked(polynomials: list[list[Floats]]) -> Floats:
    width = max(len(p) for row in polynomials for p in row)
    return np.array([[np.pad(p, (0, width - len(p))) for p in row] for row in polynomials])
