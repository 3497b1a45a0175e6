"""How alike movies are, by the tags that they share, their genres and their years."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from heapq import nlargest
from math import exp, sqrt
from typing import NamedTuple

from tagging.films.words import INCIDENTAL_WORDS
from tagging.models import Member, Movie
from tagging.ranking.score import probability
from tagging.ranking.text_prior import film_prior
from tagging.search.best_fits import TagOnMovie, best_movies_of, tags_on_movies
from tagging.search.selectors import genres_of
from tagging.site.selectors import current_site

# These limits keep the cost of a list the same on a site of any size.
TAGS_FOLLOWED = 16
MOVIES_OF_EACH_TAG = 30
MOVIES_COMPARED = 30

_INCIDENTAL = re.compile(INCIDENTAL_WORDS, re.VERBOSE)

Weights = dict[int, float]  # by tag id


class Match(NamedTuple):
    movie: Movie
    like: Movie
    shared: list[TagOnMovie]  # strongest first
    genre_overlap: float
    score: float


def find_matches(wanted: Mapping[int, Weights], new_to: Member | None = None) -> list[Match]:
    """For each movie id in `wanted`, other movies with its weighted tags. The best matches come first.

    A score is the sum of weight x strength over the shared tags, times the genres' and years' closeness.
    """
    # `source` maps each followed tag to the wanted movie that it came from.
    weights, source = {}, {}
    for pk, own in wanted.items():
        for tag_id in nlargest(TAGS_FOLLOWED // len(wanted), sorted(own), key=own.__getitem__):
            weights[tag_id], source[tag_id] = own[tag_id], pk
    if not weights:
        return []

    # Each tag's best movies give a rough score, which decides which movies are scored in full.
    rough: dict[int, dict[int, float]] = {pk: defaultdict(float) for pk in wanted}
    for other, tag_id, fit in sorted(best_movies_of(weights, MOVIES_OF_EACH_TAG, new_to)):
        if other not in wanted:
            rough[source[tag_id]][other] += weights[tag_id] * strength(fit)
    each = MOVIES_COMPARED // len(wanted)
    compared = {pk for scores in rough.values() for pk in nlargest(each, scores, key=scores.__getitem__)}

    def points(tag: TagOnMovie) -> float:
        return weights[tag.id] * strength(tag.fit)

    in_common = defaultdict(list)
    for tag in sorted(tags_on_movies(compared, weights), key=lambda tag: (-points(tag), tag.key)):
        in_common[tag.movie, source[tag.id]].append(tag)
    ids = [*wanted, *compared]
    movies = Movie.objects.only("item_id", "title", "year", "image", "num_apps").in_bulk(ids)
    genres = genres_of(ids)
    matches = []
    for (other, pk), tags in sorted(in_common.items()):
        movie, like, shared = movies[other], movies[pk], without_near_duplicates(tags)
        overlap = _overlap(set(genres[other]), set(genres[pk]))
        score = sum(map(points, shared)) * (0.25 + overlap) * _nearness(movie.year, like.year)
        # A much-tagged movie shares some tags with almost any other.
        matches.append(Match(movie, like, shared, overlap, score / (movie.num_apps + 25) ** 0.15))
    return sorted(matches, key=lambda match: -match.score)


def worths(keys: Mapping[int, str]) -> Weights:
    """How much each tag says about what a movie is like, up to 1. Those that say nothing are left out."""
    if not current_site().about_films:
        return dict.fromkeys(keys, 1.0)
    telling = {pk: key for pk, key in keys.items() if not _INCIDENTAL.search(key)}
    # The ranker's text prior marks down verdicts such as "boring".
    by_wording = probability(2 * film_prior().predict(telling.values()) + 1)
    return dict(zip(telling, by_wording.tolist(), strict=True))


def tag_weight(worth: float, num_items: int, num_users: int) -> float:
    """A shared tag means more if few movies have it, and less if few members use it."""
    return float(sqrt(worth) * (num_items + 10) ** -0.6 * num_users / (num_users + 2))


def strength(fit: float) -> float:
    """Damp the fit, so that several shared tags outweigh a single strong one."""
    return float(fit**0.25)


def without_near_duplicates(best_first: Iterable[TagOnMovie]) -> list[TagOnMovie]:
    """Keep the first of each set of near-duplicates."""
    kept, covered = [], set[str]()
    for tag in best_first:
        if tag.key not in covered:
            kept.append(tag)
            covered.update(tag.repeats.splitlines())
    return kept


def _overlap(genres: set[str], others: set[str]) -> float:
    """The Jaccard similarity, or a half if a movie's genres are unknown."""
    return len(genres & others) / len(genres | others) if genres and others else 0.5


def _nearness(year: int | None, other: int | None) -> float:
    """2 for movies of the same year, falling towards 1 over the decades."""
    return 1 + exp(-abs(year - other) / 20) if year and other else 1.5
