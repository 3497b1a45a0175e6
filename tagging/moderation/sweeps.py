"""Erasing, withdrawing and bringing back a member's events, a batch at a time.

A batch reads afresh where the events belong. So it is safe to repeat, and an undo may overtake a withdrawal.
"""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from tagging.common.locks import lock_member_row, lock_rows
from tagging.models import (
    Application,
    MergedEvent,
    ModerationAct,
    Movie,
    SuggestionOffer,
    SurveyRating,
    SurveySheet,
    Sweep,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    TurnDown,
    WithdrawnEvent,
)
from tagging.moderation.member_records import kind_of, suspensions_in_force
from tagging.moderation.merged_events import as_event, as_row, behind, originals, store_again, store_originals
from tagging.moderation.merges import TWIN_RULES
from tagging.tags.counter_steps import IN, OUT, step_counters
from tagging.tags.selectors import surviving_ids

Kind = Any  # one of the models below
# What other members see goes first.
KINDS: tuple[Kind, ...] = (
    *(Application, Thumb, TagReport, SurveyRating, SurveySheet),
    *(TagSearch, SuggestionOffer, TurnDown),
)
_ERASED = {
    Sweep.Erases.NOTHING: (),
    Sweep.Erases.PRIVATE: (TagSearch, SuggestionOffer, TurnDown),
    Sweep.Erases.EVERYTHING: KINDS,
}


def ask_for_sweep(*, member_id: int, erases: int = Sweep.Erases.NOTHING) -> None:
    """Hold the site and the member. What an earlier request was to erase is still erased."""
    Sweep.objects.get_or_create(member_id=member_id)
    Sweep.objects.filter(member=member_id, erases__lt=erases).update(erases=erases)


def sweep_events(sweep: Sweep, *, limit: int) -> int:
    """Move up to `limit` events of one kind, and say how many: 0 once it is done. Hold the site."""
    lock_member_row(sweep.member_id)
    return next(filter(None, _moves(sweep, limit)), 0)


def _moves(sweep: Sweep, limit: int) -> Iterator[int]:
    member_id, erased = sweep.member_id, _ERASED[Sweep.Erases(sweep.erases)]
    is_suspended = suspensions_in_force().filter(member=member_id).exists()
    for kind in KINDS:
        withdrawn = WithdrawnEvent.objects.filter(member=member_id, kind=kind_of(kind)).order_by("pk")
        if kind in erased:
            yield _take_out(member_id, kind, limit, keep=False)
            yield WithdrawnEvent.objects.filter(pk__in=withdrawn[:limit]).delete()[0]
            merged = MergedEvent.objects.filter(member=member_id, kind=kind_of(kind))
            yield MergedEvent.objects.filter(pk__in=merged[:limit]).delete()[0]
        elif is_suspended:
            yield _take_out(member_id, kind, limit, keep=True)
        elif (batch := _first(withdrawn, limit)) is not None:
            yield _bring_back(member_id, kind, batch)


def _take_out(member_id: int, kind: Kind, limit: int, *, keep: bool) -> int:
    theirs = kind.objects.filter(member=member_id)
    # As their index has them. Unordered, PostgreSQL may look for a busy member's through the whole table.
    ordered = theirs.order_by("movie") if kind in (Application, Thumb) else theirs
    if (events := _first(ordered, limit)) is None:
        return 0
    _lock(kind, events, "tag")
    if keep:
        kept = _take_originals(events) if kind in TWIN_RULES else events.order_by("pk")
        WithdrawnEvent.objects.bulk_create(as_row(WithdrawnEvent, event) for event in kept)
    return _delete(member_id, events)


def _bring_back(member_id: int, kind: Kind, withdrawn: QuerySet[WithdrawnEvent]) -> int:
    """With their own ids where those are free, and as the merges and acts since would have left them."""
    rows = withdrawn.annotate(tag_today=Coalesce("tag__merged_into", "tag")).order_by("pk")
    _lock(kind, rows, "tag_today")
    events = [as_event(kind, row) for row in rows]
    if kind in TWIN_RULES:
        twin_ids = rows.annotate(twin=Subquery(_twins(kind, "tag_today").values("pk"))).values_list(
            "twin", flat=True
        )
        twins = kind.objects.filter(pk__in=set(twin_ids))
        events += _take_originals(twins)
        _delete(member_id, twins)
        events = store_originals(kind, events)
    else:
        if kind is not SurveySheet:
            _follow_merges(events)
        if kind is TagReport:
            _follow_acts(events)
        # A sheet gives way to one that was drawn since.
        store_again(kind, events, ignore_conflicts=kind is SurveySheet)
    stored = kind.objects.filter(pk__in=[event.pk for event in events])
    step_counters(member_id, stored, IN)
    if kind in (Application, TurnDown):
        # Nobody has turned down a tag that they apply.
        turned_down = TurnDown.objects.filter(member=member_id, tag__in={event.tag_id for event in events})
        turned_down.filter(Exists(_twins(Application, "tag"))).delete()
    return withdrawn.delete()[0]


def _take_originals(events: QuerySet[Any]) -> list[Any]:
    """The events as they were before any merge, so that a merge can be undone while they are withdrawn."""
    found = originals(events, behind(events))
    behind(events).delete()
    return found


def _follow_merges(events: list[Any]) -> None:
    """For searches and reports."""
    made_on = [event.merged_from_id or event.tag_id for event in events]
    today = surviving_ids(made_on)
    for event, tag_id in zip(events, made_on, strict=True):
        event.tag_id, event.merged_from_id = today[tag_id], None if today[tag_id] == tag_id else tag_id


def _follow_acts(reports: list[TagReport]) -> None:
    """A report waits again if its act has been undone, and no longer if a later one answers it."""
    Act = ModerationAct.Kind  # noqa: N806
    tags = {report.tag_id for report in reports}
    standing = ModerationAct.objects.filter(Q(tag__in=tags) | Q(tag__merged_into__in=tags), undone_at=None)
    acts = standing.order_by("pk").in_bulk()

    def answers(act: ModerationAct, report: TagReport) -> bool:
        kinds = [Act.HIDE_EVERYWHERE, Act.HIDE_ON_MOVIE]
        kinds += [Act.SPOILER] * (report.reason == TagReport.Reason.SPOILER)
        is_about_it = act.tag_id == report.tag_id and act.movie_id in (None, report.movie_id)
        return is_about_it and act.kind in kinds and act.created_at >= report.created_at

    for report in reports:
        if report.settled_by_id not in acts:
            report.settled_by = next((act for act in acts.values() if answers(act, report)), None)


def _first(rows: QuerySet[Any], limit: int) -> QuerySet[Any] | None:
    """By their ids, so that every later statement meets the same rows. None if there are none."""
    ids = list(rows.values_list("pk", flat=True)[:limit])
    return QuerySet(rows.model).filter(pk__in=ids) if ids else None


def _twins(kind: Kind, tag: str) -> QuerySet[Any]:
    same = Q(member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef(tag))
    return kind.objects.filter(same)  # type: ignore[no-any-return]


def _lock(kind: Kind, rows: QuerySet[Any], tag: str) -> None:
    if kind is not SurveySheet:
        lock_rows(Tag.objects.filter(pk__in=set(rows.values_list(tag, flat=True))))
    if kind is Application:
        lock_rows(Movie.objects.filter(pk__in=set(rows.values_list("movie", flat=True))))


def _delete(member_id: int, events: QuerySet[Any]) -> int:
    step_counters(member_id, events, OUT)
    return events.delete()[0]
