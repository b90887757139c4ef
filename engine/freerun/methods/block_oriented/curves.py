"""Nonlinearities of each shape and size, laid over the values that x takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from freerun.core import Floats
from freerun.methods.block_oriented.candidate import Candidate, Curve
from freerun.methods.block_oriented.record import Record
from freerun.numerics.piecewise import Piecewise, Shape, basis

Form = tuple[Shape, int]
"""A shape with its number of coefficients."""
STRAIGHT: Form = ("polynomial", 2)
_SIZES: dict[Shape, tuple[int, ...]] = {
    "polynomial": (2, 3, 4, 6),
    "piecewise-linear": (2, 3, 4, 5, 6, 8, 12, 18),
    "spline": (2, 4, 6, 9, 13, 19, 28, 40),
}
_MOST_CORNERS_TRIED = 5  # unless that shape is asked for
_GRID, _POINTS = 400, 1000
_ROWS_A_KNOT = 15


@dataclass(frozen=True)
class Forms:
    """The forms that the options allow."""

    shape: Shape | None = None
    size: int | None = None

    def families(self, x: Floats) -> Iterator[list[Form]]:
        """Each shape's forms, from the smallest, for the values x."""
        levels = len(np.unique(x.round(6)))
        for shape, sizes in _SIZES.items():
            if self.shape == shape or (self.shape is None and not self.size):
                most = max(min(len(x) // _ROWS_A_KNOT, levels), 2)
                if self.shape is None and shape == "piecewise-linear":
                    most = min(most, _MOST_CORNERS_TRIED)
                least = 2 if self.shape or shape == "polynomial" else 3
                wanted = [self.size] if self.size else [n for n in sizes if least <= n <= most]
                yield [(shape, size) for size in wanted]

    def allow(self, curve: Curve, x: Floats) -> bool:
        if len(curve.c) > len(np.unique(x.round(6))):
            return False
        return self.shape in (None, curve.shape) and self.size in (None, len(curve.c))

    def first(self, rows: int) -> Form:
        """Pliant enough to tell the splits apart before the form is chosen."""
        if self.shape == "polynomial":
            return self.shape, self.size or 4
        return "spline", max(min(9, rows // (2 * _ROWS_A_KNOT), 3 * (self.size or 9)), 2)


def identity(x: Floats, form: Form) -> Curve:
    """f(x) = x, with the knots spread over these values."""
    shape, size = form
    knots = _spread(x, 2 if shape == "polynomial" else size)
    return Curve(shape, knots, np.eye(size)[1] if shape == "polynomial" else knots.copy())


def normalised(candidate: Candidate, record: Record) -> Candidate:
    """The same model, with x scaled to unit size."""
    size = float(np.sqrt(np.mean(candidate.inner(record.sample) ** 2))) or 1.0
    curve, noise = candidate.curve, candidate.noise.copy()
    powers = np.arange(len(curve.c)) * (curve.shape == "polynomial")
    noise[:1] -= np.log(size)
    return replace(
        candidate,
        first=candidate.first.scaled(1 / size),
        curve=Curve(curve.shape, curve.knots / size, curve.c * size**powers),
        noise=noise,
    )


def reshaped(function: Piecewise, x: Floats, form: Form) -> Curve:
    """The curve of this form that is closest to a function over the values x."""
    shape, size = form
    ordered = np.sort(x)
    points = ordered[np.linspace(0, len(x) - 1, _POINTS).astype(int)]
    if shape == "piecewise-linear":
        knots = _corners(points, function(points), size)
    else:
        knots = _spread(points, size if shape == "spline" else 2, function)
    # The even grid settles the curve where no value of x does.
    grid = np.linspace(knots[0], knots[-1], 4 * size)
    where, weights = np.append(points, grid), np.repeat([1, 0.1], [len(points), len(grid)])
    columns = basis(shape, knots, size)(where) * weights
    return Curve(shape, knots, np.linalg.lstsq(columns.T, function(where) * weights)[0])


def _spread(x: Floats, count: int, function: Piecewise | None = None) -> Floats:
    """Knots that lie closer where there are more values, and where the function bends."""
    low, high = float(x.min()), float(x.max())
    if count == 2 or high - low < 1e-9:
        return np.linspace(low, max(high, low + 1e-9), count)
    grid = np.linspace(low, high, _GRID)
    counts = np.histogram(x, grid)[0]
    density = np.convolve(counts, np.hanning(_GRID // 5), "same") ** 0.3
    if function is not None:
        bends = np.convolve(np.abs(np.diff(function.slope(grid))), np.hanning(15), "same") ** 0.5
        density = density * (1 + 2 * bends / (bends.mean() + 1e-4))
    share = np.append(0, np.cumsum(density + 0.1 * density.mean()))
    return np.interp(np.linspace(0, share[-1], count), share, grid)


def _corners(x: Floats, z: Floats, count: int) -> Floats:
    """Knots for straight pieces: each corner in turn goes where it helps most, twice over."""
    places = _spread(x, max(60, 4 * count))
    hinges = np.maximum(x - places[1:-1, None], 0)
    chosen: list[int] = []
    for step in range(3 * (count - 2)):
        if step >= count - 2:
            chosen.pop(0)
        taken = np.linalg.qr(np.array([np.ones(len(x)), x, *hinges[chosen]]).T)[0]
        left = hinges - hinges @ taken @ taken.T
        gains = (left @ z) ** 2 / ((left**2).sum(axis=1) + 1e-9)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return np.concatenate([places[:1], places[1:-1][sorted(chosen)], places[-1:]])
