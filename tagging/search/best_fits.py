"""The candidates for recommendations: each movie's best-fitting tags, and each tag's best-fitting movies.

These queries are SQL because the ORM can limit the rows of each group only with a window function, which
reads every row of the group. These read a few rows from the indexes on `MovieTag.fit`.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection

from tagging.common.db import fetch, join_by_id, one_of
from tagging.models import Member

_JOIN_TAG = join_by_id("tagging_tag", "tag", "movie_tag.tag_id")
# Visible, and not a spoiler, a filing label, or voted down on this movie.
_USABLE = """movie_tag.num_apps > 0 AND NOT movie_tag.hidden AND NOT tag.hidden
    AND NOT movie_tag.spoiler AND NOT tag.filing
    AND movie_tag.thumbs <= movie_tag.num_apps + 2 * movie_tag.ups"""


class TagOnMovie(NamedTuple):
    # Of the tag.
    id: int
    key: str
    name: str
    num_items: int
    num_users: int
    # Of the movie tag.
    movie: int
    fit: float
    thumbs: int
    repeats: str


def best_tags_of(movie_ids: Collection[int], each: int) -> list[TagOnMovie]:
    best = _best("movie_tag.movie_id = movie.id", "movie_tag.tag_id", each)
    return _tags_on_movies(
        f"tagging_movie AS movie JOIN tagging_movietag AS movie_tag ON movie_tag.id {best}",
        f"movie.id {one_of(movie_ids)}",
    )


def best_movies_of(
    tag_ids: Collection[int], each: int, new_to: Member | None
) -> list[tuple[int, int, float]]:
    """Return (movie id, tag id, fit) rows, without the movies that `new_to` has tagged or thumbed."""
    where = "movie_tag.tag_id = asked.id"
    if new_to:
        for table in ("tagging_application", "tagging_thumb"):
            seen = f"SELECT movie_id FROM {table} WHERE member_id = {new_to.pk:d}"
            where += f" AND movie_tag.movie_id NOT IN ({seen})"
    return fetch(
        f"""SELECT movie_id, tag_id, fit FROM tagging_tag AS asked
            JOIN tagging_movietag AS found ON found.id {_best(where, "movie_tag.movie_id", each)}
            WHERE asked.id {one_of(tag_ids)}"""
    )


def tags_on_movies(movie_ids: Collection[int], tag_ids: Collection[int]) -> list[TagOnMovie]:
    return _tags_on_movies(
        "tagging_movietag AS movie_tag",
        f"movie_tag.movie_id {one_of(movie_ids)} AND movie_tag.tag_id {one_of(tag_ids)} AND {_USABLE}",
    )


def _tags_on_movies(tables: str, where: str) -> list[TagOnMovie]:
    rows = fetch(
        f"""SELECT tag.id, tag.key, tag.name, tag.num_items, tag.num_users,
                movie_tag.movie_id, movie_tag.fit, movie_tag.thumbs, movie_tag.repeats
            FROM {tables} {_JOIN_TAG} WHERE {where}"""
    )
    return list(map(TagOnMovie._make, rows))


def _best(where: str, tie_break: str, limit: int) -> str:
    """An IN clause for the ids of the best-fitting usable movie tags that match `where`."""
    # The subquery hides the limit from PostgreSQL's planner, which would otherwise sort all matching rows.
    ids = f"""SELECT movie_tag.id FROM tagging_movietag AS movie_tag {_JOIN_TAG} WHERE {where} AND {_USABLE}
              ORDER BY movie_tag.fit DESC, {tie_break} LIMIT (SELECT {limit:d})"""
    return f"= ANY(ARRAY({ids}))" if connection.vendor == "postgresql" else f"IN ({ids})"
