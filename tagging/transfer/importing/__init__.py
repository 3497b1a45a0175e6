"""Bringing data in: from files with import_data, or from records with store_records."""

from tagging.transfer.importing.files import import_data
from tagging.transfer.importing.storing import Stored, store_records

__all__ = ["Stored", "import_data", "store_records"]
