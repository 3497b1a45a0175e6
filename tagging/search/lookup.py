"""SQL for reading the search keys. It reads the best-known movies or tags first, so a search can stop early.

This is SQL because a search is a union of limited queries, which the ORM refuses to build for SQLite.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tagging.common.db import fetch
from tagging.models.search import TIERS, SearchKey
from tagging.search.keys import Span

# The index starts with the tier. Listing every tier lets the database seek to the span within each one.
_IN_SPAN = f"tier IN ({', '.join(map(str, range(len(TIERS))))}) AND text BETWEEN %s AND %s"


@dataclass(frozen=True)
class Sql:
    """A piece of SQL with its parameters."""

    text: str
    params: Sequence[Any] = ()

    def inside(self, template: str) -> "Sql":
        return Sql(template.format(self.text), self.params)

    def rows(self) -> list[tuple[Any, ...]]:
        return fetch(self.text, *self.params)


def joined(between: str, parts: Iterable[Sql]) -> Sql:
    parts = list(parts)
    return Sql(between.join(part.text for part in parts), [value for part in parts for value in part.params])


def owners(index: type[SearchKey], span: Span, limit: int | None, only_if: Iterable[Sql] = ()) -> Sql:
    """Select the ids that have a key in the span. A condition in `only_if` can use `found.owner_id`."""
    where = joined(" AND ", [Sql(_IN_SPAN, span), *only_if])
    first = f"ORDER BY tier, text, owner_id LIMIT {limit}" if limit else ""
    return where.inside(
        f"SELECT * FROM (SELECT owner_id FROM {index._meta.db_table} AS found WHERE {{}} {first}) AS span"
    )


def any_of(selects: Iterable[Sql]) -> Sql:
    return joined(" UNION ALL ", selects)


def has_key(index: type[SearchKey], spans: Sequence[Span]) -> Sql:
    """1 if `found.owner_id` has a key in any of the spans, and otherwise 0."""
    # With EXISTS, PostgreSQL may read the whole span.
    in_a_span = joined(" OR ", (Sql("text BETWEEN %s AND %s", span) for span in spans))
    keys = f"SELECT 1 FROM {index._meta.db_table} WHERE owner_id = found.owner_id AND ({{}})"
    return in_a_span.inside(f"COALESCE(({keys} LIMIT 1), 0)")


def starts_near(words: Sequence[str]) -> list[str]:
    """Prefixes under which to look for a misspelt name. One typo rarely affects all of them."""
    phrase, longest = "".join(words), sorted(words, key=len)[-2:]
    word = longest[-1]
    swapped = word[:1] + word[2:3] + word[1:2] + word[3:4]
    return list(dict.fromkeys([phrase[:6], *(each[:3] for each in longest), word[:2], swapped]))
