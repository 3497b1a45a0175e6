"""Bringing data in: from files with import_data, or from records with store_records."""

from tagging.services.importing.files import import_data
from tagging.services.importing.storing import Stored, store_records

__all__ = ["Stored", "import_data", "store_records"]
