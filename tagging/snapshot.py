"""Reading a live site as it stood at one instant."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from tagging.sql import execute


@contextmanager
def snapshot() -> Iterator[None]:
    """Members go on writing, unseen. Inside a transaction, that transaction's rules hold instead."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would take the write lock.
        execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()
