"""Whether a record opens with the plant at rest."""

import numpy as np

from freerun.core import Floats

_SHORTEST = 5  # samples of held input that can show a steady output
_FEW = 6
_HELD = 0.02  # of an input's range, which allows for a measured input's noise


def opens_steady(u: Floats, y: Floats) -> bool:
    """The inputs hold their first level for a while, and meanwhile no output goes anywhere.

    A step test need not hold for long: nobody steps a plant in the middle of a transient.
    """
    if not u.shape[1] or len(u) < 2 * _SHORTEST:
        return False
    # A busy input shows itself at once, which saves reading a long record.
    early = u[:200]
    if _held(early) < _SHORTEST and not is_step_test(early):
        return False
    held = _held(u)
    if held == len(u) or (held < _SHORTEST and not is_step_test(u)):
        return False
    # A smooth input that merely takes its time is not held: a hold ends briskly.
    if not (np.abs(u[: held + held // 2 + 2] - u[0]) > 4 * _HELD * np.ptp(u, axis=0)).any():
        return False
    return all(_is_steady(output, held) for output in y.T)


def opening_level(u: Floats) -> Floats:
    level: Floats = np.median(u[: _held(u)], axis=0)
    return level


def _held(u: Floats) -> int:
    moved = (np.abs(u - u[0]) > _HELD * np.ptp(u, axis=0)).any(axis=1)
    return int(moved.argmax()) if moved.any() else len(u)


def is_step_test(u: Floats) -> bool:
    """Each input moves only a few times."""
    ranges = np.fmax.reduce(u) - np.fmin.reduce(u)

    def moves(rows: Floats) -> int:
        return int((np.abs(np.diff(rows, axis=0)) > 2 * _HELD * ranges).sum(axis=0).max(initial=0))

    # A slow, smooth input never jumps, and shows its moves only from afar.
    return moves(u) <= _FEW and moves(u[:: len(u) // 64 or 1]) <= 3 * _FEW


def _is_steady(y: Floats, held: int) -> bool:
    opening = y[:held][np.isfinite(y[:held])]
    known = y[np.isfinite(y)]
    if len(opening) < 2 or (len(known) < 2 * held and held < _SHORTEST):
        return len(opening) > 0
    ramp = np.linspace(-0.5, 0.5, len(opening))
    drift = float(ramp @ opening / (ramp @ ramp))
    scatter = float(np.std(opening - drift * ramp))
    noise = max(scatter, float(np.median(np.abs(np.diff(known[:5000], 2)))) / 1.65)
    lag = min(len(opening) - 1, len(known) // 2)
    usual = float(np.sqrt(np.mean((known[lag:] - known[:-lag]) ** 2)))
    return abs(drift) <= max(0.1 * usual, 3 * noise / float(np.sqrt(ramp @ ramp)))
