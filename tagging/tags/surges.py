"""Finds the tags that a few members have pushed up or down, for the moderators' queue.

A member pushes a tag by applying or thumbing it on many movies in a week, or by doing little else on the
site. The tag surges when such pushes make up a large share of its applications, thumbs up or thumbs down.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from tagging import clock
from tagging.common.jobs import storing
from tagging.models import Application, Push, Thumb, WithdrawnEvent

LATELY = timedelta(days=7)
MANY_MOVIES = 30
# Members who do little else are common, so it takes this many of them.
FEW_MEMBERS = 3
LARGE_SHARE = 0.2

TagAndMember = tuple[int, int]


def all_pushes() -> QuerySet[Any]:
    """A push follows its tag through merges, as `current_tag`. It `has_events` while its member has any."""
    same = {"member": OuterRef("member"), "tag": OuterRef("current_tag")}
    has_events = Exists(Application.objects.filter(**same)) | Exists(Thumb.objects.filter(**same))
    return Push.objects.annotate(current_tag=Coalesce("tag__merged_into", "tag")).alias(has_events=has_events)


def queue_surges() -> None:
    """A push stays in the queue, however old it gets, until it is dismissed or its events are gone."""
    # Read first, or a push that is dismissed meanwhile would be queued again.
    queued = set(all_pushes().filter(settled_by=None).values_list("current_tag", "member"))
    new = sorted(set(_find_pushes()) - queued)
    with storing():
        Push.objects.bulk_create(
            Push(tag_id=tag, member_id=member, created_at=clock.now()) for tag, member in new
        )
        # A suspended member's events may return. Erased ones must leave no trace.
        withdrawn = WithdrawnEvent.objects.filter(member=OuterRef("member"))
        all_pushes().filter(~Exists(withdrawn), has_events=False).delete()


def _find_pushes() -> Iterator[TagAndMember]:
    kinds: list[tuple[QuerySet[Any], str]] = [
        (Application.objects.all(), "created_at"),
        (Thumb.objects.filter(value=Thumb.UP), "set_at"),
        (Thumb.objects.filter(value=Thumb.DOWN), "set_at"),
    ]
    recent = [_count_recent(events, time) for events, time in kinds]
    on_tag = sum(recent, Counter[TagAndMember]())
    on_site = _count_by_member(Application) + _count_by_member(Thumb) if on_tag else Counter()
    for (events, _), counts in zip(kinds, recent, strict=True):
        by_tag: dict[int, dict[int, int]] = defaultdict(dict)
        for (tag, member), movies in counts.items():
            if movies >= MANY_MOVIES or 2 * on_tag[tag, member] >= on_site[member]:
                by_tag[tag][member] = movies
        for tag, by_member in by_tag.items():
            pushed = sum(by_member.values())
            is_enough = pushed >= MANY_MOVIES or len(by_member) >= FEW_MEMBERS
            if is_enough and pushed >= LARGE_SHARE * events.filter(tag=tag).count():
                yield from ((tag, member) for member in by_member)


def _count_recent(events: QuerySet[Any], time: str) -> Counter[TagAndMember]:
    """Without the events that a moderator has dismissed."""
    dismissed = all_pushes().filter(
        member=OuterRef("member"), current_tag=OuterRef("tag"), settled_by__created_at__gte=OuterRef(time)
    )
    recent = events.filter(**{f"{time}__gt": clock.now() - LATELY}).exclude(Exists(dismissed))
    # Counted here, since GROUP BY would make SQLite read the whole table in the order of an index.
    return Counter(recent.values_list("tag", "member").iterator())


def _count_by_member(model: type[Application | Thumb]) -> Counter[int]:
    return Counter(dict(model.objects.values_list("member").annotate(Count("pk"))))
