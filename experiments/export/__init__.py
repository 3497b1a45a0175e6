"""A study's data and report as files that can be published."""
