"""Searches over model structures."""
