"""Failures that pass by themselves, or once there is room: a full disk, a locked or unreachable database."""

import errno
import sqlite3
from enum import Enum

from django import db
from django.contrib.sessions.backends.base import UpdateError
from django.db.migrations.exceptions import MigrationSchemaMissing


class Outage(Enum):
    FULL = "The disk is full"
    FAULTY = "The database’s files can’t be read or written, and its disk may be full"
    LOCKED = "The database is locked by another writer"
    READ_ONLY = "The database or its disk is read-only"
    UNREACHABLE = "The database can’t be reached"


_OF_SYSTEM = {errno.ENOSPC: Outage.FULL, errno.EDQUOT: Outage.FULL, errno.EROFS: Outage.READ_ONLY}
_OF_SQLITE = {
    sqlite3.SQLITE_FULL: Outage.FULL,
    sqlite3.SQLITE_IOERR: Outage.FAULTY,
    sqlite3.SQLITE_CANTOPEN: Outage.FAULTY,
    sqlite3.SQLITE_BUSY: Outage.LOCKED,
    sqlite3.SQLITE_READONLY: Outage.READ_ONLY,
}
# By the start of the SQLSTATE. A deadlock or a slow statement is our own fault, so neither is here.
_OF_POSTGRESQL = {
    "53100": Outage.FULL,
    "58030": Outage.FAULTY,
    "55P03": Outage.LOCKED,
    "25006": Outage.READ_ONLY,
    "53300": Outage.UNREACHABLE,
    "57P": Outage.UNREACHABLE,
    "08": Outage.UNREACHABLE,
}


def outage_in(error: BaseException | None) -> Outage | None:
    """None for any other error, which trying again would not mend."""
    if isinstance(error, OSError):
        return _OF_SYSTEM.get(error.errno or 0)
    if isinstance(error, UpdateError | MigrationSchemaMissing):
        return outage_in(error.__context__)
    if isinstance(error, db.Error):
        # An outage may end the transaction, and then Django's rolling back fails in its turn.
        return _of_database(error) or outage_in((error.__cause__ or error).__context__)
    return None


def explain_outage(error: BaseException) -> str | None:
    """One line for whoever runs the site."""
    if not (outage := outage_in(error)):
        return None
    detail = str(error).strip().partition("\n")[0]
    return f"{outage.value} ({detail})." if detail else f"{outage.value}."


def _of_database(error: db.Error) -> Outage | None:
    cause = error.__cause__
    if isinstance(cause, sqlite3.Error):
        code = getattr(cause, "sqlite_errorcode", 0)
        # That one comes of writing in a transaction that was begun for reading.
        return None if code == sqlite3.SQLITE_BUSY_SNAPSHOT else _OF_SQLITE.get(code & 0xFF)
    if state := getattr(cause, "pgcode", None):
        return next((outage for start, outage in _OF_POSTGRESQL.items() if state.startswith(start)), None)
    # No server gave this error, so none answered.
    is_silence = isinstance(error, db.OperationalError) or "connection" in str(error)
    return Outage.UNREACHABLE if hasattr(cause, "pgcode") and is_silence else None
