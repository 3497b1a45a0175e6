"""What moderators work from. Nothing here knows of studies."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Min, Q, QuerySet

from tagging.models import ModerationAct, Tag, TagReport
from tagging.text import tag_key

_JOINING_MARKS = str.maketrans("", "", " -_'")


def open_reports() -> QuerySet[Any, Any]:
    """One row for each reported tag on a movie, the most reported first."""
    by_reason = {reason: Count("pk", filter=Q(reason=reason)) for reason in TagReport.Reason.values}
    return (
        TagReport.objects.filter(settled_by=None)
        .values("movie", "movie__title", "movie__year", "tag", "tag__name")
        .annotate(reports=Count("pk"), since=Min("created_at"), **by_reason)
        .order_by("-reports", "since", "movie", "tag")
    )


def moderation_log(tag: Tag | None = None) -> QuerySet[ModerationAct]:
    acts = ModerationAct.objects.select_related("movie", "actor", "undone_by").order_by("-pk")
    return acts.filter(tag=tag) if tag else acts


def tags_containing(text: str) -> QuerySet[Tag]:
    """Hidden ones too."""
    return Tag.objects.filter(key__contains=tag_key(text), merged_into=None).order_by("-num_apps", "key")


def likely_duplicates(limit: int) -> list[tuple[Tag, Tag]]:
    """(rarer, commonest) among tags that differ only in spaces, hyphens and apostrophes."""
    groups: dict[str, list[int]] = defaultdict(list)
    applied = Tag.objects.filter(num_apps__gt=0, hidden=False).order_by("-num_apps", "pk")
    for pk, key in applied.values_list("pk", "key"):
        groups[key.translate(_JOINING_MARKS) or key].append(pk)
    pairs = [(rarer, ids[0]) for ids in groups.values() for rarer in ids[1:]][:limit]
    tags = Tag.objects.in_bulk([pk for pair in pairs for pk in pair])
    return [(tags[rarer], tags[commonest]) for rarer, commonest in pairs]
