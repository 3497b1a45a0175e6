"""Lists made from shared tags: "More like this", "Narrow by", and the movies on a member's own page."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from heapq import nlargest
from math import log1p, sqrt

from django.db.models import Count, F

from tagging.models import Member, Movie, Tag
from tagging.search.best_fits import TagOnMovie, best_movies_of, best_tags_of, tags_on_movies
from tagging.search.selectors import genres_of

MOVIES_SHOWN = 6
SHARED_TAGS_SHOWN = 3
RELATED_TAGS_SHOWN = 10

# These limits keep the cost of a list the same on a site of any size.
TAGS_OF_THE_MOVIE = 40
TAGS_OF_THE_MEMBER = 100
TAGS_OF_EACH_RESULT = 15
TAGS_FOLLOWED = 16
MOVIES_OF_EACH_TAG = 30
MOVIES_COMPARED = 30
WELL_KNOWN_MOVIES = 100
TAGS_TO_THUMB = 5


@dataclass(frozen=True)
class Pick:
    movie: Movie
    shared: list[TagOnMovie] = field(default_factory=list)  # alphabetical, so the order reveals no counts


@dataclass(frozen=True)
class Picks:
    from_your_tags: list[Pick]
    needing_a_thumb: list[Pick]


def more_like(movie: Movie) -> list[Pick]:
    tags = [tag for tag in best_tags_of([movie.pk], TAGS_OF_THE_MOVIE) if tag.num_items > 1]
    weights = {tag.id: _strength(tag.fit) * _tag_weight(tag.num_items, tag.num_users) for tag in tags}
    return _best_matches(weights, like=movie)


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
            scores[tag] = (len(uses) - 0.9) * sqrt(_tag_weight(tag.num_items, tag.num_users))
    best = _without_near_duplicates(sorted(scores, key=lambda tag: (-scores[tag], tag.key)))
    return _alphabetical(best[:RELATED_TAGS_SHOWN])


def _from_own_tags(member: Member) -> list[Pick]:
    """Movies that are new to the member and have tags that they applied or thumbed up."""
    liking = Counter(dict(member.applications.values_list("tag").annotate(Count("pk"))))
    liking.update(dict(member.thumb_counts.values_list("tag", 2 * F("ups") - F("thumbs"))))
    liked = nlargest(TAGS_OF_THE_MEMBER, sorted(+liking), key=liking.__getitem__)
    tags = Tag.objects.visible().filter(pk__in=liked, filing=False, num_items__gt=1)
    weights = {
        pk: log1p(liking[pk]) * _tag_weight(num_items, num_users)
        for pk, num_items, num_users in tags.values_list("pk", "num_items", "num_users")
    }
    return _best_matches(weights, new_to=member)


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
    movies = Movie.objects.only("item_id", "title", "year").in_bulk(best)
    return [Pick(movies[pk]) for pk in best]


def _best_matches(
    weights: Mapping[int, float], *, like: Movie | None = None, new_to: Member | None = None
) -> list[Pick]:
    """The movies that these tags fit best. `weights` maps each tag's id to its weight.

    A movie's score is the sum of weight x strength over the tags that it has. Sharing genres with `like`
    multiplies the score by up to three.
    """
    if not weights:
        return []
    followed = nlargest(TAGS_FOLLOWED, sorted(weights), key=weights.__getitem__)

    # Each tag's best movies give a rough score, which decides which movies are scored in full.
    rough: dict[int, float] = defaultdict(float)
    for movie_id, tag_id, fit in sorted(best_movies_of(followed, MOVIES_OF_EACH_TAG, new_to)):
        if not like or movie_id != like.pk:
            rough[movie_id] += weights[tag_id] * _strength(fit)
    compared = nlargest(MOVIES_COMPARED, rough, key=rough.__getitem__)

    def points(tag: TagOnMovie) -> float:
        return weights[tag.id] * _strength(tag.fit)

    by_movie = defaultdict(list)
    for tag in sorted(tags_on_movies(compared, followed), key=lambda tag: (-points(tag), tag.key)):
        by_movie[tag.movie].append(tag)
    shared = {pk: _without_near_duplicates(tags) for pk, tags in by_movie.items()}
    overlap = _genre_overlaps(like, shared) if like else {}
    scores = {pk: sum(map(points, tags)) * (1 + 2 * overlap.get(pk, 0)) for pk, tags in shared.items()}
    best = nlargest(MOVIES_SHOWN, sorted(scores), key=scores.__getitem__)
    movies = Movie.objects.only("item_id", "title", "year").in_bulk(best)
    return [Pick(movies[pk], _alphabetical(shared[pk][:SHARED_TAGS_SHOWN])) for pk in best]


def _genre_overlaps(movie: Movie, others: Collection[int]) -> dict[int, float]:
    """The Jaccard similarity of the movie's genres with those of each other movie."""
    genres = genres_of([movie.pk, *others])
    own = set(genres[movie.pk])
    return {pk: len(own.intersection(genres[pk])) / max(len(own.union(genres[pk])), 1) for pk in others}


def _tag_weight(num_items: int, num_users: int) -> float:
    """A shared tag means more if few movies have it, and less if few members use it."""
    return float((num_items + 10) ** -0.4 * num_users / (num_users + 2))


def _strength(fit: float) -> float:
    """Damp the fit, so that several shared tags outweigh a single strong one."""
    return float(fit**0.25)


def _without_near_duplicates(best_first: Iterable[TagOnMovie]) -> list[TagOnMovie]:
    """Keep the first of each set of near-duplicates."""
    kept, covered = [], set[str]()
    for tag in best_first:
        if tag.key not in covered:
            kept.append(tag)
            covered.update(tag.repeats.splitlines())
    return kept


def _alphabetical(tags: Iterable[TagOnMovie]) -> list[TagOnMovie]:
    return sorted(tags, key=lambda tag: tag.key)
