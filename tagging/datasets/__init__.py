"""Readers and writers of the data files. Nothing here needs Django."""
