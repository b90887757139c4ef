"""Results as chart descriptions, which any plotting library can draw."""
