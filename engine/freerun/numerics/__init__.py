"""Arrays in, arrays out: filters, least squares, the optimiser and compiled loops."""
