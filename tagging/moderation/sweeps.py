"""A sweep erases, withdraws or brings back one member's events, a batch at a time.

Each batch checks again where the events belong. So a batch is safe to repeat, and a suspension can be undone
while its events are still being withdrawn.
"""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from tagging.common.locks import lock_member_row, lock_rows
from tagging.models import (
    Application,
    MergedEvent,
    ModerationAct,
    MovieTag,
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
from tagging.moderation.merged_events import (
    DUPLICATE_RULES,
    Kind,
    as_event,
    as_row,
    insert_events,
    store_originals,
    take_originals,
)
from tagging.moderation.selectors import kind_of, suspensions_in_force
from tagging.tags.counters import recount_tags
from tagging.tags.selectors import surviving_ids

_PUBLIC = (Application, Thumb, TagReport, SurveyRating, SurveySheet)
_PRIVATE = (TagSearch, SuggestionOffer, TurnDown)
KINDS: tuple[Kind, ...] = (*_PUBLIC, *_PRIVATE)  # in the order in which they are swept
_ERASED = {Sweep.Erases.NOTHING: (), Sweep.Erases.PRIVATE: _PRIVATE, Sweep.Erases.EVERYTHING: KINDS}
_COUNTED = (Application, Thumb, TagSearch)
# Recounting a tag reads all its events. Reading this many takes about as long as moving one.
EVENTS_READ_PER_MOVE = 100


def ask_for_sweep(*, member_id: int, erases: int = Sweep.Erases.NOTHING) -> None:
    """Call this with the site and the member locked. It never cancels an earlier request to erase."""
    Sweep.objects.get_or_create(member_id=member_id)
    Sweep.objects.filter(member=member_id, erases__lt=erases).update(erases=erases)


def sweep_events(sweep: Sweep, *, limit: int) -> int:
    """Do about `limit` units of work on events of one kind. Call this with the site locked.

    Moving one event is one unit. Return the units done, which are 0 once the sweep is finished.
    """
    lock_member_row(sweep.member_id)
    return next(filter(None, _steps(sweep, limit)), 0)


def _steps(sweep: Sweep, limit: int) -> Iterator[int]:
    """Try each step in turn, and yield the work that it did."""
    member_id, erased = sweep.member_id, _ERASED[Sweep.Erases(sweep.erases)]
    is_suspended = suspensions_in_force().filter(member=member_id).exists()
    for kind in KINDS:
        withdrawn = WithdrawnEvent.objects.filter(member=member_id, kind=kind_of(kind))
        if kind in erased:
            yield _take_out(member_id, kind, limit, keep=False)
            yield WithdrawnEvent.objects.filter(pk__in=withdrawn[:limit]).delete()[0]
            merged = MergedEvent.objects.filter(member=member_id, kind=kind_of(kind))
            yield MergedEvent.objects.filter(pk__in=merged[:limit]).delete()[0]
        elif is_suspended:
            yield _take_out(member_id, kind, limit, keep=True)
        else:
            yield _bring_back(member_id, kind, withdrawn, limit)


def _take_out(member_id: int, kind: Kind, limit: int, *, keep: bool) -> int:
    # The `+ 0` stops the database from sorting by the index on tags, which has every member's events.
    tag = Value(None, IntegerField()) if kind is SurveySheet else F("tag") + 0
    theirs = kind.objects.filter(member=member_id).annotate(current_tag=tag)
    ids, tag_ids, work = _lock_batch(kind, theirs, limit)
    if not ids:
        return 0
    events = kind.objects.filter(pk__in=ids)
    movie_tags = _movie_tags_of(events)
    if kind in DUPLICATE_RULES:
        # Keep the originals, so that a merge can be undone while the events are withdrawn.
        taken = take_originals(events)
    else:
        taken = list(events.order_by("pk"))
        events.delete()
    if keep:
        WithdrawnEvent.objects.bulk_create(as_row(WithdrawnEvent, event) for event in taken)
    if kind in _COUNTED:
        recount_tags(tag_ids, movie_tags, [member_id])
    return work


def _bring_back(member_id: int, kind: Kind, withdrawn: QuerySet[WithdrawnEvent], limit: int) -> int:
    """Store the events again, as the merges and moderation since their withdrawal would have left them."""
    withdrawn = withdrawn.annotate(current_tag=Coalesce("tag__merged_into", "tag"))
    ids, tag_ids, work = _lock_batch(kind, withdrawn, limit)
    if not ids:
        return 0
    rows = withdrawn.filter(pk__in=ids).order_by("pk")
    events = [as_event(kind, row) for row in rows]
    if kind in DUPLICATE_RULES:
        duplicates = rows.values_list(Subquery(_same_event(kind, tag="current_tag").values("pk")), flat=True)
        events += take_originals(kind.objects.filter(pk__in=set(duplicates)))
        events = store_originals(kind, events)
    else:
        if kind is not SurveySheet:
            _follow_merges(events)
        if kind is TagReport:
            _follow_moderation(events)
        # If the member has been given another sheet meanwhile, that one stays.
        insert_events(kind, events, ignore_conflicts=kind is SurveySheet)
    rows.delete()

    if kind in (Application, Thumb):
        missing = (MovieTag(movie_id=event.movie_id, tag_id=event.tag_id) for event in events)
        MovieTag.objects.bulk_create(missing, ignore_conflicts=True)
    if kind in _COUNTED:
        stored = kind.objects.filter(pk__in=[event.pk for event in events])
        recount_tags({*tag_ids, *(event.tag_id for event in events)}, _movie_tags_of(stored), [member_id])
    if kind in (Application, TurnDown):
        # A member can't both apply a tag and turn it down.
        turned_down = TurnDown.objects.filter(member=member_id, tag__in=tag_ids)
        turned_down.filter(Exists(_same_event(Application, tag="tag"))).delete()
    return work


def _lock_batch(kind: Kind, rows: QuerySet[Any], limit: int) -> tuple[list[int], set[int], int]:
    """Choose the next rows and lock their tags. Return the rows' ids, their tags' ids and the work.

    The rows are taken tag by tag, so that a tag is rarely recounted twice. The batch is cut short if its
    tags have many events, because other members wait while those are recounted.
    """
    first = list(rows.order_by("current_tag", "pk").values_list("pk", "current_tag")[:limit])
    tags = Tag.objects.filter(pk__in={tag_id for _, tag_id in first})
    sizes = {}
    if kind in _COUNTED:
        sizes = dict(tags.values_list("pk", F("num_apps") + F("thumbs") + F("num_searches")))
    ids, tag_ids, work = [], set[int](), 0
    for pk, tag_id in first:
        if tag_id not in tag_ids:
            if work >= limit:
                break
            tag_ids.add(tag_id)
            work += sizes.get(tag_id, 0) // EVENTS_READ_PER_MOVE
        ids.append(pk)
        work += 1
    if ids:
        lock_rows(tags.filter(pk__in=tag_ids))
    return ids, tag_ids, work


def _movie_tags_of(events: QuerySet[Any]) -> QuerySet[MovieTag]:
    """By id, so that it still finds them after the events are deleted."""
    if events.model not in (Application, Thumb):
        return MovieTag.objects.none()
    movie_tag = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag")).values("pk")
    return MovieTag.objects.filter(pk__in=set(events.values_list(Subquery(movie_tag), flat=True)))


def _same_event(kind: Kind, tag: str) -> QuerySet[Any]:
    same = Q(member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef(tag))
    return kind.objects.filter(same)  # type: ignore[no-any-return]


def _follow_merges(events: list[Any]) -> None:
    """Point each search or report at the tag that its original tag has become."""
    made_on = [event.merged_from_id or event.tag_id for event in events]
    surviving = surviving_ids(made_on)
    for event, tag_id in zip(events, made_on, strict=True):
        event.tag_id = surviving[tag_id]
        event.merged_from_id = None if event.tag_id == tag_id else tag_id


def _follow_moderation(reports: list[TagReport]) -> None:
    """Reopen the reports whose answer has been undone, and settle those that a later action answers."""
    tags = {report.tag_id for report in reports}
    standing = ModerationAct.objects.filter(Q(tag__in=tags) | Q(tag__merged_into__in=tags), undone_at=None)
    actions = standing.order_by("pk").in_bulk()
    for report in reports:
        if report.settled_by_id not in actions:
            report.settled_by = next((each for each in actions.values() if _answers(each, report)), None)


def _answers(action: ModerationAct, report: TagReport) -> bool:
    kinds = [ModerationAct.Kind.HIDE_EVERYWHERE, ModerationAct.Kind.HIDE_ON_MOVIE]
    if report.reason == TagReport.Reason.SPOILER:
        kinds.append(ModerationAct.Kind.SPOILER)
    is_about_it = action.tag_id == report.tag_id and action.movie_id in (None, report.movie_id)
    return is_about_it and action.kind in kinds and action.created_at >= report.created_at
