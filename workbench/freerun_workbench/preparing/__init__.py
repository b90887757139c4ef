"""The health check's findings, and the chain of steps."""
