"""Members' events on tags that a merge has joined, kept so that the merge can be undone.

The site holds one event for a member, a movie and a tag. Where a merge has moved that event, or chosen it
among several, each original waits in `MergedEvent` under the tag that it was made on.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from tagging.models import Application, MergedEvent, TurnDown, WithdrawnEvent
from tagging.moderation.member_records import kind_of
from tagging.moderation.merges import TWIN_RULES
from tagging.tags.selectors import surviving_ids

Kind = Any  # the model of an event
_ABOUT = ("member_id", "movie_id", "tag_id")


def merged_events(kind: Kind) -> QuerySet[Any]:
    return MergedEvent.objects.filter(kind=kind_of(kind)).annotate(
        tag_today=Coalesce("tag__merged_into", "tag")
    )


def behind(events: QuerySet[Any]) -> QuerySet[Any]:
    """The originals that these events stand for."""
    return merged_events(events.model).filter(_stands_in(events), left_out_with=None)


def taken_back() -> QuerySet[Any]:
    """The originals of events that their members have removed since, which no undo brings back."""
    stands = Q(kind=kind_of(TurnDown)) & _stands_in(Application.objects.all())
    for kind in TWIN_RULES:
        stands |= Q(kind=kind_of(kind)) & _stands_in(kind.objects.all())
    rows = MergedEvent.objects.alias(tag_today=Coalesce("tag__merged_into", "tag"))
    return rows.filter(~stands, left_out_with=None)


def originals(events: QuerySet[Any], merged: QuerySet[Any]) -> list[Any]:
    """The `merged` originals, and those of the events that no merge put there or that changed since."""
    rows = list(merged.order_by("pk"))
    kept = [as_event(events.model, row) for row in rows]
    copies = {
        _content(event, row.tag_today)
        for event, row in zip(kept, rows, strict=True)
        if not row.left_out_with_id
    }
    own = [event for event in events.order_by("pk") if _content(event, event.tag_id) not in copies]
    return list({(each.member_id, each.movie_id, each.tag_id): each for each in [*kept, *own]}.values())


def store_originals(kind: Kind, events: Sequence[Any]) -> list[Any]:
    """Store each on the tag that its own leads to, one for a member and a movie. Gives those stored."""
    today, twins = surviving_ids({event.tag_id for event in events}), defaultdict(list)
    for event in events:
        twins[event.member_id, event.movie_id, today[event.tag_id]].append(event)
    merged, winners = [], []
    for (_, _, tag_id), rivals in twins.items():
        if any(event.tag_id != tag_id for event in rivals):
            merged += [as_row(MergedEvent, event) for event in rivals]
        # On a tie, the event of the tag that stays.
        winner = TWIN_RULES[kind].choose(sorted(rivals, key=lambda event: event.tag_id != tag_id))
        winner.tag_id = tag_id
        winners.append(winner)
    MergedEvent.objects.bulk_create(merged, batch_size=2_000)
    return store_again(kind, winners)


def store_again(kind: Kind, events: list[Any], **options: Any) -> list[Any]:
    """With their own ids where those are free. SQLite gives ids out again after it has rebuilt a table."""
    taken = set(kind.objects.only("pk").in_bulk([event.pk for event in events]))
    for event in events:
        if event.pk in taken:
            event.pk = None
        taken.add(event.pk)
    kind.objects.bulk_create(events, batch_size=2_000, **options)
    return events


def as_row(table: type[MergedEvent | WithdrawnEvent], event: Model, **fields: Any) -> Any:
    about = {name: getattr(event, name, None) for name in _ABOUT}
    # Django's own encoder would cut times to the millisecond.
    columns = {name: str(value) if isinstance(value, datetime) else value for name, value in _columns(event)}
    return table(kind=kind_of(event), columns=columns, **about, **fields)


def as_event(kind: Kind, row: MergedEvent | WithdrawnEvent) -> Any:
    columns = {name: kind._meta.get_field(name).to_python(value) for name, value in row.columns.items()}
    return kind(**columns, **{name: pk for name in _ABOUT if (pk := getattr(row, name)) is not None})


def _stands_in(events: QuerySet[Any]) -> Q:
    return Q(
        Exists(events.filter(member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef("tag_today")))
    )


def _columns(event: Model) -> Iterable[tuple[str, Any]]:
    names = [field.attname for field in event._meta.concrete_fields]
    return [(name, getattr(event, name)) for name in names if name not in _ABOUT]


def _content(event: Any, tag_id: int) -> tuple[Any, ...]:
    return (
        event.member_id,
        event.movie_id,
        tag_id,
        *(value for name, value in _columns(event) if name != "id"),
    )
