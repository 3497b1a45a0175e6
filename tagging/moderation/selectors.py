"""What moderators read: reports, the log, and members' records. Nothing here reveals a study's arms."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from tagging.models import (
    Application,
    Member,
    ModerationAct,
    MovieTag,
    SurveyRating,
    Suspension,
    Sweep,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    TurnDown,
    WithdrawnEvent,
)
from tagging.site.selectors import current_site
from tagging.tags.surges import all_pushes

_JOINING_MARKS = str.maketrans("", "", " -_'")
_COUNTED: dict[str, Any] = {
    "Tags": Application,
    "Thumbs": Thumb,
    "Searches": TagSearch,
    "Reports": TagReport,
    "Survey ratings": SurveyRating,
    "Suggestions turned down": TurnDown,
}


@dataclass(frozen=True)
class EventCount:
    title: str
    on_the_site: int
    withdrawn: int


@dataclass(frozen=True)
class Surge:
    tag: Tag
    since: datetime
    last_report: int
    members: list[Any]  # each with its `applied`, `ups` and `downs` on this tag

    @property
    def shares(self) -> list[tuple[int, int, str]]:
        """How many of the tag's events of each kind are these members', and how many it has."""
        kinds = [
            (sum(each.applied for each in self.members), self.tag.num_apps, "applications"),
            (sum(each.ups for each in self.members), self.tag.ups, "thumbs up"),
            (sum(each.downs for each in self.members), self.tag.thumbs - self.tag.ups, "thumbs down"),
        ]
        return [kind for kind in kinds if kind[0]]


def count_waiting() -> int:
    """The entries in the queue."""
    return open_reports().count() + _open_pushes().values("current_tag").distinct().count()


def open_surges(limit: int) -> list[Surge]:
    """The tags that a few members have pushed, with the longest waiting first."""
    by_tag = _open_pushes().values_list("current_tag").annotate(since=Min("created_at"), last=Max("pk"))
    rows = list(by_tag.order_by("since", "current_tag")[:limit])
    tags = Tag.objects.in_bulk([tag_id for tag_id, _, _ in rows])
    return [Surge(tags[tag_id], since, last, _pushers(tag_id)) for tag_id, since, last in rows]


def _open_pushes() -> QuerySet[Any]:
    shown = Tag.objects.applied().filter(pk=OuterRef("current_tag"), hidden=False)
    pushes = all_pushes().filter(Exists(shown), settled_by=None, has_events=True)
    return pushes.exclude(member__in=suspensions_in_force().values("member"))


def _pushers(tag_id: int) -> list[Member]:
    def count(events: QuerySet[Any]) -> Coalesce:
        theirs = events.filter(member=OuterRef("pk"), tag=tag_id).values("member")
        return Coalesce(theirs.annotate(count=Count("pk")).values("count"), 0)

    members = Member.objects.filter(pk__in=_open_pushes().filter(current_tag=tag_id).values("member"))
    counted = members.annotate(
        applied=count(Application.objects.all()),
        ups=count(Thumb.objects.filter(value=Thumb.UP)),
        downs=count(Thumb.objects.filter(value=Thumb.DOWN)),
    )
    return list(counted.select_related("user").order_by("pk"))


def open_reports() -> QuerySet[Any, Any]:
    """One row for each reported tag that is still on its movie, with the most reported first."""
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
    """The newest first. An action's names may be shown only if it is `readable`."""
    actions = (
        ModerationAct.objects.select_related("movie", "other", "actor", "undone_by")
        .annotate(readable=_is_applied("tag") & (Q(merged_from=None) | _is_applied("merged_from")))
        .annotate(other_is_readable=_is_applied("other"))
        .order_by("-pk")
    )
    if not tag:
        return actions
    names = [tag, *tag.aliases.all()]
    return actions.filter(Q(tag__in=names) | Q(other__in=names) | Q(merged_from__in=names))


def _is_applied(field: str) -> Q:
    return Q(
        Exists(Tag.objects.applied().filter(pk=Coalesce(OuterRef(f"{field}__merged_into"), OuterRef(field))))
    )


def likely_duplicates(limit: int) -> list[tuple[Tag, Tag]]:
    """Tags that differ only in spaces, hyphens and apostrophes, as (rarer, most used) pairs."""
    groups: dict[str, list[int]] = defaultdict(list)
    applied = Tag.objects.applied().filter(hidden=False).order_by("-num_apps", "pk")
    for pk, key in applied.values_list("pk", "key"):
        groups[key.translate(_JOINING_MARKS) or key].append(pk)
    pairs = [(rarer, ids[0]) for ids in groups.values() for rarer in ids[1:]][:limit]
    tags = Tag.objects.in_bulk([pk for pair in pairs for pk in pair])
    return [(tags[rarer], tags[commonest]) for rarer, commonest in pairs]


def suspensions_in_force() -> QuerySet[Suspension]:
    return Suspension.objects.filter(undone_at=None)


def suspension_log() -> QuerySet[Suspension]:
    """The newest first. A suspension is `under_way` while its member's events are being moved."""
    later = Suspension.objects.filter(member=OuterRef("member"), pk__gt=OuterRef("pk"))
    return (
        Suspension.objects.select_related("member__user", "actor", "undone_by")
        .annotate(under_way=Exists(Sweep.objects.filter(member=OuterRef("member"))) & ~Exists(later))
        .order_by("-pk")
    )


def sweep_of(member: Member) -> Sweep | None:
    return Sweep.objects.filter(member=member).first()


def members_named(typed: str) -> QuerySet[Member]:
    """Find members by part of their username, by a host's id, or by number, as in “member 12”."""
    named = Q(user__username__icontains=typed)
    if current_site().has_host:
        named |= Q(external_id=typed)
    if number := re.fullmatch(r"(?:member *)?([0-9]{1,18})", typed, re.IGNORECASE):
        named |= Q(pk=int(number[1]))
    return Member.objects.filter(named).select_related("user").order_by("user__username", "pk")


def authors_of(tag: Tag, movie_id: int | None = None) -> QuerySet[Member]:
    """The members who applied the tag, ordered by `movies`, the number of movies they applied it to."""
    on_movie = {} if movie_id is None else {"applications__movie": movie_id}
    return (
        Member.objects.filter(applications__tag=tag, **on_movie)
        .annotate(movies=Count("applications"))
        .prefetch_related("user")
        .order_by("-movies", "pk")
    )


def first_authors(movie_tags: Collection[tuple[int, int]]) -> dict[tuple[int, int], list[Member]]:
    """The members who applied each tag to its movie, earliest first, by (movie id, tag id)."""
    wanted = Q(*(Q(movie=movie, tag=tag) for movie, tag in movie_tags), Q(pk__in=[]), _connector=Q.OR)
    applications = Application.objects.filter(wanted).order_by(F("created_at").asc(nulls_first=True), "pk")
    authors = defaultdict(list)
    for each in applications.select_related("member__user"):
        authors[each.movie_id, each.tag_id].append(each.member)
    return authors


def event_counts(member: Member) -> list[EventCount]:
    withdrawn = dict(member.withdrawn_events.values_list("kind").annotate(Count("pk")))
    return [
        EventCount(title, model.objects.filter(member=member).count(), withdrawn.get(kind_of(model), 0))
        for title, model in _COUNTED.items()
    ]


def added_tags(member: Member) -> QuerySet[Application]:
    """The newest first."""
    return member.applications.annotate(name=F("tag__name")).select_related("movie").order_by("-pk")


def withdrawn_tags(member: Member) -> QuerySet[WithdrawnEvent]:
    withdrawn = member.withdrawn_events.filter(kind=kind_of(Application))
    name = Coalesce("tag__merged_into__name", "tag__name")
    return withdrawn.annotate(name=name).select_related("movie").order_by("-pk")


def kind_of(model: Any) -> str:
    """The `kind` under which `WithdrawnEvent` and `MergedEvent` store events of this model."""
    return str(model._meta.model_name)
