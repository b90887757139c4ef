"""State-space models: a subspace estimate, refined by prediction error."""

from freerun.methods.state_space.method import StateSpace

__all__ = ["StateSpace"]
