"""Parses the values in cells: ids, numbers and times."""
