"""From the window to files and the clipboard, and saved models back in."""
