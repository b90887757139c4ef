"""Editors for typed choices, and forms made from declared options."""
