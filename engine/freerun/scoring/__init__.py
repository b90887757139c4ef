"""Which samples are scored, how a run starts on them, and the error measures."""
