"""A site's events as plain records, and the same as columns of integers."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagging.ranking.evidence import Floats
from tagging.text.tags import tag_key, tidy

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = Iterable[Any]  # rows or a table, for `read_records`

UNKNOWN = -1


class Application(NamedTuple):
    user: Hashable
    item: Hashable
    tag: str
    time: float | None = None


class Thumb(NamedTuple):
    user: Hashable
    item: Hashable
    tag: str
    up: bool
    time: float | None = None


class Search(NamedTuple):
    user: Hashable | None
    tag: str
    time: float | None = None


class Rating(NamedTuple):
    user: Hashable
    item: Hashable
    tag: str
    stars: float


@dataclass(frozen=True)
class EventColumns:
    """One kind of event. An event with no time has time -inf."""

    user: Ints
    item: Ints
    tag: Ints
    up: Flags
    time: Floats

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: Ints | Flags) -> "EventColumns":
        return EventColumns(*(getattr(self, field.name)[rows] for field in fields(self)))

    def first_of_each(self, *columns: Ints) -> "EventColumns":
        """The earliest event for each combination of the columns; on equal times, the first given."""
        rows = np.lexsort((self.time, *columns))
        return self[np.sort(rows[_changes(rows, columns)])]

    def last_of_each(self, *columns: Ints) -> "EventColumns":
        rows = np.lexsort((self.time, *columns))[::-1]
        return self[np.sort(rows[_changes(rows, columns)])]


class Codes:
    """Numbers users, items and tags in order of first appearance."""

    def __init__(self) -> None:
        self.users: dict[Hashable, int] = {}
        self.items: dict[Hashable, int] = {}
        self.tags: dict[str, int] = {}
        self.names: list[str] = []  # each tag as first spelled
        self._spellings: dict[str, int] = {}

    def encode(self, rows: Iterable[tuple[Hashable, Hashable, str, bool, float | None]]) -> EventColumns:
        """Blank tags are dropped."""
        numbers, times = array("q"), array("d")
        users, items, spellings = self.users, self.items, self._spellings
        for user, item, text, up, time in rows:
            tag = spellings[text] if text in spellings else self._add_spelling(text)
            if tag != UNKNOWN:
                user_code = users.setdefault(user, len(users))
                numbers.extend((user_code, items.setdefault(item, len(items)), tag, up))
                times.append(-np.inf if time is None else time)
        columns = np.asarray(numbers, dtype=np.int64).reshape(-1, 4).T
        return EventColumns(columns[0], columns[1], columns[2], columns[3] > 0, np.asarray(times))

    def encode_ids(
        self, users: Ints, items: Ints, tags: Ints, keys: Mapping[int, str]
    ) -> tuple[Ints, Ints, Ints]:
        """The codes that `encode` gives, for whole columns of database ids. UNKNOWN stands for None."""

        def add_to(known: dict[Hashable, int]) -> Callable[[int], int]:
            return lambda pk: known.setdefault(None if pk == UNKNOWN else pk, len(known))

        return (
            _map_ids(add_to(self.users), users),
            _map_ids(add_to(self.items), items),
            _map_ids(lambda pk: self._add_spelling(keys[pk]), tags),
        )

    def user_codes(self, users: Iterable[Hashable]) -> Ints:
        codes = (UNKNOWN if user is None else self.users.get(user, UNKNOWN) for user in users)
        return np.fromiter(codes, np.int64)

    def item_codes(self, items: Iterable[Hashable]) -> Ints:
        return np.array([self.items.get(item, UNKNOWN) for item in items], dtype=np.int64)

    def tag_codes(self, keys: Iterable[str]) -> Ints:
        return np.fromiter((self.tags.get(key, UNKNOWN) for key in keys), np.int64)

    def _add_spelling(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"A tag must be text, not {text!r}.")
        key = tag_key(text)
        if key and key not in self.tags:
            self.tags[key] = len(self.tags)
            self.names.append(tidy(text))
        return self._spellings.setdefault(text, self.tags.get(key, UNKNOWN))


def keys_of(tags: Sequence[str]) -> list[str]:
    keys = {text: tag_key(text) for text in set(tags)}
    return [keys[text] for text in tags]


def _map_ids(code_of: Callable[[int], int], ids: Ints) -> Ints:
    """Calls `code_of` once for each distinct id, in order of first appearance."""
    distinct, places = np.unique(ids, return_inverse=True)
    first_rows = np.full(len(distinct), len(ids))
    np.minimum.at(first_rows, places, np.arange(len(ids)))
    in_order = np.argsort(first_rows)
    codes = np.empty(len(distinct), dtype=np.int64)
    codes[in_order] = [code_of(pk) for pk in distinct[in_order].tolist()]
    return codes[places]


def _changes(rows: Ints, columns: Sequence[Ints]) -> Flags:
    changed: Flags = np.arange(len(rows)) == 0
    for column in columns:
        changed[1:] |= np.diff(column[rows]) != 0
    return changed
