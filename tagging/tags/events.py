"""Storing what members do, with its counters. A page stores one event, and a host site a batch."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from tagging.common.db import rows_with
from tagging.errors import RefusedError
from tagging.models import Application, Member, Tag, TagSearch, Thumb
from tagging.search.indexing import index_tags
from tagging.site.selectors import worded
from tagging.tags.counter_steps import Key, count_applications, count_searches, count_thumbs
from tagging.text.tags import tag_key

MAX_TAGS_ON_A_MOVIE = 500  # for each member. The most in MovieLens's data is 173.


class Kind(StrEnum):
    APPLY = "apply"
    REMOVE = "remove"
    THUMB = "thumb"


@dataclass(frozen=True, eq=False)
class Event:
    kind: Kind
    member: Member
    movie_id: int
    tag: Tag
    at: datetime
    spelling: str = ""  # of an application, as is `origin`
    origin: str = Application.Origin.TYPED
    value: int = Thumb.NONE  # of a thumb
    counts: bool = True  # False for a thumb on a list that no study logged

    @property
    def key(self) -> Key:
        return self.member.pk, self.movie_id, self.tag.pk


@dataclass(frozen=True)
class ThumbChange:
    event: Event
    before: int
    own_tag: bool


def create_tags(names: Iterable[str]) -> dict[str, Tag]:
    """The tags of these cleaned names, by key. A new tag takes its first spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(tag_key(name), name)
    tags = Tag.objects.in_bulk(spellings, field_name="key")
    if new := [Tag(key=key, name=name) for key, name in spellings.items() if key not in tags]:
        Tag.objects.bulk_create(new, ignore_conflicts=True)
        index_tags(created := Tag.objects.filter(key__in=[tag.key for tag in new]))
        tags |= {tag.key: tag for tag in created}
    return tags


def store_events(events: Sequence[Event]) -> tuple[list[ThumbChange], dict[Event, RefusedError]]:
    """Store the events as if one after another. Return what each thumb changed, and the refused events.

    The caller has locked the members, the tags and the movies of applications and removals.
    """
    old_applications = _stored(Application, events)
    old_thumbs = _stored(Thumb, [event for event in events if event.kind == Kind.THUMB])
    applications, thumbs = dict(old_applications), dict(old_thumbs)
    applied, steps = Counter(key[:2] for key in applications), Counter[Key]()
    changes, refused = [], {}
    for event in events:
        key, own = event.key, applications.get(event.key)
        ids = dict(zip(("member_id", "movie_id", "tag_id"), key, strict=True))
        if event.kind == Kind.THUMB:
            before = _value(thumbs.get(key))
            changes.append(ThumbChange(event, before, bool(own and (own.created_at or event.at) <= event.at)))
            if event.value != before:
                thumbs[key] = Thumb(**ids, value=event.value, set_at=event.at) if event.value else None
            continue
        if event.kind == Kind.REMOVE:
            step, applications[key] = -bool(own), None
        elif own:
            continue
        elif applied[key[:2]] >= MAX_TAGS_ON_A_MOVIE:
            refused[event] = too_many_tags(applied[key[:2]])
            continue
        else:
            _respell_if_unused(event.tag, event.spelling)
            row = Application(**ids, spelling=event.spelling, origin=event.origin, created_at=event.at)
            step, applications[key] = 1, row
        if step:
            steps[key] += step
            applied[key[:2]] += step
            event.tag.num_apps += step

    if steps:
        count_applications(steps)
    if thumbed := [key for key in thumbs if thumbs[key] is not old_thumbs.get(key)]:
        count_thumbs({key: (_value(old_thumbs.get(key)), _value(thumbs[key])) for key in thumbed})
    _replace(Application, old_applications, applications)
    _replace(Thumb, old_thumbs, thumbs)
    return changes, refused


def store_searches(searches: Sequence[TagSearch]) -> None:
    """The caller has locked their members and tags."""
    count_searches(searches)
    TagSearch.objects.bulk_create(searches)


def too_many_tags(applied: int) -> RefusedError:
    return RefusedError(
        f"You can give one {worded('movie')} at most {MAX_TAGS_ON_A_MOVIE} tags, and have given this one "
        f"{applied:,}. Remove some to add others."
    )


def _respell_if_unused(tag: Tag, spelling: str) -> None:
    """A tag that nobody uses takes the new spelling. That lets a member correct its capitals."""
    is_free = not tag.num_apps and tag.named_by == Tag.NamedBy.MEMBER
    if is_free and tag.name != spelling and tag.key == tag_key(spelling):
        tag.name = spelling
        tag.save(update_fields=["name"])


def _stored(model: Any, events: Sequence[Event]) -> dict[Key, Any]:
    """The rows of the events' members on the events' movies."""
    rows = rows_with(model, ("member", "movie"), {event.key[:2] for event in events})
    return {(row.member_id, row.movie_id, row.tag_id): row for row in rows}


def _replace(model: Any, old: Mapping[Key, Any], new: Mapping[Key, Any]) -> None:
    if gone := [row.pk for key, row in old.items() if new[key] is not row]:
        model.objects.filter(pk__in=gone).delete()
    model.objects.bulk_create([row for row in new.values() if row and not row.pk])


def _value(thumb: Thumb | None) -> int:
    return thumb.value if thumb else Thumb.NONE
