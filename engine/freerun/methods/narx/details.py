from freerun.core import Array, Value


class TermShares(Value):
    """For each parameter, from the one-step errors on the estimation data."""

    kind = "term-shares"

    explained: Array  # the error reduction ratio: its share of the output, in order of selection
    growth: Array  # the factor by which the error's variance grows without it, the rest refitted


class Contenders(Value):
    """The models that were compared. Errors are RMS, as shares of the output's deviation."""

    kind = "narx-contenders"

    by_free_run: bool
    sizes: Array  # terms, or a kernel map's regressors
    degrees: tuple[int, ...]  # 0 for a kernel map
    refined: tuple[bool, ...]
    errors: Array
    chosen_size: float
    chosen_error: float
