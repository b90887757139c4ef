"""One module for each file format other than text."""
