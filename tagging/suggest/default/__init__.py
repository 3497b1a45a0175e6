"""The model that sites use."""
