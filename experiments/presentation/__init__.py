"""Turns what the selectors read into the tables and figures of pages, commands and exports."""
