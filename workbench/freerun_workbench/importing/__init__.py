"""The import view: files on their way into the session."""
