"""Movies that share the tags of a movie, or of a member."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from heapq import nlargest

from tagging.models import Member, Movie
from tagging.search.best_fits import Pair, best_movies_of, best_tags_of, pairs_between, without_repeats
from tagging.search.movies import genre_names

MOVIES_SHOWN, TAGS_SHOWN = 6, 3
# However large the site, a list reads so many tags, follows so many to so many movies, and compares so many.
TAGS_READ, TAGS_FOLLOWED, MOVIES_OF_A_TAG, MOVIES_COMPARED = 40, 16, 30, 30


@dataclass(frozen=True)
class Pick:
    movie: Movie
    shared: list[Pair] = field(default_factory=list)  # by name, so that their order hints at no count


def more_like(movie: Movie) -> list[Pick]:
    tags = [pair for pair in best_tags_of([movie.pk], TAGS_READ) if pair.num_items > 1]
    weights = {pair.id: _strength(pair.fit) * tag_weight(pair.num_items, pair.num_users) for pair in tags}
    return best_matches(weights, like=movie)


def tag_weight(num_items: int, num_users: int) -> float:
    """Sharing a tag says more the fewer movies have it, and less if it is one member's own word."""
    return float((num_items + 10) ** -0.4 * num_users / (num_users + 2))


def best_matches(
    weights: Mapping[int, float], *, like: Movie | None = None, new_to: Member | None = None
) -> list[Pick]:
    """The movies with the highest sum, over these tags, of the tag's weight and its strength on the movie.

    The genres that a movie shares with `like` raise its sum up to threefold.
    """
    followed = nlargest(TAGS_FOLLOWED, sorted(weights), key=weights.__getitem__)
    rough: dict[int, float] = defaultdict(float)
    for movie, tag, fit in sorted(best_movies_of(followed, MOVIES_OF_A_TAG, new_to)):
        if not like or movie != like.pk:
            rough[movie] += weights[tag] * _strength(fit)

    def worth(pair: Pair) -> float:
        return weights[pair.id] * _strength(pair.fit)

    shared = defaultdict(list)
    compared = nlargest(MOVIES_COMPARED, rough, key=rough.__getitem__)
    for pair in sorted(pairs_between(compared, followed), key=lambda pair: (-worth(pair), pair.key)):
        shared[pair.movie].append(pair)
    distinct = {movie: without_repeats(pairs) for movie, pairs in shared.items()}
    closeness = _genre_overlaps(like, distinct) if like else {}
    score = {pk: sum(map(worth, pairs)) * (1 + 2 * closeness.get(pk, 0)) for pk, pairs in distinct.items()}
    best = nlargest(MOVIES_SHOWN, sorted(score), key=score.__getitem__)
    movies = Movie.objects.only("title", "year").in_bulk(best)
    return [Pick(movies[pk], sorted(distinct[pk][:TAGS_SHOWN], key=lambda pair: pair.key)) for pk in best]


def _genre_overlaps(movie: Movie, others: Collection[int]) -> dict[int, float]:
    """For each other movie, the share of the two's genres that both have."""
    genres = genre_names([movie.pk, *others])
    own = set(genres[movie.pk])
    return {pk: len(own.intersection(genres[pk])) / max(len(own.union(genres[pk])), 1) for pk in others}


def _strength(fit: float) -> float:
    """Damped, so that several shared tags outweigh a single strong one."""
    return float(fit**0.25)
