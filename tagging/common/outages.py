"""Outages are failures that are not bugs: a full disk, or a locked, read-only or unreachable database."""

import errno
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

BEST_EFFORT_TIMEOUT_MS = 1_000

logger = logging.getLogger(__name__)

FULL = "The disk is full"
FAULTY = "The database’s files can’t be read or written, and its disk may be full"
LOCKED = "The database is locked by another writer"
READ_ONLY = "The database or its disk is read-only"
UNREACHABLE = "The database can’t be reached"

_BY_ERRNO = {errno.ENOSPC: FULL, errno.EDQUOT: FULL, errno.EROFS: READ_ONLY}
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: FAULTY,
    sqlite3.SQLITE_CANTOPEN: FAULTY,
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_READONLY: READ_ONLY,
}
# Each key is the start of a SQLSTATE. Deadlocks and slow statements are our bugs, so they are not here.
_BY_SQLSTATE = {
    "53100": FULL,
    "58030": FAULTY,
    "55P03": LOCKED,
    "25006": READ_ONLY,
    "53300": UNREACHABLE,
    "57P": UNREACHABLE,
    "08": UNREACHABLE,
}


def outage_in(error: BaseException | None) -> str | None:
    """Name the outage behind an exception, if any. Django often wraps it, as when the rollback fails too."""
    if error is None:
        return None
    return _classify(error) or outage_in(error.__cause__ or error.__context__)


def explain_outage(error: BaseException) -> str | None:
    """One line for whoever runs the site, or None if the error is not an outage."""
    if not (outage := outage_in(error)):
        return None
    detail = str(error).strip().partition("\n")[0]
    return f"{outage} ({detail})." if detail else f"{outage}."


@dataclass
class Attempt:
    failed: bool = False


@contextmanager
def best_effort() -> Iterator[Attempt]:
    """For writes that a page can do without. They wait only briefly for a lock, and an outage skips them."""
    attempt = Attempt()
    if connection.in_atomic_block:
        # An outage may abort the outer transaction, so its owner must see the error.
        yield attempt
        return
    with ExitStack() as stack, connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"PRAGMA busy_timeout = {BEST_EFFORT_TIMEOUT_MS}")
            stack.callback(set_lock_timeout, connection)
        else:
            # Behind PgBouncer, a plain SET would reach other clients.
            stack.enter_context(transaction.atomic())
            cursor.execute(f"SET LOCAL lock_timeout = {BEST_EFFORT_TIMEOUT_MS}")
        short_timeout = stack.pop_all()
    try:
        with short_timeout:
            yield attempt
    except Exception as error:
        if not (explanation := explain_outage(error)):
            raise
        attempt.failed = True
        logger.warning("Skipped an optional write. %s", explanation)


def set_lock_timeout(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """A receiver of `connection_created`. By default PostgreSQL waits for a lock for ever."""
    setting = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
    with connection.cursor() as cursor:
        cursor.execute(f"{setting} = {settings.TAGLENS_LOCK_SECONDS * 1_000:.0f}")


def _classify(error: BaseException) -> str | None:
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno or 0)
    if code := getattr(error, "sqlite_errorcode", 0):
        # BUSY_SNAPSHOT is a bug: a write in a transaction that was begun for reading.
        return None if code == sqlite3.SQLITE_BUSY_SNAPSHOT else _BY_SQLITE_CODE.get(code & 0xFF)
    if state := getattr(error, "pgcode", None):
        return next((outage for start, outage in _BY_SQLSTATE.items() if state.startswith(start)), None)
    # psycopg2 gives no SQLSTATE when no server answered.
    no_answer = getattr(error.__cause__, "pgcode", "") is None
    return UNREACHABLE if no_answer and isinstance(error, OperationalError | InterfaceError) else None
