"""Statistics for the dashboard on how often suggestions are accepted."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Count, DateField, Exists, F, OuterRef, Q
from django.db.models.functions import TruncWeek

from tagging.models import (
    Application,
    Movie,
    StoredSuggestion,
    SuggestionOffer,
    Synopsis,
    SynopsisReading,
    TurnDown,
)
from tagging.suggestions.selectors import MEMBERS_TO_TURN_DOWN

_ACCEPTED = Q(accepted_at__isnull=False)
_SAME = {name: OuterRef(name) for name in ("member", "movie", "tag")}
_TURNED_DOWN = Q(Exists(TurnDown.objects.filter(member__opted_out=False, **_SAME)))
_COUNTS = {
    "offered": Count("pk"),
    "accepted": Count("accepted_at"),
    "turned_down": Count("pk", filter=_TURNED_DOWN),
}


class Rate(NamedTuple):
    group: Any
    offered: int
    accepted: int
    turned_down: int


@dataclass(frozen=True)
class Acceptance:
    offered: int
    accepted: int
    kept: int
    turned_down: int
    members: int
    accepting_members: int


@dataclass(frozen=True)
class Coverage:
    movies: int
    synopses: int
    with_suggestions: int


def acceptance() -> Acceptance:
    """An offer is one tag on one movie for one member, however often they saw it."""
    applied = Application.objects.filter(**_SAME)
    counts = SuggestionOffer.objects.aggregate(
        **_COUNTS,
        members=Count("member", distinct=True),
        accepting_members=Count("member", distinct=True, filter=_ACCEPTED),
    )
    return Acceptance(kept=SuggestionOffer.objects.filter(_ACCEPTED, Exists(applied)).count(), **counts)


def withdrawn_suggestions() -> int:
    """Count the suggestions that so many members turned down that nobody is offered them."""
    suggestions = TurnDown.objects.values("movie", "tag").annotate(members=Count("pk"))
    return suggestions.filter(members__gte=MEMBERS_TO_TURN_DOWN).count()


def rates_by_position() -> list[Rate]:
    return _rates(F("position"), "group")


def rates_by_week(since: date) -> list[Rate]:
    """Group offers by the Monday of their week, latest first."""
    return [rate for rate in _rates(TruncWeek("offered_at", DateField()), "-group") if rate.group >= since]


def rates_by_tag(limit: int) -> list[Rate]:
    return _rates(F("tag__name"), "-offered", "group", limit=limit)


def coverage() -> Coverage:
    suggested = Exists(StoredSuggestion.objects.filter(reading=OuterRef("pk")))
    return Coverage(
        Movie.objects.count(), Synopsis.objects.count(), Synopsis.objects.filter(suggested).count()
    )


def refused_readings(limit: int) -> list[SynopsisReading]:
    refused = SynopsisReading.objects.exclude(refusal="").filter(movie__synopsis__isnull=False)
    return list(refused.select_related("movie").order_by("pk")[:limit])


def _rates(group: Any, *order: str, limit: int | None = None) -> list[Rate]:
    groups = SuggestionOffer.objects.values(group=group)
    counted = groups.annotate(**_COUNTS).order_by(*order)
    return [Rate(*row) for row in counted.values_list("group", *_COUNTS)[:limit]]
