"""Turns what the selectors read into the tables and figures of pages, commands and exports.

`table` and `figure` are the parts, and every other module builds one page's from them.
"""
