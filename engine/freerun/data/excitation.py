"""Whether the inputs move enough, and apart enough, to tell what is asked of them."""

import numpy as np

from freerun.core import Diagnostic, Floats, Integers, Mask
from freerun.data.dataset import Dataset
from freerun.numerics.regressors import Regressors, lagged, runs_of, span

_FAINT = 1e-4  # a direction with under 1 % of the amplitude is taken for sensor noise
_MOST_CHECKED = 12


def complete_rows(signal: Floats) -> Mask:
    complete: Mask = np.logical_and.reduce(np.isfinite(signal), axis=1)
    return complete


def unbroken_stretches(data: Dataset, signal: Floats) -> list[slice]:
    """The rows of each stretch, within one experiment, where `signal` has no missing value."""
    stretches = []
    for rows in data.rows:
        part = signal[rows]
        with np.errstate(invalid="ignore", over="ignore"):
            complete = np.isfinite(part.sum())
        runs = span(0, len(part)) if complete else runs_of(complete_rows(part))
        stretches += [slice(rows.start + int(a), rows.start + int(b)) for a, b in runs]
    return stretches


def excitation_order(inputs: list[Floats], wanted: int) -> int:
    """How many coefficients, up to `wanted`, one input's experiments can determine: 2 a sine.

    A sum of k sines has rank 2k at any set of lags. The lags are spread widely, since at close
    lags a smooth but rich signal would seem poor too.
    """
    wanted_here = min(wanted, _MOST_CHECKED)
    longest = max(map(len, inputs))
    reach = min(longest // 8, 4000)
    if wanted < 2 or reach < wanted_here:
        return wanted
    lags = np.arange(wanted_here)
    lags += (np.linspace(0, 1, wanted_here) ** 1.5 * (reach - wanted_here)).astype(int)
    columns = lagged((0, lags), (1, [0]))
    for rows in (512, longest):  # the first rows usually settle it
        heads = [u[: reach + rows] for u in inputs if len(u) > reach]
        gram = sum(_gram(u, columns, reach) for u in heads)
        assert isinstance(gram, np.ndarray)
        centred = gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1]) / gram[-1, -1]
        powers = np.linalg.eigvalsh(centred)
        order = int(np.count_nonzero(powers > _FAINT * powers[-1]))
        if order >= wanted_here:
            return wanted
    # Steps are rich in their edges, which spread lags do not see.
    moves = sum(np.count_nonzero(np.diff(u)) for u in inputs)
    return wanted if moves < 0.1 * sum(map(len, inputs)) else order


def _gram(u: Floats, columns: Integers, reach: int) -> Floats:
    signals = np.ones((2, len(u)))
    signals[0] = u - u[0]
    return Regressors(signals, columns, span(reach, len(u))).gram()


def check_excitation(data: Dataset, stretches: list[slice], wanted: list[int]) -> list[Diagnostic]:
    """`wanted` is the number of coefficients that each input must determine."""
    found = []
    for j, (channel, count) in enumerate(zip(data.inputs, wanted, strict=True)):
        order = excitation_order([data.u[rows, j] for rows in stretches], count)
        if order < count:
            message = (
                f"Input '{channel.name}' is too poor for these orders: it can determine about "
                f"{order} coefficients, and the model asks for {count}. Lower the orders, or "
                "record with a richer input, such as a random binary signal."
            )
            found.append(Diagnostic(name="poor-input", message=message))
    names = collinear_inputs(data, stretches, [j for j, count in enumerate(wanted) if count])
    return [*found, collinearity(names)] if names else found


def collinear_inputs(data: Dataset, stretches: list[slice], used: list[int]) -> list[str]:
    """The names of a group of the used inputs in which one follows from the others."""
    if len(used) < 2:
        return []
    u = np.concatenate([data.u[rows][:, used] for rows in stretches])
    with np.errstate(all="ignore"):
        powers, mixes = np.linalg.eigh(np.nan_to_num(np.corrcoef(u.T), nan=0.0))
    names = [data.inputs[j].name for j, w in zip(used, mixes[:, 0], strict=True) if w**2 > 0.02]
    return names if powers[0] < _FAINT and len(names) > 1 else []


def collinearity(names: list[str]) -> Diagnostic:
    message = (
        f"Inputs {', '.join(map(repr, names))} move together, so their effects cannot be told "
        "apart. Leave one out, or move them independently."
    )
    return Diagnostic(name="collinear-inputs", message=message)
