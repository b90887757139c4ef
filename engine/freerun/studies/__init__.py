"""Monte Carlo studies. A bootstrap is a study whose truth is a fitted model."""
