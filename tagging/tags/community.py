"""The size of the community, now and over time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Min, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Substr

from tagging import clock
from tagging.models import Application, Member, Tag, Thumb

UNDATED = ""  # sorts before every day
MOST_DAYS = 730


@dataclass(frozen=True)
class Totals:
    members: int
    accounts: int
    applications: int
    thumbs: int
    ups: int
    tags: int
    rated_tags: int

    @property
    def share_rated(self) -> float | None:
        return self.rated_tags / self.tags if self.tags else None


def totals() -> Totals:
    """This reads the tags' counters and no events, so it is quick."""
    applied = Q(num_apps__gt=0)
    tags = Tag.objects.aggregate(
        applications=Sum("num_apps", default=0),
        all_thumbs=Sum("thumbs", default=0),
        all_ups=Sum("ups", default=0),
        tags=Count("pk", filter=applied),
        rated_tags=Count("pk", filter=applied & Q(thumbs__gt=0)),
    )
    members = Member.objects.aggregate(members=Count("pk"), accounts=Count("user"))
    return Totals(thumbs=tags.pop("all_thumbs"), ups=tags.pop("all_ups"), **tags, **members)


def count_growth() -> list[dict[str, Any]]:
    """Running totals by day, or by month if the days are many. This reads every event."""
    applications = Application.objects.annotate(day=day_of("created_at"))
    thumbs = Thumb.objects.annotate(day=day_of("set_at"))
    applied, rated = _first_days(applications, "tag"), _first_days(thumbs, "tag")
    added = {
        "members": Counter(_arrivals(applications, thumbs)),
        "applications": _per_day(applications),
        "thumbs": _per_day(thumbs),
        "tags": Counter(applied.values()),
        "rated_tags": Counter(max(day, applied[tag]) for tag, day in rated.items() if tag in applied),
    }
    days = sorted({clock.now().date().isoformat()}.union(*added.values()))
    running, rows = dict.fromkeys(added, 0), {}
    for day in days:
        running = {name: total + added[name][day] for name, total in running.items()}
        if day != UNDATED:
            rows[day[:7] if len(days) > MOST_DAYS else day] = {"day": day, **running}
    return list(rows.values())


def day_of(field: str) -> Coalesce:
    # TruncDate would call back into Python for each of SQLite's rows.
    return Coalesce(Substr(Cast(field, TextField()), 1, 10), Value(UNDATED), output_field=TextField())


def _per_day(events: QuerySet[Any]) -> Counter[str]:
    return Counter(dict(events.values_list("day").annotate(Count("pk"))))


def _first_days(events: QuerySet[Any], key: str) -> Mapping[int, str]:
    return dict(events.values_list(key).annotate(first=Min("day")))


def _arrivals(applications: QuerySet[Any], thumbs: QuerySet[Any]) -> Iterable[str]:
    """The day on which each member joined. For an imported member, it is the day of their first event."""
    tagged, rated = _first_days(applications, "member"), _first_days(thumbs, "member")
    for pk, joined in Member.objects.values_list("pk", day_of("joined_at")):
        days = (joined or None, tagged.get(pk), rated.get(pk))
        yield min((day for day in days if day is not None), default=UNDATED)
