"""Stores events with their members and tags. In a dry run, new members and tags get negative ids."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any

from django.db.models import Count, Q

from tagging.common.batching import batched
from tagging.datasets.records import ApplicationRecord, RatingRecord, SearchRecord, ThumbRecord
from tagging.models import Application, Member, SurveyRating, Tag, TagSearch, Thumb
from tagging.site.selectors import worded
from tagging.tags.selectors import merged_tags
from tagging.text.tags import tag_key
from tagging.transfer.importing.writer import Writer, db_time

_KEY = ("member_id", "movie_id", "tag_id")
_MEMBERS_AT_ONCE = 200
Supersedes = Callable[[datetime | None, datetime | None], bool]


def member_ids(user_ids: Iterable[str], source: str, writer: Writer) -> dict[str, int]:
    users = list(dict.fromkeys(user_ids))
    if not users:
        return {}
    stored = Member.objects.exclude(source="").filter(source=source).values_list("external_id", "pk")
    ids = dict(stored)
    new = [(source, user) for user in users if user not in ids]
    if len(new) < len(users):
        writer.notes.append(
            f"The source “{source}” already has members, and equal user ids are taken as the same people: "
            f"{len(users) - len(new):,} of these {len(users):,}. For other people, choose another --source."
        )
    writer.insert(Member, ("source", "external_id"), new, len(new))
    ids = dict(stored.all())
    return {user: ids.get(user, -number) for number, user in enumerate(users, 1)}


def tag_ids(uses: Counter[str], writer: Writer) -> dict[str, int]:
    """Map each spelling to the id of its tag, following merges."""
    if not uses:
        return {}
    keys = {spelling: tag_key(spelling) for spelling in uses}
    names = {keys[spelling]: spelling for spelling in sorted(uses, key=lambda s: (uses[s], s))}
    stored = set(Tag.objects.values_list("key", flat=True))
    new = [(key, names[key], Tag.NamedBy.IMPORT.value) for key in sorted(names.keys() - stored)]
    writer.insert(Tag, ("key", "name", "named_by"), new, len(new))
    ids = {key: -number for number, key in enumerate(names, 1)} | dict(Tag.objects.values_list("key", "pk"))
    survivor = survivors()
    return {spelling: survivor(ids[key]) for spelling, key in keys.items()}


def survivors() -> Callable[[int], int]:
    """Return a function that maps a tag's id to the id that it has after all merges so far."""
    merged = merged_tags()

    def survivor(pk: int) -> int:
        return survivor(merged[pk]) if pk in merged else pk

    return survivor


def name_tags(writer: Writer) -> None:
    """Give each tag its commonest spelling over all imports. A tie goes to lower case."""
    tags = Tag.objects.exclude(named_by=Tag.NamedBy.MODERATOR).values_list("pk", "key", "name", "named_by")
    stored = {pk: (key, name, named_by) for pk, key, name, named_by in tags}
    imported = Application.objects.filter(origin=Application.Origin.IMPORTED)
    spellings = sorted(
        imported.values_list("tag", "spelling").annotate(uses=Count("*")), key=lambda r: (r[2], r[1])
    )
    # After a merge, a tag also has the merged tag's spellings. Those can't become its name.
    names = {
        pk: spelling for pk, spelling, _ in spellings if pk in stored and tag_key(spelling) == stored[pk][0]
    }
    by = Tag.NamedBy.IMPORT.value
    writer.update(
        Tag,
        ("name", "named_by"),
        [(pk, name, by) for pk, name in names.items() if stored[pk][1:] != (name, by)],
        unless=Q(named_by=Tag.NamedBy.MODERATOR),
    )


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
            self._note(model, worded("that repeat a member, movie and tag, and count once"), duplicates)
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
