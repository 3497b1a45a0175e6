"""Helpers for the few places that need SQL: bulk writes, what every page reads, search keys and backups.

Everything else uses the ORM.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

_MANY_IDS = 50
_LARGE_CACHE_KB = 128_000


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def execute(sql: str, *params: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def insert_many(
    table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], on_conflict: str = "DO NOTHING"
) -> None:
    """Insert thousands of rows. `bulk_create` would spend most of its time building model instances."""
    row_marks = f"({', '.join(['%s'] * len(columns))})"
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES {{}} ON CONFLICT {on_conflict}"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(statement.format(row_marks), rows)
        elif rows:
            # psycopg2's executemany makes a round trip for each row.
            cursor.execute(statement.format(", ".join([row_marks] * len(rows))), [*chain(*rows)])


def one_of(ids: Collection[int]) -> str:
    """An IN clause to put after a column. With no ids it matches nothing."""
    listed = ",".join(str(int(each)) for each in ids)
    if len(ids) > _MANY_IDS and connection.vendor == "postgresql":
        # The subquery hides the ids from the planner, which takes longer over each than the lookup does.
        return f"= ANY((SELECT '{{{listed}}}'::bigint[])::bigint[])"
    return f"IN ({listed or 'NULL'})"


def one_from(subquery: str) -> str:
    """An IN clause whose ids are looked up in an index. PostgreSQL would read every row and then join."""
    return f"= ANY(ARRAY({subquery}))" if connection.vendor == "postgresql" else f"IN ({subquery})"


def join_by_id(table: str, alias: str, key: str) -> str:
    """A join that always uses the primary key. For a thousand rows, PostgreSQL would scan the table."""
    if connection.vendor == "postgresql":
        return f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE id = {key} OFFSET 0) AS {alias}"
    return f"JOIN {table} AS {alias} ON {alias}.id = {key}"


@contextmanager
def large_cache() -> Iterator[None]:
    """Enlarge SQLite's page cache for a bulk write. The default of 2 MB is too small for the indexes."""
    if connection.vendor != "sqlite":
        yield
        return
    [(usual,)] = fetch("PRAGMA cache_size")
    execute(f"PRAGMA cache_size = -{_LARGE_CACHE_KB}")
    yield
    execute(f"PRAGMA cache_size = {usual}")


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it was at one instant, without blocking writers. A no-op in a transaction."""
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


def rows_with(model: Any, fields: Sequence[str], keys: Collection[Sequence[int]]) -> QuerySet[Any]:
    """The rows whose foreign keys equal one of these tuples of ids.

    The ORM could only filter each field by itself, which tries every combination of the ids.
    """
    if not keys:
        return model.objects.none()  # type: ignore[no-any-return]
    matches = " AND ".join(f"{field}_id = column{place}" for place, field in enumerate(fields, 1))
    # SQLite never reorders a CROSS JOIN, so it looks each key up in an index.
    ids = f"SELECT id FROM ({_values(keys)}) AS wanted CROSS JOIN {model._meta.db_table} WHERE {matches}"
    return model.objects.filter(pk__in=RawSQL(ids, [*chain(*keys)]))  # type: ignore[no-any-return]


def update_rows(
    model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]], *, add: bool = False
) -> None:
    """Set the columns, or `add` to them, in one statement. Each row is an id followed by their values.

    bulk_update builds a CASE expression per row, which takes minutes on a large site.
    """
    types = {field.column: field.db_type(connection) for field in model._meta.concrete_fields}
    changes = (
        f"{name} = {f'{name} + ' if add else ''}CAST(column{place} AS {types[name]})"
        for place, name in enumerate(columns, 2)
    )
    execute(
        f"""UPDATE {model._meta.db_table} SET {", ".join(changes)}
            FROM ({_values(rows)}) AS fresh WHERE id = column1""",
        *chain(*rows),
    )


def add_to_rows(model: type[Model], steps: Mapping[int, Mapping[str, float]]) -> None:
    """`steps` maps a row's id to what is added to each of its columns."""
    if columns := sorted({name for step in steps.values() for name in step}):
        rows = [(pk, *(step.get(name, 0) for name in columns)) for pk, step in steps.items()]
        update_rows(model, columns, rows, add=True)


def _values(rows: Collection[Sequence[Any]]) -> str:
    """Both databases call its columns `column1`, `column2` and so on."""
    return "VALUES " + ", ".join(f"({', '.join(['%s'] * len(row))})" for row in rows)
