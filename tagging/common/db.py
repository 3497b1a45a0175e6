"""What the ORM lacks: plain SQL for every page view and thumb, and reading a site at one instant.

The ORM takes several times longer to build one of those statements than the database takes to run it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

from django.db import connection, transaction
from django.db.models import Model, QuerySet

_MANY_IDS = 50
_LARGE_CACHE_KB = 128_000


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def execute(sql: str, *params: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def insert(table: str, rows: Sequence[Mapping[str, Any]], then: str = "") -> None:
    """Rows with the same columns in the same order, in one statement, which `then` may end."""
    if rows:
        values = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
        params = [value for row in rows for value in row.values()]
        execute(f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES {values} {then}", *params)


def insert_many(
    table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]], on_conflict: str = "DO NOTHING"
) -> None:
    """Thousands of rows. Not bulk_create, which spends most of its time on model instances."""
    row_marks = f"({', '.join(['%s'] * len(columns))})"
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES {{}} ON CONFLICT {on_conflict}"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(statement.format(row_marks), rows)
        elif rows:
            # psycopg2's executemany makes a round trip for each row.
            cursor.execute(statement.format(", ".join([row_marks] * len(rows))), [*chain(*rows)])


def one_of(ids: Collection[int]) -> str:
    """What follows a column, for IN. With no ids it matches nothing."""
    listed = ",".join(str(int(each)) for each in ids)
    if len(ids) > _MANY_IDS and connection.vendor == "postgresql":
        # Behind a subquery, or the planner takes longer to weigh each id than the index takes to find it.
        return f"= ANY((SELECT '{{{listed}}}'::bigint[])::bigint[])"
    return f"IN ({listed or 'NULL'})"


@cache
def condition(rows: Callable[[], QuerySet[Any]], **aliases: str) -> str:
    """The filter of a queryset as SQL, built once, so that plain SQL restates no rule.

    `aliases` gives the statement's name for each table. The filter may hold whole numbers, and no text.
    """
    query = rows().query
    sql, params = query.get_compiler(connection=connection).compile(query.where)
    for table, alias in aliases.items():
        sql = sql.replace(f'"{table}".', f"{alias}.")
    return f"({sql % tuple(map(int, params))})"


def join_by_id(table: str, alias: str, key: str) -> str:
    """A join that looks each row up. For a thousand rows, PostgreSQL would rather read the whole table."""
    if connection.vendor == "postgresql":
        return f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE id = {key} OFFSET 0) AS {alias}"
    return f"JOIN {table} AS {alias} ON {alias}.id = {key}"


@contextmanager
def large_cache() -> Iterator[None]:
    """SQLite's own 2 MB can't hold the indexes of a bulk write, so each row would cost more than the last."""
    if connection.vendor != "sqlite":
        yield
        return
    [(usual,)] = fetch("PRAGMA cache_size")
    execute(f"PRAGMA cache_size = -{_LARGE_CACHE_KB}")
    yield
    execute(f"PRAGMA cache_size = {usual}")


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


def update_rows(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Set the columns in one statement. A row is an id and then their values.

    bulk_update builds a CASE expression per row, which takes minutes on a large site.
    """
    types = {field.column: field.db_type(connection) for field in model._meta.concrete_fields}
    changes = (f"{name} = CAST(column{place} AS {types[name]})" for place, name in enumerate(columns, 2))
    marks = f"({', '.join(['%s'] * (len(columns) + 1))})"
    execute(
        f"""UPDATE {model._meta.db_table} SET {", ".join(changes)}
            FROM (VALUES {", ".join([marks] * len(rows))}) AS fresh WHERE id = column1""",
        *(value for row in rows for value in row),
    )
