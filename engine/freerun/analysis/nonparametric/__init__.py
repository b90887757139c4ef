"""What the data say before any model structure is chosen."""
