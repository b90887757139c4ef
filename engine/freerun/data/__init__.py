"""Recordings as they were read, and data sets as they are fitted."""
