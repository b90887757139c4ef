"""Every module that defines a part of a study. Importing one makes its kinds known."""

from freerun.studies import experiment, measures, noise, scattered, signals, structure, truths

__all__ = ["experiment", "measures", "noise", "scattered", "signals", "structure", "truths"]
