"""Making two tags one, and two again. A member who used both counts once, and their latest opinion wins."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from tagging import clock
from tagging.common.locks import lock_tags_exclusively
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import (
    Application,
    MergedEvent,
    ModerationAct,
    Movie,
    MovieTag,
    SurveyRating,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    TurnDown,
    WithdrawnEvent,
)
from tagging.moderation.corrections import correct
from tagging.moderation.member_records import suspensions_in_force
from tagging.moderation.merged_events import (
    as_row,
    behind,
    merged_events,
    originals,
    store_originals,
    taken_back,
)
from tagging.moderation.merges import TWIN_RULES, check_merge, doubled, leaves_opinions_out
from tagging.serving.corrections import is_filing_label
from tagging.serving.refresh import mark_features_stale
from tagging.tags.counters import rebuild_counters, recount, strays
from tagging.tags.selectors import merged_tags
from tagging.tags.thumb_counts import recount_thumbs
from tagging.text.tags import tag_key

Kind = ModerationAct.Kind
_FLAGS = {"hidden": Kind.HIDE_ON_MOVIE, "spoiler": Kind.SPOILER}


@transaction.atomic
def merge_tags(*, source: Tag, target: Tag, actor: User | None) -> ModerationAct:
    """Moderators go through movielens.moderation, which first freezes any study that has ended."""
    locked = lock_tags_exclusively(source.pk, target.pk)
    source, target = locked[source.pk], locked[target.pk]
    check_merge(source, target)
    if (source.filing_rule or is_filing_label(source)) and not is_filing_label(target):
        # Or the label's applications could make the rules take the target for one member's habit.
        correct(Kind.NOT_FILING, target, None, actor, merged_from=source)
    if leaves_opinions_out(source, target):
        _leave_opinions_out(source)
    _absorb(source, target)
    return ModerationAct.objects.create(
        kind=Kind.MERGE,
        tag=target,
        merged_from=source,
        name=source.name,
        new_name=target.name,
        record_version=MergedEvent.VERSION,
        actor=actor,
        created_at=clock.now(),
    )


def undo_merge(act: ModerationAct, actor: User | None) -> tuple[Tag, Tag]:
    """Take the merged tag out of whatever it is part of by now, with the tags that were merged into it."""
    if not act.merged_from_id:
        raise RefusedError("That name is in use again.")
    source, target = _seize_with_survivor(act.merged_from_id)
    freed = _with_own_aliases(source)
    keys = set(Tag.objects.filter(pk__in=freed).values_list("key", flat=True))
    # Renaming a tag to one of its aliases gives that alias the tag's old name.
    renamings = ModerationAct.objects.filter(kind=Kind.RENAME, undone_at=None, pk__gt=act.pk)
    if not keys.isdisjoint(map(tag_key, renamings.values_list("name", flat=True))):
        raise RefusedError("A renaming has used the merged tag's name since. Undo that renaming first.")
    taken_back().filter(tag_today=target.pk).delete()
    events = {kind: _take_for_undo(kind, source, target, freed, keys) for kind in TWIN_RULES}

    Tag.objects.filter(pk__in=freed).update(merged_into=source)
    Tag.objects.filter(first_merged_into=source).update(first_merged_into=None)
    Tag.objects.filter(pk=source.pk).update(merged_into=None, first_merged_into=None)

    suspended = set(suspensions_in_force().values_list("member", flat=True))
    for kind, taken in events.items():
        store_originals(kind, [event for event in taken if event.member_id not in suspended])
        WithdrawnEvent.objects.bulk_create(
            as_row(WithdrawnEvent, event) for event in taken if event.member_id in suspended
        )
    _drop_turn_downs_of_appliers(source, target)
    for model in (TagSearch, TagReport):
        model.objects.filter(tag=target, merged_from__in=freed).update(tag=source)
    _return_decisions(source, target, freed, actor)
    _recount(source, target)
    mark_features_stale()
    return source, target


def repair_counters() -> None:
    """Move whatever lies on a merged tag as its merge would have, and recount everything."""
    move_strays()
    rebuild_counters()
    mark_features_stale()


def move_strays() -> None:
    """Finish the merges that left rows behind, as a merge during an import by the first release did."""
    for tag_id in sorted({tag_id for _, tag_id, _ in strays()}):
        with transaction.atomic():
            _absorb(*_seize_with_survivor(tag_id))


def follow_merges(tag_ids: set[int]) -> None:
    """Move events that this transaction stored on tags merged since it looked them up. Counts nothing."""
    lock_site()
    for tag_id in tag_ids.intersection(merged_tags()):
        _move_events(*_seize_with_survivor(tag_id))


def _seize_with_survivor(tag_id: int) -> tuple[Tag, Tag]:
    lock_site()
    source = target = Tag.objects.get(pk=tag_id)
    while target.merged_into:
        target = target.merged_into
    lock_tags_exclusively(source.pk, target.pk)
    return source, target


def _absorb(source: Tag, target: Tag) -> None:
    _move_events(source, target)
    _move_pairs(source, target)
    _recount(source, target)


def _leave_opinions_out(label: Tag) -> None:
    for kind in (Thumb, SurveyRating):
        events = kind.objects.filter(tag=label)
        taken = _take(events, behind(events))
        MergedEvent.objects.bulk_create(as_row(MergedEvent, event, left_out_with=label) for event in taken)


def _move_events(source: Tag, target: Tag) -> None:
    taken_back().filter(tag_today__in=[source.pk, target.pk]).delete()
    events = {}
    for kind in TWIN_RULES:
        twins = doubled(kind.objects.all(), target, source)
        events[kind] = _take(twins, behind(twins))
        moved = kind.objects.filter(tag=source)
        events[kind] += _take(moved, behind(moved))

    # Every alias leads straight to a tag that is not one, so there is no chain and no cycle.
    source.aliases.update(
        merged_into=target, first_merged_into=Coalesce("first_merged_into", Value(source.pk))
    )
    Tag.objects.filter(pk=source.pk).update(merged_into=target)

    for kind, taken in events.items():
        store_originals(kind, taken)
    _drop_turn_downs_of_appliers(target)
    for model in (TagSearch, TagReport):
        _carry(model.objects.filter(tag=source), target)


def _take(events: QuerySet[Any], merged: QuerySet[Any]) -> list[Any]:
    """Delete the events and their originals, and give what `store_originals` needs to store them again."""
    taken = originals(events, merged)
    merged.delete()
    events.delete()
    return taken


def _carry(rows: QuerySet[Any], target: Tag) -> None:
    rows.update(merged_from=Coalesce("merged_from", "tag"), tag=target)


def _drop_turn_downs_of_appliers(*tags: Tag) -> None:
    """A member who applied one of two tags has not turned down what they have become."""
    applied = Application.objects.filter(
        member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef("tag")
    )
    dropped = TurnDown.objects.filter(Exists(applied), tag__in=tags)
    MergedEvent.objects.bulk_create([as_row(MergedEvent, each) for each in _take(dropped, behind(dropped))])


def _move_pairs(source: Tag, target: Tag) -> None:
    """A hiding or a spoiler comes along only to the movies that did not have the target."""
    new_to_target = ~Q(movie__in=target.pairs.filter(num_apps__gt=0).values("movie"))
    for flag, kind in _FLAGS.items():
        flagged = source.pairs.filter(new_to_target, **{flag: True}).values("movie")
        _carry(ModerationAct.objects.filter(kind=kind, tag=source, movie__in=flagged), target)
        target.pairs.filter(movie__in=flagged).update(**{flag: True})
    source.pairs.filter(movie__in=target.pairs.values("movie")).delete()
    source.pairs.update(tag=target)


def _recount(source: Tag, target: Tag) -> None:
    tags, pairs = (
        Tag.objects.filter(pk__in=[source.pk, target.pk]),
        MovieTag.objects.filter(tag__in=[source, target]),
    )
    recount_thumbs([source.pk, target.pk])
    for rows in (tags, Movie.objects.filter(pk__in=pairs.values("movie")), pairs):
        recount(rows)


def _with_own_aliases(tag: Tag) -> set[int]:
    """The ids of a merged tag and of those that led to it before its merge."""
    ids = newest = {tag.pk}
    while newest := set(Tag.objects.filter(first_merged_into__in=newest).values_list("pk", flat=True)):
        ids = ids | newest
    return ids


def _take_for_undo(kind: Any, source: Tag, target: Tag, freed: set[int], keys: set[str]) -> list[Any]:
    left_out = Q(tag__in=freed) & ~Q(left_out_with__in=freed - {source.pk})
    merged = merged_events(kind).filter(Q(left_out_with=None) | left_out, tag_today=target.pk)
    events, typed = kind.objects.filter(tag=target), set[str]()
    wanted = Q(Exists(merged.filter(member=OuterRef("member"), movie=OuterRef("movie"))))
    if kind is Application:
        # Whoever typed a freed name meant that tag. Of a merge that has no record, this is all that is known.
        typed = {
            each for each in events.values_list("spelling", flat=True).distinct() if tag_key(each) in keys
        }
        wanted |= Q(spelling__in=typed)
    taken = originals(events.filter(wanted), merged)
    events.filter(wanted).delete()
    merged.delete()
    for event in taken:
        if typed and event.tag_id == target.pk and event.spelling in typed:
            event.tag_id = source.pk
    return taken


def _return_decisions(source: Tag, target: Tag, freed: set[int], actor: User | None) -> None:
    """Give the source its pairs, and each of the two tags what moderators decided about that one."""
    standing = ModerationAct.objects.filter(undone_at=None).exclude(kind=Kind.MERGE)
    standing.filter(kind=Kind.NOT_FILING, merged_from=source).update(undone_at=clock.now(), undone_by=actor)
    standing.filter(merged_from__in=freed).exclude(tag__in=freed).update(tag=source)
    reports = TagReport.objects.filter(tag=source).exclude(settled_by__kind=Kind.DISMISS)
    reports.exclude(settled_by__tag__in=freed).update(settled_by=None)

    flagged = standing.filter(tag=source, kind__in=_FLAGS.values()).values_list("movie", flat=True)
    movies = {*flagged, *source.applications.values_list("movie", flat=True)}
    movies.update(Thumb.objects.filter(tag=source).values_list("movie", flat=True))
    MovieTag.objects.bulk_create((MovieTag(movie_id=pk, tag=source) for pk in movies), ignore_conflicts=True)
    on_pair = standing.filter(tag=OuterRef("tag"), movie=OuterRef("movie"))
    MovieTag.objects.filter(tag__in=[source, target], movie__in=flagged).update(
        **{flag: Exists(on_pair.filter(kind=kind)) for flag, kind in _FLAGS.items()}
    )
    for tag in (source, target):
        hidden = standing.filter(tag=tag, kind=Kind.HIDE_EVERYWHERE).exists()
        Tag.objects.filter(pk=tag.pk).update(hidden=hidden, filing=is_filing_label(tag))
