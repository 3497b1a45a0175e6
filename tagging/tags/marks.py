"""The marks that say which tags and pairs have changed since the refresh saw them.

A mark commits with its change, so the order of commits does not matter. The refresh reads the marks first and
clears them last, so one that is killed leaves its work to the next.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import F, QuerySet

from tagging.common.batching import batched
from tagging.common.jobs import storing
from tagging.common.locks import lock_rows
from tagging.models import MovieTag, Tag

CLEARED_AT_ONCE = 200


@dataclass(frozen=True)
class Marks:
    """By id, how often each has changed."""

    tags: dict[int, int]
    pairs: dict[int, int]

    def __len__(self) -> int:
        return len(self.tags) + len(self.pairs)


def mark_changed(rows: QuerySet[Any], **columns: Any) -> None:
    """Mark these tags or pairs, and set the columns. The caller holds their locks, or their tags'."""
    rows.update(unseen_changes=F("unseen_changes") + 1, **columns)


def any_marks() -> bool:
    return _marked(Tag).exists() or _marked(MovieTag).exists()


def read_marks() -> Marks:
    return Marks(*(dict(_marked(model).values_list("pk", "unseen_changes")) for model in (Tag, MovieTag)))


def clear_marks(marks: Marks) -> None:
    """A row that has changed again meanwhile stays marked."""
    _clear(MovieTag, marks.pairs, retagged=False)
    _clear(Tag, marks.tags, renamed=False)


def _marked(model: type[Tag | MovieTag]) -> QuerySet[Any]:
    return model.objects.filter(unseen_changes__gt=0)


def _clear(model: type[Tag | MovieTag], seen: dict[int, int], **flags: bool) -> None:
    for batch in batched(sorted(seen), CLEARED_AT_ONCE):
        with storing():
            by_changes = defaultdict(list)
            for pk in lock_rows(model.objects.filter(pk__in=batch)):
                by_changes[seen[pk]].append(pk)
            for changes, alike in by_changes.items():
                model.objects.filter(pk__in=alike, unseen_changes=changes).update(unseen_changes=0, **flags)
