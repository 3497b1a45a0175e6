"""The originals of the events that merges have moved or dropped. Undoing a merge stores them again.

The site has at most one event of a kind for each member, movie and tag. When a merge moves an event, or picks
one of several duplicates, it copies each original into `MergedEvent` under the tag that it was made on.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from tagging.models import (
    Application,
    MergedEvent,
    SuggestionOffer,
    SurveyRating,
    Thumb,
    TurnDown,
    WithdrawnEvent,
)
from tagging.moderation.selectors import kind_of
from tagging.tags.selectors import surviving_ids

Kind = Any  # the model of an event
_KEYS = ("member_id", "movie_id", "tag_id")
_UNDATED = datetime(1, 1, 2, tzinfo=UTC)


@dataclass(frozen=True)
class DuplicateRule:
    """Which of a member's events on one movie is kept when their tags are merged."""

    time_field: str
    keep_latest: bool

    def choose(self, duplicates: Iterable[Any]) -> Any:
        """On a tie, the first wins."""
        pick = max if self.keep_latest else min
        return pick(duplicates, key=lambda event: getattr(event, self.time_field) or _UNDATED)


DUPLICATE_RULES: dict[Kind, DuplicateRule] = {
    Application: DuplicateRule("created_at", keep_latest=False),
    Thumb: DuplicateRule("set_at", keep_latest=True),
    SurveyRating: DuplicateRule("created_at", keep_latest=True),
    SuggestionOffer: DuplicateRule("accepted_at", keep_latest=True),
    TurnDown: DuplicateRule("created_at", keep_latest=False),
}


def merged_events(kind: Kind) -> QuerySet[Any]:
    """The originals of one kind. `current_tag` is the id of the tag that each one's tag has become."""
    rows = MergedEvent.objects.filter(kind=kind_of(kind))
    return rows.annotate(current_tag=Coalesce("tag__merged_into", "tag"))


def originals_of_removed_events() -> QuerySet[Any]:
    """The originals of events that their members have since removed. An undo must not bring these back."""
    # A merge drops a member's turn-down in favour of their application.
    has_event = Q(kind=kind_of(TurnDown)) & _has_event_in(Application.objects.all())
    for kind in DUPLICATE_RULES:
        has_event |= Q(kind=kind_of(kind)) & _has_event_in(kind.objects.all())
    rows = MergedEvent.objects.alias(current_tag=Coalesce("tag__merged_into", "tag"))
    return rows.filter(~has_event, left_out_with=None)


def take_originals(events: QuerySet[Any]) -> list[Any]:
    """Delete the events and their originals, and return the events as they were before any merge."""
    merged = merged_events(events.model).filter(_has_event_in(events), left_out_with=None)
    originals = read_originals(events, merged)
    merged.delete()
    events.delete()
    return originals


def read_originals(events: QuerySet[Any], merged: QuerySet[Any]) -> list[Any]:
    """The rows of `merged` as events, plus those of `events` that are not just a moved copy of one."""
    rows = list(merged.order_by("pk"))
    originals = [as_event(events.model, row) for row in rows]
    copies = {
        _content(event, row.current_tag)
        for event, row in zip(originals, rows, strict=True)
        if not row.left_out_with_id
    }
    others = [event for event in events.order_by("pk") if _content(event, event.tag_id) not in copies]
    return list({(each.member_id, each.movie_id, each.tag_id): each for each in originals + others}.values())


def store_originals(kind: Kind, events: Sequence[Any]) -> list[Any]:
    """Store each event on the tag that its tag has become, without duplicates. Return those stored."""
    surviving, groups = surviving_ids({event.tag_id for event in events}), defaultdict(list)
    for event in events:
        groups[event.member_id, event.movie_id, surviving[event.tag_id]].append(event)
    merged, winners = [], []
    for (_, _, tag_id), duplicates in groups.items():
        if any(event.tag_id != tag_id for event in duplicates):
            merged += [as_row(MergedEvent, event) for event in duplicates]
        # On a tie, the event on the surviving tag wins.
        winner = DUPLICATE_RULES[kind].choose(sorted(duplicates, key=lambda event: event.tag_id != tag_id))
        winner.tag_id = tag_id
        winners.append(winner)
    MergedEvent.objects.bulk_create(merged, batch_size=2_000)
    insert_events(kind, winners)
    return winners


def insert_events(kind: Kind, events: list[Any], ignore_conflicts: bool = False) -> None:
    """Each event keeps its old id if that is free. SQLite reuses ids after it has rebuilt a table."""
    taken = set(kind.objects.only("pk").in_bulk([event.pk for event in events]))
    for event in events:
        if event.pk in taken:
            event.pk = None
        taken.add(event.pk)
    kind.objects.bulk_create(events, batch_size=2_000, ignore_conflicts=ignore_conflicts)


def as_row(table: type[MergedEvent | WithdrawnEvent], event: Model, **fields: Any) -> Any:
    keys = {name: getattr(event, name, None) for name in _KEYS}
    # Django's JSON encoder would cut times to the millisecond.
    columns = {name: str(value) if isinstance(value, datetime) else value for name, value in _columns(event)}
    return table(kind=kind_of(event), columns=columns, **keys, **fields)


def as_event(kind: Kind, row: MergedEvent | WithdrawnEvent) -> Any:
    columns = {name: kind._meta.get_field(name).to_python(value) for name, value in row.columns.items()}
    return kind(**columns, **{name: pk for name in _KEYS if (pk := getattr(row, name)) is not None})


def _has_event_in(events: QuerySet[Any]) -> Q:
    same = events.filter(member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef("current_tag"))
    return Q(Exists(same))


def _columns(event: Model) -> list[tuple[str, Any]]:
    names = [field.attname for field in event._meta.concrete_fields]
    return [(name, getattr(event, name)) for name in names if name not in _KEYS]


def _content(event: Any, tag_id: int) -> tuple[Any, ...]:
    """What makes two events the same, apart from their ids."""
    values = (value for name, value in _columns(event) if name != "id")
    return (event.member_id, event.movie_id, tag_id, *values)
