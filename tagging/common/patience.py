"""How long a request waits for the database, and what it can do without."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from django import db
from django.db import connection

from tagging.common.outages import Outage, explain_outage, outage_in

# Seconds to wait for a lock: as a rule, and once this process has waited in vain and not written since.
# Without the second, every thread would soon be waiting, and none be left for those who only read.
ACT_WAITS = (20.0, 1.0)
PAGE_WAITS = (3.0, 0.05)
LOG_EVERY_SECONDS = 60
_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
_NO_TRANSACTION = 0

logger = logging.getLogger(__name__)


@dataclass
class _Process:
    found_locked: bool = False
    wrote_at: float = float("-inf")
    logged_at: float = float("-inf")


@dataclass
class _Request:
    only_reads: bool
    waits: tuple[float, float]
    sqlite_wait: float | None = None  # None while the connection has its own

    def run_statement(
        self, execute: Callable[..., Any], sql: str, params: Any, many: bool, about: Any
    ) -> Any:
        seconds = self.waits[_process.found_locked]
        began_at = time.monotonic()
        try:
            result = execute(self._within(seconds, sql, about["cursor"]), params, many, about)
        except db.Error as error:
            # If other threads wrote meanwhile, the database is only busy, and short waits would refuse acts.
            _process.found_locked |= outage_in(error) is Outage.LOCKED and _process.wrote_at < began_at
            raise
        if sql.startswith(_WRITES):
            _process.found_locked = False
            _process.wrote_at = time.monotonic()
        return result

    def _within(self, seconds: float, sql: str, cursor: Any) -> str:
        if connection.vendor == "sqlite":
            if seconds != (self.sqlite_wait or _usual_sqlite_wait()):
                _set_sqlite_wait(seconds)
                self.sqlite_wait = seconds
        elif _begins_a_transaction(cursor):
            # For this transaction alone, as a pooler needs, and at no cost of a round trip.
            return f"SET LOCAL lock_timeout = {round(seconds * 1_000)}; {sql}"
        return sql


_process = _Process()
_request: ContextVar[_Request | None] = ContextVar("request_under_way", default=None)


@contextmanager
def serving_request(*, only_reads: bool) -> Iterator[None]:
    request = _Request(only_reads, ACT_WAITS)
    token = _request.set(request)
    try:
        with connection.execute_wrapper(request.run_statement):
            yield
    finally:
        _request.reset(token)
        if request.sqlite_wait and connection.connection:
            _set_sqlite_wait(_usual_sqlite_wait())


@contextmanager
def best_effort(*, unless_acting: bool = False) -> Iterator[None]:
    """For writes that a request can do without. An outage ends the block, and the request goes on.

    It makes no difference inside a transaction, which the outage may have ended.
    """
    request = _request.get()
    if not request or connection.in_atomic_block or (unless_acting and not request.only_reads):
        yield
        return
    usual = request.waits
    if request.only_reads:
        request.waits = PAGE_WAITS
    try:
        yield
    except Exception as error:
        if not (explanation := explain_outage(error)):
            raise
        if time.monotonic() - _process.logged_at > LOG_EVERY_SECONDS:
            _process.logged_at = time.monotonic()
            logger.error("Pages are served without their writes. %s", explanation)
    finally:
        request.waits = usual


def _begins_a_transaction(cursor: Any) -> bool:
    """And can take two statements at once: only psycopg2's plain cursors answer with the second's rows."""
    takes_two = connection.Database.__name__ == "psycopg2" and not cursor.name  # type: ignore[attr-defined]
    return takes_two and connection.connection.info.transaction_status == _NO_TRANSACTION


def _usual_sqlite_wait() -> float:
    return float(connection.settings_dict["OPTIONS"].get("timeout", 5))


def _set_sqlite_wait(seconds: float) -> None:
    connection.connection.execute(f"PRAGMA busy_timeout = {round(seconds * 1_000)}")
