"""Moving the counters by what some events change, which is far quicker than recounting a popular tag.

Call these before storing the events, with their members and tags locked, and an application's movie too.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db.models import Count

from tagging.common.db import add_to_rows, insert_many, rows_with
from tagging.models import Application, Movie, MovieTag, Tag, TagSearch, Thumb, ThumbCount
from tagging.ranking.formulas import smoothed
from tagging.site.selectors import site_priors

Key = tuple[int, int, int]  # the ids of a member, a movie and a tag
Pair = tuple[int, int]


def count_applications(steps: Mapping[Key, int]) -> None:
    """A step is 1 for a new application and -1 for a removed one. With 0, only its movie tag is created."""
    users, items, taggers = Counter[Pair](), Counter[Pair](), Counter[Pair]()
    tags, movies = _Steps(), _Steps()
    for (member, movie, tag), step in steps.items():
        users[tag, member] += step
        items[tag, movie] += step
        taggers[movie, member] += step
        tags[tag]["num_apps"] += step
        movies[movie]["num_apps"] += step
    _count_distinct(tags, "num_users", Application, ("tag", "member"), users)
    _count_distinct(tags, "num_items", Application, ("tag", "movie"), items)
    _count_distinct(movies, "num_taggers", Application, ("movie", "member"), taggers)
    add_to_rows(Tag, tags)
    add_to_rows(Movie, movies)
    insert_many(MovieTag._meta.db_table, ("tag_id", "movie_id"), list(items))
    _move_movie_tags({pair: {"num_apps": step} for pair, step in items.items()})


def count_thumbs(changes: Mapping[Key, tuple[int, int]]) -> None:
    """A change is a thumb's value before and after."""
    tags, movie_tags, raters = _Steps(), _Steps(), _Steps()
    for (member, movie, tag), (before, after) in changes.items():
        step = {"ups": (after == Thumb.UP) - (before == Thumb.UP), "thumbs": bool(after) - bool(before)}
        for counters in (tags[tag], movie_tags[tag, movie], raters[member, tag]):
            counters.update(step)
    _move_movie_tags(movie_tags)

    counts = rows_with(ThumbCount, ("member", "tag"), raters)
    stored = {row[:2]: row[2:] for row in counts.values_list("member", "tag", "ups", "thumbs")}
    prior, rows = site_priors().user_tag, []
    for (member, tag), steps in raters.items():
        old = stored.get((member, tag), (0, 0))
        new = old[0] + steps["ups"], old[1] + steps["thumbs"]
        for sign, (ups, thumbs) in ((-1, old), (1, new)):
            if thumbs:
                tags[tag].update(num_raters=sign, user_avg_sum=sign * float(smoothed(ups, thumbs, prior)))
        if new[1]:
            rows.append((member, tag, *new))
    counts.delete()
    insert_many(ThumbCount._meta.db_table, ("member_id", "tag_id", "ups", "thumbs"), rows)
    add_to_rows(Tag, tags)


def count_searches(searches: Collection[TagSearch]) -> None:
    """A visitor's search counts for num-searches, but only members count for num-search-users."""
    tags = _Steps()
    for search in searches:
        tags[search.tag_id]["num_searches"] += 1
    users = Counter((search.tag_id, search.member_id) for search in searches if search.member_id)
    _count_distinct(tags, "num_search_users", TagSearch, ("tag", "member"), users)
    add_to_rows(Tag, tags)


class _Steps(defaultdict[Any, Any]):
    """For each row, what to add to each of its counters."""

    def __init__(self) -> None:
        super().__init__(Counter)


def _count_distinct(
    rows: _Steps, counter: str, events: Any, fields: Sequence[str], steps: Mapping[Pair, int]
) -> None:
    """Step a counter of distinct pairs, such as a tag's users, when a pair gains or loses its only events."""
    counted = rows_with(events, fields, steps).values_list(*fields).annotate(rows=Count("*"))
    stored = {row[:2]: row[2] for row in counted}
    for pair, step in steps.items():
        before = stored.get(pair, 0)
        rows[pair[0]][counter] += (before + step > 0) - (before > 0)


def _move_movie_tags(steps: Mapping[Pair, Mapping[str, int]]) -> None:
    ids = rows_with(MovieTag, ("tag", "movie"), steps).values_list("pk", "tag", "movie")
    add_to_rows(MovieTag, {pk: steps[tag, movie] for pk, tag, movie in ids})
