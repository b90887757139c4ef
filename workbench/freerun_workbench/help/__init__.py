"""The Help menu and the manual, which needs no network."""
