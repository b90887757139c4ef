"""Estimators, one module or folder each. A method is its options."""
