"""What moderators work from. Nothing here knows of studies."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from tagging.models import ModerationAct, MovieTag, Tag, TagReport

_JOINING_MARKS = str.maketrans("", "", " -_'")


def open_reports() -> QuerySet[Any, Any]:
    """One row for each reported tag that is still on its movie, the one of most members first."""
    by_reason = {
        reason: Count("member", distinct=True, filter=Q(reason=reason)) for reason in TagReport.Reason.values
    }
    applied = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag"), num_apps__gt=0)
    return (
        TagReport.objects.filter(Exists(applied), settled_by=None)
        .values("movie", "movie__title", "movie__year", "tag", "tag__name")
        .annotate(
            reporters=Count("member", distinct=True),
            since=Min("created_at"),
            last_report=Max("pk"),
            **by_reason,
        )
        .order_by("-reporters", "since", "movie", "tag")
    )


def moderation_log(tag: Tag | None = None) -> QuerySet[ModerationAct]:
    """The newest first. An act's names may be shown only if it is `readable`."""
    acts = (
        ModerationAct.objects.select_related("movie", "other", "actor", "undone_by")
        .annotate(readable=_is_applied("tag") & (Q(merged_from=None) | _is_applied("merged_from")))
        .annotate(other_is_readable=_is_applied("other"))
        .order_by("-pk")
    )
    if not tag:
        return acts
    names = [tag, *tag.aliases.all()]
    return acts.filter(Q(tag__in=names) | Q(other__in=names) | Q(merged_from__in=names))


def _is_applied(field: str) -> Q:
    return Q(
        Exists(Tag.objects.applied().filter(pk=Coalesce(OuterRef(f"{field}__merged_into"), OuterRef(field))))
    )


def likely_duplicates(limit: int) -> list[tuple[Tag, Tag]]:
    """(rarer, commonest) among tags that differ only in spaces, hyphens and apostrophes."""
    groups: dict[str, list[int]] = defaultdict(list)
    applied = Tag.objects.applied().filter(hidden=False).order_by("-num_apps", "pk")
    for pk, key in applied.values_list("pk", "key"):
        groups[key.translate(_JOINING_MARKS) or key].append(pk)
    pairs = [(rarer, ids[0]) for ids in groups.values() for rarer in ids[1:]][:limit]
    tags = Tag.objects.in_bulk([pk for pair in pairs for pk in pair])
    return [(tags[rarer], tags[commonest]) for rarer, commonest in pairs]
