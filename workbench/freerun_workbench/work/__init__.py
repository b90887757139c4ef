"""The open session and the work done on it. No widgets."""
