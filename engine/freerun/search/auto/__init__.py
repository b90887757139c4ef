"""From a data set alone to a model: candidates of every family, judged on held-out rows."""

from freerun.search.auto.method import Auto

__all__ = ["Auto"]
