"""Lists made from shared tags: "More like this", "Narrow by", and the movies on a member's own page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from heapq import nlargest
from math import log1p, sqrt

from tagging.models import Member, Movie, Tag, Thumb
from tagging.search.best_fits import TagOnMovie, best_tags_of
from tagging.search.likeness import (
    Match,
    Weights,
    find_matches,
    strength,
    tag_weight,
    without_near_duplicates,
    worths,
)
from tagging.search.relatives import same_genres_and_years, same_series, series_name

MOVIES_SHOWN = 6
SHARED_TAGS_SHOWN = 3
RELATED_TAGS_SHOWN = 10

# These limits keep the cost of a list the same on a site of any size.
TAGS_OF_THE_MOVIE = 40
LIKES_OF_THE_MEMBER = 150  # their latest applications, and as many thumbs up
TAGS_OF_EACH_RESULT = 15
WELL_KNOWN_MOVIES = 100
TAGS_TO_THUMB = 5

# Two movies are alike if their shared tags' worths and their genres' overlap, each up to 1, add up to this.
ENOUGH_IN_COMMON = 1.25
# Once a tag has led to this many suggestions, the movies that have it wait for those that don't.
PICKS_OF_EACH_TAG = 2


@dataclass(frozen=True)
class Pick:
    movie: Movie
    shared: list[TagOnMovie] = field(default_factory=list)  # alphabetical, so the order reveals no counts
    because: Movie | None = None  # the movie on which the member liked those tags


@dataclass(frozen=True)
class Picks:
    from_your_tags: list[Pick]
    needing_a_thumb: list[Pick]


def more_like(movie: Movie) -> list[Pick]:
    """Movies that share its tags. Its series, and then its genres and years, fill a short list."""
    tags = {tag.id: tag for tag in best_tags_of([movie.pk], TAGS_OF_THE_MOVIE) if tag.num_items > 1}
    worth = worths({pk: tag.key for pk, tag in tags.items()})
    weights = {
        pk: strength(tag.fit) * tag_weight(worth[pk], tag.num_items, tag.num_users)
        for pk, tag in tags.items()
        if pk in worth
    }
    picks = {
        match.movie: Pick(match.movie, _alphabetical(match.shared[:SHARED_TAGS_SHOWN]))
        for match in find_matches({movie.pk: weights})
        if sum(worth[tag.id] for tag in match.shared) + match.genre_overlap >= ENOUGH_IN_COMMON
    }
    if len(picks) < MOVIES_SHOWN:
        for other in [*same_series(movie), *same_genres_and_years(movie, MOVIES_SHOWN)]:
            picks.setdefault(other, Pick(other))
    return list(picks.values())[:MOVIES_SHOWN]


def picks_for(member: Member) -> Picks:
    """The two lists on a member's own page. No movie is in both."""
    liked = _from_own_tags(member)
    return Picks(liked, _needing_a_thumb(member, excluded=[pick.movie.pk for pick in liked]))


def related_tags(results: Collection[Movie], chosen: Collection[Tag]) -> list[TagOnMovie]:
    """Tags that would narrow a search: some of the results have them, but not all. They are alphabetical."""
    by_key = defaultdict(list)
    for tag in best_tags_of([movie.pk for movie in results], TAGS_OF_EACH_RESULT):
        by_key[tag.key].append(tag)
    chosen_keys, scores = {tag.key for tag in chosen}, {}
    for uses in by_key.values():
        tag = uses[0]._replace(repeats="\n".join(use.repeats for use in uses))
        if len(uses) < len(results) and chosen_keys.isdisjoint([tag.key, *tag.repeats.splitlines()]):
            # Subtracting 0.9 puts tags last that would leave only one result.
            rarity, backing = (tag.num_items + 10) ** -0.4, tag.num_users / (tag.num_users + 2)
            scores[tag] = (len(uses) - 0.9) * sqrt(rarity * backing)
    best = without_near_duplicates(sorted(scores, key=lambda tag: (-scores[tag], tag.key)))
    return _alphabetical(best[:RELATED_TAGS_SHOWN])


def _from_own_tags(member: Member) -> list[Pick]:
    """Movies that are new to the member and have tags that they liked. Each of their tastes takes a turn."""
    tastes = _tastes(member)
    matches = find_matches(tastes, new_to=member)
    # The movies of a series usually share their first two words.
    series = {match.movie.pk: series_name(match.movie.title)[:2] for match in matches}
    picks, used = list[Pick](), Counter[int]()

    def wait(match: Match) -> int:
        """A match waits for others if its tags are used up, or if it shares no genre with the liked movie."""
        return max(used[tag.id] for tag in match.shared) // PICKS_OF_EACH_TAG + (not match.genre_overlap)

    for liked in [*tastes] * MOVIES_SHOWN:
        own = [match for match in matches if match.like.pk == liked]
        if own and len(picks) < MOVIES_SHOWN:
            best = min(own, key=wait)
            picks.append(Pick(best.movie, _alphabetical(best.shared[:SHARED_TAGS_SHOWN]), best.like))
            used.update(tag.id for tag in best.shared)
            matches = [match for match in matches if series[match.movie.pk] != series[best.movie.pk]]
    return picks


def _tastes(member: Member) -> dict[int, Weights]:
    """A few movies, with the tags that the member applied or thumbed up on each. No tag is under two."""
    likes = {
        like
        for events in (member.applications.all(), member.thumbs.filter(value=Thumb.UP))
        for like in events.order_by("-pk").values_list("movie", "tag")[:LIKES_OF_THE_MEMBER]
    }
    times = Counter(tag for _, tag in likes)
    usable = Tag.objects.filter(pk__in=times, hidden=False, filing=False, num_items__gt=1)
    tags = usable.values_list("pk", "key", "num_items", "num_users")
    worth = worths({pk: key for pk, key, *_ in tags})
    unused = {pk: log1p(times[pk]) * tag_weight(worth[pk], *counts) for pk, _, *counts in tags if pk in worth}
    tags_on = defaultdict(list)
    for movie, tag in sorted(likes):
        tags_on[movie].append(tag)
    tastes: dict[int, Weights] = {}
    while unused and len(tastes) < MOVIES_SHOWN:
        movie = max(tags_on, key=lambda pk: sum(unused.get(tag, 0) for tag in tags_on[pk]))
        tastes[movie] = {tag: unused.pop(tag) for tag in tags_on.pop(movie) if tag in unused}
    return tastes


def _needing_a_thumb(member: Member, excluded: list[int]) -> list[Pick]:
    """Well-known movies that the member has not thumbed, and whose best tags have the fewest thumbs."""
    unthumbed = Movie.objects.filter(num_apps__gt=0).exclude(pk__in=member.thumbs.values("movie"))
    unthumbed = unthumbed.exclude(pk__in=excluded).order_by("-num_apps", "id")
    known = list(unthumbed.values_list("pk", flat=True)[:WELL_KNOWN_MOVIES])
    own = set(member.applications.filter(movie__in=known).values_list("movie", "tag"))
    need = dict.fromkeys(known, 0.0)
    for tag in best_tags_of(known, TAGS_TO_THUMB):
        if (tag.movie, tag.id) not in own:
            need[tag.movie] += 1 / (1 + tag.thumbs)
    best = nlargest(MOVIES_SHOWN, filter(need.get, need), key=lambda pk: round(need[pk], 6))
    movies = Movie.objects.only("item_id", "title", "year", "image").in_bulk(best)
    return [Pick(movies[pk]) for pk in best]


def _alphabetical(tags: Iterable[TagOnMovie]) -> list[TagOnMovie]:
    return sorted(tags, key=lambda tag: tag.key)
