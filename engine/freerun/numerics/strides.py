"""A coarser look at oversampled signals, whose slow poles hide from short lags."""

from freerun.core import Floats


def time_scale(y: Floats) -> int:
    """The lag, to a factor of two, at which a centred signal has forgotten half of itself."""
    lag = 1
    while 8 * lag < len(y) and y[lag:] @ y[:-lag] > 0.5 * (y @ y):
        lag *= 2
    return lag


def block_means(signals: Floats, stride: int) -> Floats:
    """Of signals as (channels, samples)."""
    blocks = signals.shape[1] // stride
    means: Floats = signals[:, : blocks * stride].reshape(len(signals), blocks, stride).mean(axis=2)
    return means
