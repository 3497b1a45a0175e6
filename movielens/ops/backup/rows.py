"""A table's rows as lines of JSON that mean the same on SQLite and PostgreSQL."""

import json
from base64 import b64encode
from collections.abc import Callable
from itertools import chain, islice
from typing import IO, Any

from django.db import connection, connections, models
from django.db.models.functions import Cast

from movielens.ops.backup.archive import SavedTable
from tagging.common.db import execute, fetch

_CHUNK_ROWS = 2_000
_CHUNK_BYTES = 500_000
# JSON and both databases hold these as they are. A JSONField travels as its text.
_PLAIN = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.JSONField,
    models.TextField,
)


def save_rows(model: type[models.Model], file: IO[bytes]) -> SavedTable:
    fields = _fields(model)
    values = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields.values()
    ]
    # One binary value may be megabytes.
    size = 4 if any(isinstance(field, models.BinaryField) for field in fields.values()) else _CHUNK_ROWS
    rows = model._base_manager.order_by("pk").values_list(*values).iterator(size)
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    saved = 0
    while lines := [encode(row) + "\n" for row in islice(rows, size)]:
        file.write("".join(lines).encode())
        saved += len(lines)
    return SavedTable(list(fields), saved, _last_id(model))


def load_rows(model: type[models.Model], saved: SavedTable, file: IO[bytes]) -> None:
    """This uses SQL because the ORM would overwrite `auto_now_add` fields, such as a token's `created`."""
    fields, quote = _fields(model), connection.ops.quote_name
    if sorted(saved.columns) != sorted(fields):
        raise ValueError("its columns are not those that its migrations make")
    readers = [(index, read) for index, name in enumerate(saved.columns) if (read := _reader(fields[name]))]
    table = quote(model._meta.db_table)
    # A migration may have inserted rows.
    execute(f"DELETE FROM {table}")
    insert = f"INSERT INTO {table} ({', '.join(map(quote, saved.columns))}) VALUES "
    marks = f"({', '.join(['%s'] * len(fields))})"
    loaded = 0
    while lines := file.readlines(_CHUNK_BYTES):
        rows = json.loads(b"[" + b",".join(lines) + b"]")
        for index, read in readers:
            for row in rows:
                row[index] = read(row[index])
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.executemany(insert + marks, rows)
            else:
                cursor.execute(insert + ", ".join([marks] * len(rows)), [*chain(*rows)])
        loaded += len(rows)
    if loaded != saved.rows:
        raise ValueError(f"it has {loaded:,} of its {saved.rows:,} rows")
    _set_last_id(model, saved.last_id)


def _fields(model: type[models.Model]) -> "dict[str, models.Field[Any, Any]]":
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, models.ForeignKey):
        return _reader(field.target_field)
    if isinstance(field, _PLAIN):
        return None
    database = connections[connection.alias]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _last_id(model: type[models.Model]) -> int | None:
    if not (key := model._meta.auto_field):
        return None
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        counted = fetch("SELECT seq FROM sqlite_sequence WHERE name = %s", table)
    else:
        counted = fetch("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", table, key.column)
    highest = model._base_manager.aggregate(highest=models.Max("pk"))["highest"]
    return max(filter(None, [highest, *chain(*counted)]), default=None)


def _set_last_id(model: type[models.Model], last_id: int | None) -> None:
    if not (last_id and (key := model._meta.auto_field)):
        return
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        execute("DELETE FROM sqlite_sequence WHERE name = %s", table)
        execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, last_id)
    else:
        execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", table, key.column, last_id)
