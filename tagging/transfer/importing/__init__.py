"""Imports data from files (import_data) or from records built in Python (store_records)."""

from tagging.transfer.importing.files import import_data
from tagging.transfer.importing.storing import Stored, store_records

__all__ = ["Stored", "import_data", "store_records"]
