"""Reports, and what moderators do about them. Every action is logged and can be undone."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from tagging import clock
from tagging.common.locks import lock_member, lock_tag
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, ModerationAct, Movie, MovieTag, Push, Tag, TagReport
from tagging.moderation.corrections import CORRECTIONS, apply_correction
from tagging.moderation.merge_preview import check_unmerged
from tagging.moderation.merging import undo_merge
from tagging.moderation.renaming import undo_rename
from tagging.site.selectors import worded
from tagging.tags.selectors import check_on_movie
from tagging.tags.surges import all_pushes

Kind = ModerationAct.Kind
_FLAG_OF = {Kind.SPOILER: "spoiler", Kind.HIDE_ON_MOVIE: "hidden", Kind.HIDE_EVERYWHERE: "hidden"}


@transaction.atomic
def report_tag(*, member: Member, movie: Movie, tag: Tag, reason: str) -> None:
    """Add a report to the queue, unless the member has the same one there already."""
    lock_member(member)
    tag = lock_tag(tag.pk)
    if reason not in TagReport.Reason.values:
        raise RefusedError(f"A tag is reported as {', '.join(TagReport.Reason.values)}.")
    check_on_movie(movie, tag)
    report = {"member": member, "movie": movie, "tag": tag, "reason": reason, "settled_by": None}
    if not TagReport.objects.filter(**report).exists():
        TagReport.objects.create(**report, created_at=clock.now())


@transaction.atomic
def moderate(
    *, kind: str, tag: Tag, movie: Movie | None, actor: User | None, last_report: int | None = None
) -> ModerationAct:
    """Mark a spoiler, hide a tag, or dismiss its reports. The reports that this answers leave the queue.

    A dismissal without a movie answers the tag's surge, whose reports are pushes. Any dismissal leaves the
    reports after `last_report`, which the moderator has not seen.
    """
    lock_tag(tag.pk)
    check_unmerged(tag := Tag.objects.get(pk=tag.pk))
    if kind not in (*_FLAG_OF, Kind.DISMISS):
        raise RefusedError("Choose what to do with the tag.")
    reports: QuerySet[Any] = TagReport.objects.filter(tag=tag, settled_by=None)
    if kind == Kind.HIDE_EVERYWHERE:
        movie = None
    elif kind == Kind.DISMISS and not movie:
        reports = all_pushes().filter(current_tag=tag.pk, settled_by=None)
    elif MovieTag.objects.filter(movie=movie, tag=tag).exists():
        reports = reports.filter(movie=movie)
    else:
        raise RefusedError(worded("That tag is not on that movie."))

    if kind == Kind.SPOILER:
        reports = reports.filter(reason=TagReport.Reason.SPOILER)
    elif kind == Kind.DISMISS and last_report is not None:
        reports = reports.filter(pk__lte=last_report)
    act = ModerationAct(kind=kind, tag=tag, movie=movie, name=tag.name, actor=actor, created_at=clock.now())
    if not _set_flag(act, True) and not reports.exists():
        raise RefusedError("That has been done already.")
    act.save()
    reports.update(settled_by=act)
    return act


@transaction.atomic
def undo(*, act: ModerationAct, actor: User | None) -> None:
    """Undo any logged action. The reports that it settled return to the queue."""
    lock_site()
    act.refresh_from_db()
    if act.kind != Kind.MERGE:  # undoing a merge locks several tags, in its own order
        lock_tag(act.tag_id)
    if act.undone_at:
        raise RefusedError("That has been undone already.")
    acts = ModerationAct.objects.filter(pk=act.pk)
    if act.kind == Kind.MERGE:
        freed, survivor = undo_merge(act, actor)
        _copy_later_flags(act, freed, survivor, actor)
    elif act.kind == Kind.RENAME:
        undo_rename(act)
    elif _set_flag(act, False):
        # After a merge, several actions may have set the same flag.
        acts = ModerationAct.objects.filter(kind=act.kind, tag=act.tag, movie=act.movie, undone_at=None)
    for model in (TagReport, Push):
        model.objects.filter(settled_by__in=acts).update(settled_by=None)
    acts.update(undone_at=clock.now(), undone_by=actor)
    if act.kind in CORRECTIONS:
        apply_correction(act)


def _copy_later_flags(merge: ModerationAct, freed: Tag, survivor: Tag, actor: User | None) -> None:
    """A hiding or spoiler made while two tags were merged covered both, so an undo must not lift it."""
    on_survivor = Q(tag=survivor) | Q(tag__merged_into=survivor)
    later = ModerationAct.objects.filter(on_survivor, kind__in=_FLAG_OF, undone_at=None, pk__gt=merge.pk)
    for act in later.order_by("pk"):
        with suppress(RefusedError):  # the freed tag is not on that movie, or has the flag already
            moderate(kind=act.kind, tag=freed, movie=act.movie, actor=actor)


def _set_flag(act: ModerationAct, value: bool) -> bool:
    """Set or clear the flag that the action is about. Return whether that changed anything."""
    if not (flag := _FLAG_OF.get(Kind(act.kind))):
        return False
    rows: QuerySet[Tag] | QuerySet[MovieTag] = Tag.objects.filter(pk=act.tag_id)
    if act.movie_id is not None:
        rows = MovieTag.objects.filter(movie=act.movie_id, tag=act.tag_id)
    return bool(rows.filter(**{flag: not value}).update(**{flag: value}))
