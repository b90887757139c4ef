"""The desktop window of Freerun."""
