"""One BLAS thread for searches that make thousands of small calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  # has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """On a busy machine the threads wait for each other, which makes such work ten times slower."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
