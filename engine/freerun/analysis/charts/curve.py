"""Curves of any length, thinned to what the screen can show without losing a peak."""

import numpy as np

from freerun.core import Floats

_BLOCK = 16  # values of one level that make one value of the next
_SHORT = 4096


class Curve:
    """A pyramid of minima and maxima. Build it on a job's thread: it reads every sample."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self.x, self.y = x, y
        self.ordered = len(x) > 1 and bool((x[1:] >= x[:-1]).all())
        self._levels = [(y, y)]
        while self.ordered and len(self._levels[-1][0]) > _SHORT:
            self._levels.append(_extremes(*self._levels[-1], _BLOCK))

    def within(self, left: float, right: float, pixels: int) -> tuple[Floats, Floats]:
        """The samples in view; where they are dense, the lowest and highest at each pixel."""
        x, low, high = self.envelope(left, right, pixels)
        return (x, low) if low is high else (np.repeat(x, 2), np.column_stack([low, high]).ravel())

    def envelope(self, left: float, right: float, pixels: int) -> tuple[Floats, Floats, Floats]:
        if not self.ordered:
            return self.x, self.y, self.y
        start = max(int(self.x.searchsorted(left, "right")) - 1, 0)
        stop = min(int(self.x.searchsorted(right)) + 1, len(self.x))
        per_pixel = (stop - start) // max(pixels, 1)
        if per_pixel < 3:
            y = self.y[start:stop]
            return self.x[start:stop], y, y
        level = min(int(np.log(per_pixel / 2) / np.log(_BLOCK)), len(self._levels) - 1)
        block = _BLOCK**level
        group = per_pixel // block
        # Groups start at fixed samples, so the picture does not shimmer as it pans.
        first = start // (block * group) * group
        lows, highs = (side[first : -(-stop // block)] for side in self._levels[level])
        low, high = _extremes(lows, highs, group)
        return self.x[first * block :: block * group][: len(low)], low, high

    def nearest(self, x: float) -> tuple[float, float]:
        """The sample nearest to x. Its value is NaN outside the curve."""
        if not self.ordered or not self.x[0] <= x <= self.x[-1]:
            return x, np.nan
        after = max(int(self.x.searchsorted(x)), 1)
        index = after - int(x - self.x[after - 1] < self.x[after] - x)
        return float(self.x[index]), float(self.y[index])


def _extremes(lows: Floats, highs: Floats, group: int) -> tuple[Floats, Floats]:
    starts = np.arange(0, len(lows), group)
    return np.fmin.reduceat(lows, starts), np.fmax.reduceat(highs, starts)
