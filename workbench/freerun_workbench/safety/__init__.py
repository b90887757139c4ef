"""What keeps a crash or a fault from costing work."""
