"""The sizes past which a file is refused."""

from freerun.core import FreerunError

MAX_VALUES = 200_000_000
MAX_COLUMNS = 2000
MAX_SIGNALS = 20_000
VALUE_BYTES = 8


def check_size(values: float) -> None:
    if values > MAX_VALUES:
        raise FreerunError(
            f"It holds about {values:.2g} values, and the limit is {MAX_VALUES:.0e}. Split the "
            "file, or export fewer channels or a lower rate."
        )


def weight(count: int, bytes_each: int) -> float:
    """What an array counts towards the limit. Wide items, such as records, count as several."""
    return count * max(1, bytes_each / VALUE_BYTES)
