"""Movies for one member: those with the tags that they like, and those whose tags need their thumbs."""

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from math import log1p

from django.db.models import Count, F

from tagging.models import Member, Movie, Tag
from tagging.search.best_fits import best_tags_of
from tagging.search.similar import MOVIES_SHOWN, Pick, best_matches, tag_weight

FAVOURITE_TAGS = 100
WELL_KNOWN_MOVIES, TAGS_TO_THUMB = 100, 5


@dataclass(frozen=True)
class Picks:
    from_your_tags: list[Pick]
    needing_a_thumb: list[Pick]


def picks_for(member: Member) -> Picks:
    """No movie is in both lists."""
    liked = _from_own_tags(member)
    return Picks(liked, _needing_a_thumb(member, but=[pick.movie.pk for pick in liked]))


def _from_own_tags(member: Member) -> list[Pick]:
    """By the tags that the member applied or thumbed up more often than down. No movie is one of theirs."""
    liking = Counter(dict(member.applications.values_list("tag").annotate(Count("pk"))))
    liking.update(dict(member.thumb_counts.values_list("tag", 2 * F("ups") - F("thumbs"))))
    liked = nlargest(FAVOURITE_TAGS, sorted(+liking), key=liking.__getitem__)
    tags = Tag.objects.visible().filter(pk__in=liked, filing=False, disliked=False, num_items__gt=1)
    weights = {
        pk: log1p(liking[pk]) * tag_weight(num_items, num_users)
        for pk, num_items, num_users in tags.values_list("pk", "num_items", "num_users")
    }
    return best_matches(weights, new_to=member)


def _needing_a_thumb(member: Member, but: list[int]) -> list[Pick]:
    """Of the most tagged movies that the member has not thumbed, those whose best tags have fewest thumbs."""
    unthumbed = Movie.objects.filter(num_apps__gt=0).exclude(pk__in=member.thumbs.values("movie"))
    unthumbed = unthumbed.exclude(pk__in=but).order_by("-num_apps", "id")
    known = list(unthumbed.values_list("pk", flat=True)[:WELL_KNOWN_MOVIES])
    own = set(member.applications.filter(movie__in=known).values_list("movie", "tag"))
    need = dict.fromkeys(known, 0.0)
    for pair in best_tags_of(known, TAGS_TO_THUMB):
        if (pair.movie, pair.id) not in own:
            need[pair.movie] += 1 / (1 + pair.thumbs)
    best = nlargest(MOVIES_SHOWN, filter(need.get, need), key=lambda pk: round(need[pk], 6))
    movies = Movie.objects.only("title", "year").in_bulk(best)
    return [Pick(movies[pk]) for pk in best]
