"""The site's traffic and the overlap between arms, from which a study is planned."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations

import numpy as np
from django.db.models import QuerySet

from experiments import stats
from experiments.models import Arm, Participant
from tagging import clock
from tagging.models import Member, Movie, Site, Thumb
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, rank_tags
from tagging.site.selectors import current_site

MOST_TAGGED = 20
SAMPLED = 200


@dataclass(frozen=True)
class Overlap:
    """The share of movies on which two arms would show different tags in a search result."""

    a: Arm
    b: Arm
    most_tagged: float
    sampled: float


def recent_traffic(days: int) -> stats.Traffic | None:
    """Summarise the recent thumbs of members who could take part. A new site has a shorter window."""
    now = clock.now()
    start = now - timedelta(days=days)
    thumbs = Thumb.objects.filter(set_at__range=(start, now), member__in=_browsing_members())
    rows = thumbs.values_list("member", "movie", "value")
    member, movie, value = np.array(list(rows), dtype=int).reshape(-1, 3).T
    if len(member) and not Thumb.objects.filter(set_at__lt=start).exists():
        start = thumbs.earliest("set_at").set_at or start
    span = max(1.0, (now - start) / timedelta(days=1))
    return stats.recent_traffic(member=member, movie=movie, up=value > 0, days=span)


def possible_raters() -> int:
    """Count the members who could take part. On a real site, that requires a login."""
    members = _browsing_members()
    return (members.exclude(user=None) if current_site().kind == Site.Kind.REAL else members).count()


def shown_names(movie: Movie, arm: Arm, limit: int) -> list[str] | None:
    """The tags that the arm would show a visitor, or None if its ranker is missing."""
    [shown] = rank_tags(movies=[movie], viewer=None, limit=limit, rankers={movie.pk: arm.ranker})
    return [tag.name for tag in shown.tags] if shown.ranker == arm.ranker else None


def overlaps(arms: Sequence[Arm]) -> list[Overlap]:
    """Compare each pair of arms on the most tagged movies, and on an even sample of all tagged movies."""
    tagged = list(
        Movie.objects.filter(num_apps__gt=0).order_by("-num_apps", "id").values_list("pk", flat=True)
    )
    if not tagged:
        return []
    step = -(-len(tagged) // SAMPLED)
    samples = (tagged[:MOST_TAGGED], tagged[step // 2 :: step])
    movies = [Movie(pk=pk) for pk in {*samples[0], *samples[1]}]
    tops = {ranker: _top_tags(movies, ranker) for ranker in {arm.ranker for arm in arms}}

    def differing(a: Arm, b: Arm, sample: list[int]) -> float:
        return sum(tops[a.ranker][pk] != tops[b.ranker][pk] for pk in sample) / len(sample)

    return [Overlap(a, b, *(differing(a, b, sample) for sample in samples)) for a, b in combinations(arms, 2)]


def _top_tags(movies: Sequence[Movie], ranker: str) -> dict[int, set[int]]:
    rankers = {movie.pk: ranker for movie in movies}
    lists = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers, exact=True)
    return {shown.movie.pk: {tag.id for tag in shown.tags} for shown in lists}


def _browsing_members() -> QuerySet[Member]:
    """Panel participants are left out: their answers become thumbs, but they never browse."""
    participants = Participant.objects.exclude(member=None).values("member")
    return Member.objects.filter(opted_out=False).exclude(user__is_staff=True).exclude(pk__in=participants)
