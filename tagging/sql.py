"""Plain SQL, for the few statements of every page view and thumb.

The ORM takes several times longer to build one of these than the database takes to run it.
"""

from collections.abc import Collection
from typing import Any

from django.db import connection


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def execute(sql: str, *params: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def id_list(ids: Collection[int]) -> str:
    """What follows IN. With no ids it matches nothing."""
    return f"({', '.join(str(int(each)) for each in ids) or 'NULL'})"
