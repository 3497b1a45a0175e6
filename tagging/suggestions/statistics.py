"""Statistics for the dashboard on how often suggestions are accepted."""

from datetime import date
from typing import Any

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

Rate = tuple[Any, int, int, int]  # a group, and how many were offered, accepted and turned down

_ACCEPTED = Q(accepted_at__isnull=False)
_SAME = {name: OuterRef(name) for name in ("member", "movie", "tag")}
_TURNED_DOWN = Q(Exists(TurnDown.objects.filter(member__opted_out=False, **_SAME)))
_COUNTS = {
    "offered": Count("pk"),
    "accepted": Count("accepted_at"),
    "turned_down": Count("pk", filter=_TURNED_DOWN),
}


def acceptance() -> dict[str, int]:
    """An offer is one tag on one movie for one member, however often they saw it."""
    return SuggestionOffer.objects.aggregate(
        **_COUNTS,
        kept=Count("pk", filter=_ACCEPTED & Q(Exists(Application.objects.filter(**_SAME)))),
        members=Count("member", distinct=True),
        accepting_members=Count("member", distinct=True, filter=_ACCEPTED),
    )


def withdrawn_suggestions() -> int:
    """Count the suggestions that so many members turned down that nobody is offered them."""
    suggestions = TurnDown.objects.values("movie", "tag").annotate(members=Count("pk"))
    return suggestions.filter(members__gte=MEMBERS_TO_TURN_DOWN).count()


def rates_by_position() -> list[Rate]:
    return _rates(F("position"), "group")


def rates_by_week(since: date) -> list[Rate]:
    """Group offers by the Monday of their week, latest first."""
    return [rate for rate in _rates(TruncWeek("offered_at", DateField()), "-group") if rate[0] >= since]


def rates_by_tag(limit: int) -> list[Rate]:
    return _rates(F("tag__name"), "-offered", "group", limit=limit)


def coverage() -> dict[str, int]:
    suggested = Exists(StoredSuggestion.objects.filter(reading=OuterRef("pk")))
    counts = Synopsis.objects.aggregate(synopses=Count("pk"), with_suggestions=Count("pk", filter=suggested))
    return counts | {"movies": Movie.objects.count()}


def refused_readings(limit: int) -> list[SynopsisReading]:
    refused = SynopsisReading.objects.exclude(refusal="").filter(movie__synopsis__isnull=False)
    return list(refused.select_related("movie").order_by("pk")[:limit])


def _rates(group: Any, *order: str, limit: int | None = None) -> list[Rate]:
    groups = SuggestionOffer.objects.values(group=group)
    counted = groups.annotate(**_COUNTS).order_by(*order)
    return list(counted.values_list("group", *_COUNTS)[:limit])
