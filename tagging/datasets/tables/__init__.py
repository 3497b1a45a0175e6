"""Finds files, recognises their headers, and splits them into rows."""
