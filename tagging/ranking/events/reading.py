"""Reads records from what callers have: tuples, dicts, or a table such as a pandas DataFrame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from functools import lru_cache
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from tagging.ranking.events.records import Records

Record = TypeVar("Record")

# The columns that may hold each field, compared without case or underscores.
_COLUMNS = {
    "user": ("user", "userId", "member"),
    "item": ("item", "itemId", "movie", "movieId"),
    "tag": ("tag",),
    "up": ("up", "thumb"),
    "stars": ("stars", "rating"),
    "time": ("time", "timestamp", "date", "datetime"),
}
_FIELD_OF = {column.lower(): field for field, columns in _COLUMNS.items() for column in columns}
_THUMBS = {True: True, False: False, "up": True, "down": False}
# A record that lacks one of these says nothing, and is skipped.
_CONTENT = ("tag", "up", "stars")


def read_records(kind: type[Record], data: Records) -> Iterator[Record]:
    """Each row as a `kind`, such as Application, in plain Python values with None for a missing one."""
    fields: tuple[str, ...] = kind._fields  # type: ignore[attr-defined]
    readers = [_READERS.get(field, _plain) for field in fields]
    needs_ids = "item" in fields  # a search may be a visitor's
    for number, row in enumerate(_rows(kind.__name__, fields, data)):
        values = [read(value) for read, value in zip(readers, row, strict=False)]
        if None in values:
            missing = [field for field, value in zip(fields, values, strict=False) if value is None]
            if any(field in _CONTENT for field in missing):
                continue
            if needs_ids and missing[0] != "time":
                raise ValueError(f"{kind.__name__} {number} (counting from 0) has no {missing[0]}.")
        yield kind(*values)


def seconds(instant: Any) -> float | None:
    """POSIX seconds. A date or time that names no zone is in UTC."""
    match value := _plain(instant):
        case None:
            return None
        case str():
            return float(value) if value.isdecimal() else seconds(datetime.fromisoformat(value))
        case datetime():
            return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        case date():
            return datetime.combine(value, time(), UTC).timestamp()
    return float(value)


def _rows(kind: str, fields: tuple[str, ...], data: Any) -> Iterator[Sequence[Any]]:
    """Each row's values, in the order of the fields."""
    if isinstance(data, str | PathLike):
        raise TypeError(f"Give rows or a DataFrame, not the name {str(data)!r}. Read the file first.")
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = tuple(getattr(data, "columns", data))
        yield from zip(*(data[name] for name in _columns(kind, fields, names)), strict=True)
        return
    for row in data:
        if isinstance(row, Mapping):
            yield [row[name] for name in _columns(kind, fields, tuple(row))]
        elif hasattr(row, "_fields") and not _by_position(fields, row._fields):
            yield [getattr(row, name) for name in _columns(kind, fields, row._fields)]
        elif not isinstance(row, str) and len(fields) - ("time" in fields) <= len(row) <= len(fields):
            yield row
        else:
            raise TypeError(f"Each {kind} is ({', '.join(fields)}), not {row!r}.")


@lru_cache
def _columns(kind: str, fields: tuple[str, ...], names: tuple[Any, ...]) -> list[Any]:
    """The column of each field. Only the last, `time`, may have none."""
    columns = []
    for field in fields:
        found = [name for name in names if _field_of(name) == field]
        if len(found) > 1:
            raise ValueError(f"The columns {found} could each be the {kind}'s {field}. Keep only one.")
        if not found and field != "time":
            accepted = " or ".join(map(repr, _COLUMNS[field]))
            raise ValueError(f"Each {kind} needs a column named {accepted}. The columns are {list(names)}.")
        columns += found
    return columns


@lru_cache
def _by_position(fields: tuple[str, ...], names: tuple[str, ...]) -> bool:
    """Whether a named tuple has names of the caller's own, with any of ours in their usual places."""
    found = tuple(map(_field_of, names))
    in_place = all(ours in (field, None) for ours, field in zip(found, fields, strict=False))
    # `Index` is the first field of a DataFrame's itertuples().
    return in_place and not set(fields) - {"time"} <= set(found) and names[0] != "Index"


def _field_of(name: Any) -> str | None:
    return _FIELD_OF.get(str(name).strip().lower().replace("_", ""))


def _plain(value: Any) -> Any:
    """Whole floats become integers, because pandas turns a column of ids into floats if one is missing."""
    if type(value) in (int, str):
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    # NaN and NaT differ from themselves, and pandas's NA compares as NA.
    if not isinstance(same := value == value, bool | np.bool_) or not same:
        return None
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _up(value: Any) -> bool | None:
    if (value := _plain(value)) is not None and value not in _THUMBS:
        raise ValueError(f"A thumb is True or False, or 'up' or 'down', not {value!r}.")
    return _THUMBS.get(value)


_READERS: dict[str, Callable[[Any], Any]] = {"time": seconds, "up": _up}
