"""Takes a host's batch of events, which may repeat earlier batches and may arrive out of order."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Coalesce

from experiments.serving.credit import credit_late_thumbs
from movielens.host.users import create_members, erasure_times
from movielens.models import HostEvent
from tagging.common.db import rows_with
from tagging.common.locks import lock_rows, share_study_lock
from tagging.common.site import lock_site
from tagging.models import Application, Member, Movie, MovieTag, Tag, TagSearch, Thumb
from tagging.moderation.selectors import suspensions_in_force
from tagging.tags.events import Event, Kind, create_tags, store_events, store_searches
from tagging.text.ids import movie_id_of
from tagging.text.tags import tag_key

SEARCH = "search"


@dataclass
class Sent:
    """An event as the host sent it, with checked values."""

    index: int
    type: str
    tag: str
    time: datetime
    user: str | None = None
    item: str | None = None
    value: int = Thumb.NONE
    unlogged: bool = False

    def __post_init__(self) -> None:
        self.tag_key, self.movie_id = tag_key(self.tag), movie_id_of(self.item) if self.item else None


@dataclass
class Outcome:
    stored: int = 0
    refused: dict[int, str] = field(default_factory=dict)  # each cause, by the event's index

    def without(self, batch: list[Sent], is_bad: Callable[[Sent], bool], cause: str) -> list[Sent]:
        """Refuse the bad events, and return the rest. `cause` is a template for the event's fields."""
        self.refused |= {sent.index: cause.format_map(vars(sent)) for sent in batch if is_bad(sent)}
        return [sent for sent in batch if sent.index not in self.refused]


@transaction.atomic
def take_events(*, source: str, batch: list[Sent]) -> Outcome:
    """Store the events in the order of their times, or of the batch if those are equal."""
    lock_site()  # which keeps out other batches, merges, suspensions and erasures
    share_study_lock()
    outcome, batch = Outcome(), sorted(batch, key=lambda sent: sent.time)

    movies = Movie.objects.filter(pk__in={sent.movie_id for sent in batch})
    known = {None, *movies.values_list("pk", flat=True)}
    batch = outcome.without(
        batch, lambda sent: sent.movie_id not in known, "item: There is no item “{item}”."
    )
    erased = erasure_times(source, {sent.user for sent in batch if sent.user})
    batch = outcome.without(
        batch,
        lambda sent: sent.user in erased and sent.time <= erased[sent.user],
        "user: “{user}” was erased after this event.",
    )
    members = create_members(source, {sent.user for sent in batch if sent.user})
    member_ids = lock_rows(Member.objects.filter(pk__in=[member.pk for member in members.values()]))
    in_force = suspensions_in_force().filter(member__in=member_ids)
    suspended = set(in_force.values_list("member__external_id", flat=True))
    batch = outcome.without(batch, lambda sent: sent.user in suspended, "user: “{user}” is suspended.")

    # A removal or a `none` needs a tag too, in case the event that it undoes arrives later.
    create_tags(sent.tag for sent in batch if sent.type != SEARCH and not sent.value)
    named = Tag.objects.only("key", "merged_into").in_bulk({sent.tag_key for sent in batch}, field_name="key")
    batch = outcome.without(batch, lambda sent: sent.tag_key not in named, "tag: There is no tag “{tag}”.")
    surviving = {key: tag.merged_into_id or tag.pk for key, tag in named.items()}
    locked = Tag.objects.in_bulk(lock_rows(Tag.objects.filter(pk__in=surviving.values())))
    lock_rows(movies)

    searches, events = [], {}
    for sent in batch:
        member, tag = members.get(sent.user or ""), locked[surviving[sent.tag_key]]
        if member and sent.movie_id is not None:
            details: dict[str, Any] = {"spelling": sent.tag, "value": sent.value, "counts": not sent.unlogged}
            events[Event(Kind(sent.type), member, sent.movie_id, tag, sent.time, **details)] = sent
        else:
            searches.append(TagSearch(member=member, tag=tag, created_at=sent.time))

    new = _without_repeats_and_late(list(events))
    for sent in (events[event] for event in _thumbs_on_absent_tags(new)):
        outcome.refused[sent.index] = f"tag: The item “{sent.item}” has never had the tag “{sent.tag}”."
    new = [event for event in new if events[event].index not in outcome.refused]
    changes, refused = store_events(new)
    credit_late_thumbs(changes)
    outcome.refused |= {events[event].index: str(error) for event, error in refused.items()}
    received = HostEvent.objects.bulk_create(
        HostEvent(
            member_id=event.member.pk,
            movie_id=event.movie_id,
            tag_id=named[events[event].tag_key].pk,
            kind=event.kind,
            value=event.value,
            at=event.at,
        )
        for event in new
        if event not in refused
    )
    store_searches(searches := _new_searches(searches))
    outcome.stored = len(received) + len(searches)
    return outcome


def _without_repeats_and_late(events: list[Event]) -> list[Event]:
    """Drop events that were stored before, or that are older than a stored one on the same tag or thumb."""

    def earlier(model: Any, tag: Any, *columns: Any) -> list[tuple[Any, ...]]:
        rows = rows_with(model, ("member", "movie"), {event.key[:2] for event in events})
        return list(rows.values_list("member", "movie", tag, *columns))

    seen = {
        *earlier(HostEvent, Coalesce("tag__merged_into", "tag"), "kind", "value", "at"),
        # An import stores these without a HostEvent.
        *earlier(Application, "tag", Value(Kind.APPLY.value), Value(Thumb.NONE), "created_at"),
        *earlier(Thumb, "tag", Value(Kind.THUMB.value), "value", "set_at"),
    }
    # A user's thumb on a tag and their application of it don't overrule each other.
    latest: dict[tuple[Any, ...], datetime] = {}
    for *key, kind, _, at in seen:
        if at:
            about = (*key, kind == Kind.THUMB)
            latest[about] = max(at, latest.get(about, at))
    return [
        event
        for event in events
        if (*event.key, event.kind, event.value, event.at) not in seen
        and event.at >= latest.get((*event.key, event.kind == Kind.THUMB), event.at)
    ]


def _thumbs_on_absent_tags(events: list[Event]) -> list[Event]:
    """Unlike a page's thumb, a host's may be on a tag that has left the item since."""
    thumbs = [event for event in events if event.value]
    stored = rows_with(MovieTag, ("movie", "tag"), {thumb.key[1:] for thumb in thumbs})
    present = {
        *stored.values_list("movie", "tag"),
        *(each.key[1:] for each in events if each.kind == Kind.APPLY),
    }
    return [thumb for thumb in thumbs if thumb.key[1:] not in present]


def _new_searches(searches: list[TagSearch]) -> list[TagSearch]:
    """As in an import, add only as many copies of each search as the site lacks."""
    stored = TagSearch.objects.filter(created_at__in={search.created_at for search in searches})
    wanted = Counter((search.member_id, search.tag_id, search.created_at) for search in searches)
    lacking = wanted - Counter(stored.values_list("member", "tag", "created_at"))
    return [TagSearch(member_id=member, tag_id=tag, created_at=at) for member, tag, at in lacking.elements()]
