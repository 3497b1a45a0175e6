"""Merging one tag (the source) into another (the target), and undoing that.

The source keeps its row as an alias of the target. Merges can be undone in any order.
"""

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
    MovieTag,
    SurveyRating,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    TurnDown,
    WithdrawnEvent,
)
from tagging.moderation.corrections import store_correction
from tagging.moderation.merge_preview import check_merge, leaves_opinions_out
from tagging.moderation.merged_events import (
    DUPLICATE_RULES,
    as_row,
    merged_events,
    originals_of_removed_events,
    read_originals,
    store_originals,
    take_originals,
)
from tagging.moderation.selectors import suspensions_in_force
from tagging.serving.corrections import is_filing_label
from tagging.serving.refresh import mark_features_stale
from tagging.tags.counters import rebuild_counters, recount_tags, strays
from tagging.tags.selectors import merged_tags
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
        # Otherwise the label's applications could make the refresh treat the target as a filing label.
        store_correction(Kind.NOT_FILING, target, None, actor, merged_from=source)
    if leaves_opinions_out(source, target):
        _leave_opinions_out(source)
    _merge_into(source, target)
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


def undo_merge(action: ModerationAct, actor: User | None) -> tuple[Tag, Tag]:
    """Free the merged tag, with its own aliases. Return it and the tag that it was part of until now."""
    if not action.merged_from_id:
        raise RefusedError("This merge can’t be undone, because another tag has taken the merged name.")
    source, target = _lock_with_survivor(action.merged_from_id)
    freed = _with_own_aliases(source)
    keys = set(Tag.objects.filter(pk__in=freed).values_list("key", flat=True))
    # Renaming a tag to one of its aliases swaps their names, so the alias is not the tag that was merged.
    renamings = ModerationAct.objects.filter(kind=Kind.RENAME, undone_at=None, pk__gt=action.pk)
    if not keys.isdisjoint(map(tag_key, renamings.values_list("name", flat=True))):
        raise RefusedError("A renaming has used the merged tag's name since. Undo that renaming first.")
    originals_of_removed_events().filter(current_tag=target.pk).delete()
    events = {kind: _take_for_undo(kind, source, target, freed, keys) for kind in DUPLICATE_RULES}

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
    _restore_moderation(source, target, freed, actor)
    _recount(source, target)
    mark_features_stale()
    return source, target


def repair_counters() -> None:
    """Recount everything, after finishing any merge that left rows behind, as version 0.1.0 could."""
    for tag_id in sorted({tag_id for _, tag_id, _ in strays()}):
        with transaction.atomic():
            _merge_into(*_lock_with_survivor(tag_id))
    rebuild_counters()
    mark_features_stale()


def follow_merges(tag_ids: set[int]) -> None:
    """Move the events that an import has just stored on tags merged meanwhile. The import recounts later."""
    lock_site()
    for tag_id in tag_ids.intersection(merged_tags()):
        _move_events(*_lock_with_survivor(tag_id))


def _lock_with_survivor(tag_id: int) -> tuple[Tag, Tag]:
    lock_site()
    source = target = Tag.objects.get(pk=tag_id)
    while target.merged_into:
        target = target.merged_into
    lock_tags_exclusively(source.pk, target.pk)
    return source, target


def _merge_into(source: Tag, target: Tag) -> None:
    _move_events(source, target)
    _move_movie_tags(source, target)
    _recount(source, target)


def _leave_opinions_out(label: Tag) -> None:
    for kind in (Thumb, SurveyRating):
        taken = take_originals(kind.objects.filter(tag=label))
        MergedEvent.objects.bulk_create(as_row(MergedEvent, event, left_out_with=label) for event in taken)


def _move_events(source: Tag, target: Tag) -> None:
    originals_of_removed_events().filter(current_tag__in=[source.pk, target.pk]).delete()
    events = {}
    for kind in DUPLICATE_RULES:
        on_source = kind.objects.filter(tag=source, member=OuterRef("member"), movie=OuterRef("movie"))
        events[kind] = take_originals(kind.objects.filter(Exists(on_source), tag=target))
        events[kind] += take_originals(kind.objects.filter(tag=source))

    # Point the source's aliases straight at the target, so that aliases never form a chain.
    source.aliases.update(
        merged_into=target, first_merged_into=Coalesce("first_merged_into", Value(source.pk))
    )
    Tag.objects.filter(pk=source.pk).update(merged_into=target)

    for kind, taken in events.items():
        store_originals(kind, taken)
    _drop_turn_downs_of_appliers(target)
    for model in (TagSearch, TagReport):
        _move_to(model.objects.filter(tag=source), target)


def _move_to(rows: QuerySet[Any], target: Tag) -> None:
    rows.update(merged_from=Coalesce("merged_from", "tag"), tag=target)


def _drop_turn_downs_of_appliers(*tags: Tag) -> None:
    """If a member applied one of the merged tags and turned down the other, the application wins."""
    applied = Application.objects.filter(
        member=OuterRef("member"), movie=OuterRef("movie"), tag=OuterRef("tag")
    )
    dropped = TurnDown.objects.filter(Exists(applied), tag__in=tags)
    MergedEvent.objects.bulk_create([as_row(MergedEvent, each) for each in take_originals(dropped)])


def _move_movie_tags(source: Tag, target: Tag) -> None:
    """The source's hidings and spoilers carry over only on movies that did not have the target."""
    new_to_target = ~Q(movie__in=target.pairs.filter(num_apps__gt=0).values("movie"))
    for flag, kind in _FLAGS.items():
        flagged = source.pairs.filter(new_to_target, **{flag: True}).values("movie")
        _move_to(ModerationAct.objects.filter(kind=kind, tag=source, movie__in=flagged), target)
        target.pairs.filter(movie__in=flagged).update(**{flag: True})
    source.pairs.filter(movie__in=target.pairs.values("movie")).delete()
    source.pairs.update(tag=target)


def _recount(source: Tag, target: Tag) -> None:
    recount_tags([source.pk, target.pk], MovieTag.objects.filter(tag__in=[source, target]))


def _with_own_aliases(tag: Tag) -> set[int]:
    """The ids of a merged tag and of the aliases that it had before the merge."""
    ids = newest = {tag.pk}
    while newest := set(Tag.objects.filter(first_merged_into__in=newest).values_list("pk", flat=True)):
        ids = ids | newest
    return ids


def _take_for_undo(kind: Any, source: Tag, target: Tag, freed: set[int], keys: set[str]) -> list[Any]:
    """Delete and return the originals of the target's events that may belong to the freed tags."""
    # Opinions that were dropped when an alias was merged into the source stay dropped.
    left_out = Q(tag__in=freed) & ~Q(left_out_with__in=freed - {source.pk})
    merged = merged_events(kind).filter(Q(left_out_with=None) | left_out, current_tag=target.pk)
    events, typed = kind.objects.filter(tag=target), set[str]()
    wanted = Q(Exists(merged.filter(member=OuterRef("member"), movie=OuterRef("movie"))))
    if kind is Application:
        # An application that was typed with a freed name goes to the source, even without an original.
        typed = {
            each for each in events.values_list("spelling", flat=True).distinct() if tag_key(each) in keys
        }
        wanted |= Q(spelling__in=typed)
    taken = read_originals(events.filter(wanted), merged)
    events.filter(wanted).delete()
    merged.delete()
    for event in taken:
        if typed and event.tag_id == target.pk and event.spelling in typed:
            event.tag_id = source.pk
    return taken


def _restore_moderation(source: Tag, target: Tag, freed: set[int], actor: User | None) -> None:
    """Recreate the source's movie tags, and give each tag the moderation that was meant for it."""
    standing = ModerationAct.objects.filter(undone_at=None).exclude(kind=Kind.MERGE)
    standing.filter(kind=Kind.NOT_FILING, merged_from=source).update(undone_at=clock.now(), undone_by=actor)
    standing.filter(merged_from__in=freed).exclude(tag__in=freed).update(tag=source)
    reports = TagReport.objects.filter(tag=source).exclude(settled_by__kind=Kind.DISMISS)
    reports.exclude(settled_by__tag__in=freed).update(settled_by=None)

    flagged = standing.filter(tag=source, kind__in=_FLAGS.values()).values_list("movie", flat=True)
    movies = {*flagged, *source.applications.values_list("movie", flat=True)}
    movies.update(Thumb.objects.filter(tag=source).values_list("movie", flat=True))
    MovieTag.objects.bulk_create((MovieTag(movie_id=pk, tag=source) for pk in movies), ignore_conflicts=True)
    on_movie_tag = standing.filter(tag=OuterRef("tag"), movie=OuterRef("movie"))
    MovieTag.objects.filter(tag__in=[source, target], movie__in=flagged).update(
        **{flag: Exists(on_movie_tag.filter(kind=kind)) for flag, kind in _FLAGS.items()}
    )
    for tag in (source, target):
        hidden = standing.filter(tag=tag, kind=Kind.HIDE_EVERYWHERE).exists()
        Tag.objects.filter(pk=tag.pk).update(hidden=hidden, filing=is_filing_label(tag))
