"""Stores applications, thumbs, ratings and searches, merging them with the rows already stored."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from tagging.common.batching import batched
from tagging.datasets.records import ApplicationRecord, RatingRecord, SearchRecord, ThumbRecord
from tagging.models import Application, SurveyRating, TagSearch, Thumb
from tagging.transfer.importing.identities import survivors
from tagging.transfer.importing.writer import Writer, db_time

_KEY = ("member_id", "movie_id", "tag_id")
_MEMBERS_AT_ONCE = 200
Supersedes = Callable[[datetime | None, datetime | None], bool]


def _is_earlier(time: datetime | None, other: datetime | None) -> bool:
    return time is not None and (other is None or time < other)


def _is_no_older(time: datetime | None, other: datetime | None) -> bool:
    return other is None or (time is not None and time >= other)


@dataclass
class EventStore:
    writer: Writer
    members: dict[str, int]
    tags: dict[str, int]

    def applications(self, records: Sequence[ApplicationRecord]) -> int:
        columns, origin = ("spelling", "origin", "created_at"), Application.Origin.IMPORTED.value
        return self._store(Application, columns, records, lambda record: (record.tag, origin), _is_earlier)

    def thumbs(self, records: Sequence[ThumbRecord]) -> int:
        values = {True: (Thumb.UP,), False: (Thumb.DOWN,)}
        return self._store(Thumb, ("value", "set_at"), records, lambda record: values[record.up])

    def ratings(self, records: Sequence[RatingRecord]) -> int:
        return self._store(SurveyRating, ("stars", "created_at"), records, lambda record: (record.stars,))

    def searches(self, records: Sequence[SearchRecord]) -> int:
        """Searches have no unique key, so add only as many copies of each as the site lacks."""
        if not records:
            return 0
        rows = list(TagSearch.objects.values_list("member", "tag", "created_at").iterator(20_000))
        # Read the merges after the searches, so that a concurrent merge can't make a stored search look new.
        survivor = survivors()
        stored: Counter[Any] = Counter((member, survivor(tag), time) for member, tag, time in rows)
        wanted = Counter(
            (self.members[user] if user else None, survivor(self.tags[tag]), time)
            for user, tag, time in records
        )
        new = [(member, tag, db_time(time)) for member, tag, time in (wanted - stored).elements()]
        self.writer.insert(TagSearch, ("member_id", "tag_id", "created_at"), new, len(new))
        return len(new)

    def _store(
        self,
        model: type[Application] | type[Thumb] | type[SurveyRating],
        columns: Sequence[str],
        records: Sequence[Any],
        values_of: Callable[[Any], tuple[Any, ...]],
        supersedes: Supersedes = _is_no_older,
    ) -> int:
        """Keep one row for each (member, movie, tag). `columns` are those of `values_of`, then the time."""
        if not records:
            return 0
        new = self._one_each(records, supersedes)
        if duplicates := len(records) - len(new):
            self._note(model, "that repeat a member, movie and tag, and count once", duplicates)
        stored = chain.from_iterable(
            model.objects.filter(member__in=members).values_list("member", "movie", "tag", *columns)
            for members in batched(self.members.values(), _MEMBERS_AT_ONCE)
        )
        changed = []
        for member, movie, tag, *values, time in stored:
            record = new.pop((member, movie, tag), None)
            if (
                record
                and supersedes(record.time, time)
                and (*values_of(record), record.time) != (*values, time)
            ):
                changed.append((member, movie, tag, *values_of(record), db_time(record.time)))
        if changed:
            self._note(model, "already stored, and updated from the files", len(changed))
        # Upsert by key rather than update by id, because a concurrent merge may have deleted the stored row.
        replace = f"({', '.join(_KEY)}) DO UPDATE SET " + ", ".join(
            f"{name} = excluded.{name}" for name in columns
        )
        self.writer.insert(model, (*_KEY, *columns), changed, len(changed), on_conflict=replace)
        rows = ((*key, *values_of(record), db_time(record.time)) for key, record in new.items())
        self.writer.insert(model, (*_KEY, *columns), rows, len(new))
        return len(new)

    def _one_each(self, records: Iterable[Any], supersedes: Supersedes) -> dict[tuple[int, int, int], Any]:
        kept: dict[tuple[int, int, int], Any] = {}
        for record in records:
            key = self.members[record.user_id], record.movie_id, self.tags[record.tag]
            earlier = kept.setdefault(key, record)
            if earlier is not record and supersedes(record.time, earlier.time):
                kept[key] = record
        return kept

    def _note(self, model: Any, what: str, count: int) -> None:
        self.writer.notes.append(f"{model._meta.verbose_name_plural.capitalize()} {what}: {count:,}.")
