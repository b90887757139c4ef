"""The docks, the start screen and the status bar."""
