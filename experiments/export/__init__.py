"""A study's data and report as files that can be published."""

from experiments.export.files import export_study, zip_study

__all__ = ["export_study", "zip_study"]
