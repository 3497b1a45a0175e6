"""Tags to narrow a list of movies by."""

from collections import defaultdict
from collections.abc import Collection
from math import sqrt

from tagging.models import Movie, Tag
from tagging.search.best_fits import Pair, best_tags_of, without_repeats
from tagging.search.similar import tag_weight

RELATED_TAGS, TAGS_OF_A_MOVIE = 10, 15


def related_tags(first: Collection[Movie], chosen: Collection[Tag]) -> list[Pair]:
    """Tags that fit some of a list's first movies but not all, by name. None repeats a chosen tag."""
    by_key = defaultdict(list)
    for pair in best_tags_of([movie.pk for movie in first], TAGS_OF_A_MOVIE):
        by_key[pair.key].append(pair)
    worth = {
        pairs[0]._replace(repeats="\n".join(pair.repeats for pair in pairs)): _worth(pairs)
        for pairs in by_key.values()
        if len(pairs) < len(first)
    }
    asked = {tag.key for tag in chosen}
    new = [tag for tag in worth if asked.isdisjoint([tag.key, *tag.repeats.splitlines()])]
    best = without_repeats(sorted(new, key=lambda tag: (-worth[tag], tag.key)))[:RELATED_TAGS]
    return sorted(best, key=lambda tag: tag.key)


def _worth(pairs: list[Pair]) -> float:
    """A tag on one movie narrows the list to next to nothing, so it only fills places that are left."""
    return (len(pairs) - 0.9) * sqrt(tag_weight(pairs[0].num_items, pairs[0].num_users))
