"""Delimited and whitespace text."""
