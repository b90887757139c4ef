"""One transfer function from s to q and back. Time is in samples, and powers rise."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.polynomial import polynomial

from freerun.core import Complexes, Floats
from freerun.numerics.filters import from_roots
from freerun.numerics.realisation import Realisation, monic_from, roots_in_s, trimmed
from freerun.numerics.states import run_states

Hold = Literal["zoh", "foh", "tustin"]
_ROUNDING = 1e-9
_MISMATCH = 1e-4  # of the frequency response: more means that there is no equivalent


@dataclass
class NoEquivalent(Exception):
    reason: str
    tustin_has_one: bool


def discrete_fraction(b: Floats, a: Floats, dead_time: float, hold: Hold) -> tuple[Floats, Floats]:
    """Exact for any dead time, but that Tustin's rule takes an all-pass for its fraction."""
    if hold == "tustin":
        whole = math.floor(dead_time + _ROUNDING)
        if (half := (dead_time - whole) / 2) > _ROUNDING:
            b, a = np.convolve(b, [1, -half]), np.convolve(a, [1, half])
        top, bottom = (p @ _bilinear(len(a) - 1)[: len(p)] for p in (b, a))
        return np.append(np.zeros(whole), top / bottom[0]), bottom / bottom[0]
    f = np.append(1.0, from_roots(np.exp(roots_in_s(a)), len(a) - 1))
    # A first-order hold is the forward difference of a zero-order hold of G(s) / s.
    states = Realisation(np.append(0, a) if hold == "foh" else a)
    system, delay = states.sampled(states.readouts(b[None]), dead_time)
    pulse = np.eye(1, states.order + 1)
    response = run_states(system, np.zeros(states.order), pulse)[0]
    if hold == "foh":
        response = np.diff(response, prepend=0)
    top = np.append(np.zeros(delay), np.convolve(response, f)[: len(response)])
    return top[1:] if hold == "foh" else top, f


def _bilinear(order: int) -> Floats:
    """Row k is s^k (1 + x)^order, for s = 2 (1 - x) / (1 + x)."""
    power = polynomial.polypow
    return np.array(
        [np.convolve(power([2, -2], k), power([1, 1], order - k)) for k in range(order + 1)], float
    )


def continuous_fraction(
    response: Callable[[Floats], Complexes], poles: Complexes, zeros: int, delay: int, hold: Hold
) -> tuple[Floats, Floats, float]:
    """A numerator, a monic denominator and a dead time. `response` takes turns a sample.

    The poles map one by one. The numerator is then linear in the frequency response, which is
    far better conditioned than the coefficients are when the poles crowd around 1.
    """
    mapped = _mapped(poles, zeros, hold)
    order, a = len(mapped), monic_from(np.where(np.abs(mapped) < _ROUNDING**1.5, 0, mapped))
    slowest = np.abs(mapped[np.abs(mapped) > _ROUNDING]).min(initial=1)
    turns = np.geomspace(0.0173 * slowest, 0.437, 8 * order + 8)
    z, wanted = np.exp(2j * np.pi * turns), response(turns)
    weights = 1 / (np.abs(wanted) + 1e-6 * np.abs(wanted).max())

    def numerator(dead_time: float, count: int = order + 1) -> tuple[Floats, float]:
        basis = _responses(a, dead_time, hold, z)[:, :count] * weights[:, None]
        sizes, target = np.abs(basis).max(axis=0), wanted * weights
        stacked = np.vstack([basis.real, basis.imag]) / sizes
        shares = np.linalg.lstsq(stacked, np.append(target.real, target.imag))[0]
        shares[np.abs(shares) < 10 * _ROUNDING] = 0
        return shares / sizes, float(np.abs(basis @ (shares / sizes) - target).max())

    # With as many zeros as poles, all of the delay is dead time. Otherwise the hold explains one
    # sample of it.
    dead_time = float(delay if zeros >= order else max(delay - 1, 0))
    if hold == "zoh" and 0 < order == zeros and delay:
        dead_time = _with_fewest_zeros(lambda time: numerator(time)[0], delay)
    b, mismatch = numerator(dead_time, order + dead_time.is_integer())
    if not mismatch < _MISMATCH:
        raise NoEquivalent("rounding spoils it at this order", False)
    return trimmed(b), a, dead_time


def _mapped(poles: Complexes, zeros: int, hold: Hold) -> Complexes:
    if hold == "tustin":
        if (np.abs(poles + 1) < _ROUNDING).any():
            raise NoEquivalent("it has a pole at −1", False)
        return np.append(2 * (poles - 1) / (poles + 1), [-2.0] * (zeros - len(poles)))
    if len(negative := poles[(poles.real < 0) & (poles.imag == 0)]):
        raise NoEquivalent(f"it has a pole at {negative[0].real:.3g}, on the negative axis", True)
    if zeros > len(poles):
        raise NoEquivalent(f"it has more zeros ({zeros}) than poles ({len(poles)})", True)
    return np.log(poles)


def _with_fewest_zeros(numerator: Callable[[float], Floats], delay: int) -> float:
    """The dead time, within the last sample, at which the numerator's top powers vanish."""
    from scipy.optimize import brentq

    times = delay - np.linspace(0, 1 - 1e-6, 11)
    for power, values in list(enumerate(np.array([numerator(time) for time in times]).T))[1:]:
        for k in np.flatnonzero(values[:-1] * values[1:] <= 0):
            time = brentq(
                lambda t, p=power: float(numerator(t)[p]), times[k + 1], times[k], xtol=1e-13
            )
            if not numerator(time)[power + 1 :].any():
                return float(time)
    return float(delay)


def _responses(a: Floats, dead_time: float, hold: Hold, z: Complexes) -> Complexes:
    """Of each s^k / A(s), sampled, as (frequencies, powers)."""
    if hold == "tustin":
        powers = np.vander(2 * (z - 1) / (z + 1), len(a), increasing=True)
        return np.asarray(powers * (z**-dead_time / (powers @ a))[:, None], complex)
    states = Realisation(np.append(0, a) if hold == "foh" else a)
    system, delay = states.sampled(states.readouts(np.eye(len(a))), dead_time)
    n = states.order
    moved = np.linalg.solve(z[:, None, None] * np.eye(n) - system[:n, :n], system[:n, n:])
    factor = z ** -float(delay) * (z - 1 if hold == "foh" else 1)
    return np.asarray((system[n:, :n] @ moved + system[n:, n:])[..., 0] * factor[:, None], complex)
