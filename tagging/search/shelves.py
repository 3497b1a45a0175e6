"""The home page's rows: telling tags, each with the movies that it fits best. No ranker chooses them."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from math import sqrt

from django.core.cache import cache

from tagging.common.outages import best_effort
from tagging.models import Genre, Movie, Tag
from tagging.search.best_fits import TagOnMovie, best_movies_of, tags_on_movies
from tagging.search.likeness import worths
from tagging.search.recommendations import Pick
from tagging.text.titles import names_genre

SHELVES = 6
MOVIES_ON_A_SHELF = 6
OTHER_TAGS = 8
TAGS_COMPARED = 200
MOVIES_OF_EACH_TAG = 9
CACHE_KEY, CACHE_SECONDS = "shelves", 600


@dataclass(frozen=True)
class Shelf:
    tag: TagOnMovie
    picks: list[Pick]


def home_shelves() -> tuple[list[Shelf], list[TagOnMovie]]:
    """The rows, and the next most telling tags in alphabetical order.

    Only ids are cached, so a tag that is hidden, renamed or marked as a spoiler changes here at once.
    """
    chosen: dict[int, list[int]] = cache.get(CACHE_KEY)
    if not chosen and (chosen := _choose()):
        with best_effort():
            cache.set(CACHE_KEY, chosen, CACHE_SECONDS)
    if not chosen:
        return [], []
    usable = {(tag.id, tag.movie): tag for tag in tags_on_movies(set().union(*chosen.values()), chosen)}
    rows = [[usable[tag, pk] for pk in movies if (tag, pk) in usable] for tag, movies in chosen.items()]
    rows = [row for row in rows if row]
    movies = Movie.objects.defer("search_text").in_bulk([tag.movie for row in rows[:SHELVES] for tag in row])
    shelves = [Shelf(row[0], [Pick(movies[tag.movie]) for tag in row]) for row in rows[:SHELVES]]
    return shelves, sorted((row[0] for row in rows[SHELVES:]), key=lambda tag: tag.key)


def _choose() -> dict[int, list[int]]:
    """Map the ids of the most telling tags, best first, to the ids of their movies. No movie comes twice."""
    chosen, shown, words = dict[int, list[int]](), set[int](), set[str]()
    for tag, best in _telling_tags():
        movies = [pk for pk in best if pk not in shown][:MOVIES_ON_A_SHELF]
        # For variety, `thrash metal` rules out `power metal`, and `superhero` rules out `Marvel`.
        if len(movies) < MOVIES_ON_A_SHELF or words.intersection(tag.key.split()):
            continue
        if chosen and len({each.movie for each in tags_on_movies(movies, chosen)}) > MOVIES_ON_A_SHELF / 2:
            continue
        chosen[tag.pk] = movies
        shown.update(movies)
        words.update(tag.key.split())
        if len(chosen) == SHELVES + OTHER_TAGS:
            break
    return chosen


def _telling_tags() -> list[tuple[Tag, list[int]]]:
    """Each with its best movies. A telling tag fits those well, is rare, and is worded like a good tag."""
    genres = list(Genre.objects.values_list("name", flat=True))
    used = Tag.objects.filter(hidden=False, filing=False, num_items__gte=MOVIES_ON_A_SHELF)
    tags = list(used.order_by("-num_users", "key")[:TAGS_COMPARED])
    worth = worths({tag.pk: tag.key for tag in tags})
    tags = [
        tag for tag in tags if tag.pk in worth and not any(names_genre(tag.name, each) for each in genres)
    ]
    fits: dict[int, dict[int, float]] = defaultdict(dict)
    found = best_movies_of([tag.pk for tag in tags], MOVIES_OF_EACH_TAG, None)
    for movie, tag_id, squared_fit in sorted(found, key=lambda row: (-row[2], row[0])):
        fits[tag_id][movie] = sqrt(squared_fit)
    tags.sort(key=lambda tag: -sum(fits[tag.pk].values()) * worth[tag.pk] / tag.num_items**0.3)
    # The names of people and studios score best, so they take turns with subjects and moods.
    subjects, names = ([tag for tag in tags if tag.name[0].isupper() == upper] for upper in (False, True))
    return [(tag, list(fits[tag.pk])) for tag in chain(*zip_longest(subjects, names)) if tag]
