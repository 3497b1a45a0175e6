"""What moderators may know of members. Nothing here knows of studies."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import Coalesce, RowNumber

from tagging.models import (
    Application,
    Member,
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

AUTHORS_NAMED = 3
_COUNTED: dict[str, Any] = {
    "Tags": Application,
    "Thumbs": Thumb,
    "Searches": TagSearch,
    "Reports": TagReport,
    "Survey ratings": SurveyRating,
    "Suggestions turned down": TurnDown,
}


@dataclass(frozen=True)
class Authors:
    first: list[Member]
    others: int


@dataclass(frozen=True)
class EventCount:
    title: str
    on_the_site: int
    withdrawn: int


def suspensions_in_force() -> QuerySet[Suspension]:
    return Suspension.objects.filter(undone_at=None)


def suspension_log() -> QuerySet[Suspension]:
    """The newest first. One is `under_way` while its member's events are being moved."""
    later = Suspension.objects.filter(member=OuterRef("member"), pk__gt=OuterRef("pk"))
    return (
        Suspension.objects.select_related("member__user", "actor", "undone_by")
        .annotate(under_way=Exists(Sweep.objects.filter(member=OuterRef("member"))) & ~Exists(later))
        .order_by("-pk")
    )


def sweep_of(member: Member) -> Sweep | None:
    return Sweep.objects.filter(member=member).first()


def members_named(typed: str) -> QuerySet[Member]:
    """By part of a username, or by number, as in “member 12”."""
    named = Q(user__username__icontains=typed)
    if number := re.fullmatch(r"(?:member *)?([0-9]{1,18})", typed, re.IGNORECASE):
        named |= Q(pk=int(number[1]))
    return Member.objects.filter(named).select_related("user").order_by("user__username", "pk")


def authors_of(tag: Tag, movie_id: int | None = None) -> QuerySet[Member]:
    """Those who added it most often first, each with the number of `movies`."""
    on_movie = {} if movie_id is None else {"applications__movie": movie_id}
    return (
        Member.objects.filter(applications__tag=tag, **on_movie)
        .annotate(movies=Count("applications"))
        .prefetch_related("user")
        .order_by("-movies", "pk")
    )


def first_authors(pairs: Collection[tuple[int, int]]) -> dict[tuple[int, int], Authors]:
    """By movie and tag."""
    wanted = Q(*(Q(movie=movie, tag=tag) for movie, tag in pairs), Q(pk__in=[]), _connector=Q.OR)
    pair = ["movie", "tag"]
    applications = (
        Application.objects.filter(wanted)
        .annotate(place=Window(RowNumber(), pair, [F("created_at").asc(nulls_first=True), F("pk").asc()]))
        .annotate(authors=Window(Count("pk"), pair))
        .filter(place__lte=AUTHORS_NAMED)
        .prefetch_related("member__user")
        .order_by("place")
    )
    first: dict[tuple[int, int, int], list[Member]] = defaultdict(list)
    for each in applications:
        first[each.movie_id, each.tag_id, each.authors].append(each.member)
    return {(movie, tag): Authors(named, count - len(named)) for (movie, tag, count), named in first.items()}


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
    """As a withdrawn event names its model."""
    return str(model._meta.model_name)
