"""Bayesian ARX: the posterior in closed form, along time, and over subsets of regressors."""

from freerun.methods.bayesian.method import BayesianARX

__all__ = ["BayesianARX"]
