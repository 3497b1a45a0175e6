"""Reading a live site as it stood at one instant."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from tagging.sql import execute

_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot() -> Iterator[None]:
    """Not `atomic`, which would keep members from writing on SQLite and see their commits on PostgreSQL."""
    if connection.in_atomic_block:
        yield
        return
    execute(_BEGIN[connection.vendor])
    try:
        yield
    finally:
        connection.connection.cursor().execute("ROLLBACK")
