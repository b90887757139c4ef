"""The colours of charts on white: on paper, and in the window's light theme."""

ROLES = {
    "measured": "#4a5361",
    "input": "#5b7fa6",
    "guide": "#8892a0",
    "estimation": "#2f7ed8",
    "validation": "#e08a1e",
}
MODELS = ("#1273d4", "#e8650d", "#0f9d6b", "#c2409a", "#b08900", "#7a5bd6", "#0aa2c0", "#d03434")


def model_colour(key: int) -> int:
    """A result keeps one colour everywhere."""
    return key - 1
