"""Models, figures, tables and reports, for use outside Freerun."""
