"""The tags that could be shown for some movies, with the evidence that rankers score."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from tagging.common.db import fetch, join_by_id, one_of
from tagging.models import Member, MovieTag
from tagging.ranking.evidence import Evidence, objects, text_columns
from tagging.ranking.ties import noise

# Each field of Evidence that is stored, and its column.
_COLUMNS = {
    "item_apps": "num_apps",
    "item_ups": "ups",
    "item_thumbs": "thumbs",
    "coherence": "coherence",
    "echo": "echo",
    "app_weight": "app_weight",
    "up_weight": "up_weight",
    "down_weight": "down_weight",
    "movie_apps": "movie__num_apps",
    "tag_apps": "tag__num_apps",
    "tag_users": "tag__num_users",
    "tag_items": "tag__num_items",
    "tag_searches": "tag__num_searches",
    "tag_search_users": "tag__num_search_users",
    "tag_ups": "tag__ups",
    "tag_thumbs": "tag__thumbs",
    "tag_raters": "tag__num_raters",
    "user_avg_sum": "tag__user_avg_sum",
    "avg_fraction": "tag__avg_fraction",
    "reputation": "tag__reputation",
    "apps_per_user": "tag__apps_per_user",
    "favour": "tag__favour",
    "filing": "tag__filing",
}
_LABELS = ("movie_id", "tag_id", "tag__name", "tag__key", "spoiler", "repeats")
_READ = (*_LABELS, *_COLUMNS.values())
_SELECTED = ", ".join(name.replace("__", ".") if "__" in name else f"movie_tag.{name}" for name in _READ)
# Rows take five times the memory of arrays, and a whole site has a million of them.
_CHUNK = 10_000


@dataclass(frozen=True)
class Candidates:
    movie_ids: NDArray[np.int64]
    tag_ids: list[int]
    names: list[str]
    spoilers: list[bool]
    evidence: Evidence


def read_candidates(movie_tags: QuerySet[MovieTag], viewer: Member | None = None) -> Candidates:
    """One query, and two more for a viewer, however many movie tags there are."""
    return _candidates(movie_tags.values_list(*_READ).iterator(_CHUNK), viewer)


def visible_candidates(
    *, movie_ids: Collection[int], movie_tag_ids: Collection[int] = (), viewer: Member | None
) -> Candidates:
    """The visible movie tags that are on one of these movies or have one of these ids.

    Every page runs this, and the ORM takes longer to build the query than the database takes to run it.
    """
    rows = fetch(
        f"""SELECT {_SELECTED} FROM tagging_movietag AS movie_tag
            {join_by_id("tagging_movie", "movie", "movie_tag.movie_id")}
            {join_by_id("tagging_tag", "tag", "movie_tag.tag_id")}
            WHERE (movie_tag.movie_id {one_of(movie_ids)} OR movie_tag.id {one_of(movie_tag_ids)})
                AND movie_tag.num_apps > 0 AND NOT movie_tag.hidden AND NOT tag.hidden"""
    )
    return _candidates(rows, viewer)


def _candidates(rows: Iterable[Sequence[Any]], viewer: Member | None) -> Candidates:
    labels: list[list[Any]] = [[] for _ in _LABELS]
    numbers, unread = [np.empty((len(_COLUMNS), 0))], iter(rows)
    while columns := list(zip(*islice(unread, _CHUNK), strict=True)):
        for label, column in zip(labels, columns, strict=False):
            label += column
        numbers.append(np.array(columns[len(_LABELS) :], dtype=float))
    movie_ids, tag_ids, names, keys, spoilers, repeats = labels
    evidence = Evidence(
        **dict(zip(_COLUMNS, np.hstack(numbers), strict=True)),
        **_viewer_thumbs(viewer, movie_ids, tag_ids),
        noise=noise(movie_ids, keys),
        movie_id=objects(movie_ids),
        repeats=objects(repeats),
        **text_columns(keys),
    )
    return Candidates(np.array(movie_ids, dtype=np.int64), tag_ids, names, spoilers, evidence)


def _viewer_thumbs(viewer: Member | None, movie_ids: list[int], tag_ids: list[int]) -> dict[str, Any]:
    if not viewer:
        return dict.fromkeys(("user_ups", "user_thumbs", "user_rating"), np.zeros(len(tag_ids)))
    here = fetch(
        f"""SELECT movie_id, tag_id, value FROM tagging_thumb
            WHERE member_id = %s AND movie_id {one_of(set(movie_ids))}""",
        viewer.pk,
    )
    counted = fetch(
        f"""SELECT tag_id, ups, thumbs FROM tagging_thumbcount
            WHERE member_id = %s AND tag_id {one_of(set(tag_ids))}""",
        viewer.pk,
    )
    states = {(movie, tag): value for movie, tag, value in here}
    ups, thumbs = ({row[0]: row[column] for row in counted} for column in (1, 2))
    return {
        "user_ups": np.array([ups.get(tag, 0) for tag in tag_ids], dtype=float),
        "user_thumbs": np.array([thumbs.get(tag, 0) for tag in tag_ids], dtype=float),
        "user_rating": np.array(
            [states.get(both, 0) for both in zip(movie_ids, tag_ids, strict=True)], dtype=float
        ),
    }
