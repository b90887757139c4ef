"""What all linear dynamic methods share: the start, the operating point and the diagnostics."""
