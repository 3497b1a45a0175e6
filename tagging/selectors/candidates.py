"""The tags that could be shown for some movies, with the evidence that rankers score."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from tagging.models import Member, MovieTag, Thumb
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.ties import noise
from tagging.sql import fetch, id_list

# Each field of Evidence that is stored, and its column.
_COLUMNS = {
    "item_apps": "num_apps",
    "item_ups": "ups",
    "item_thumbs": "thumbs",
    "coherence": "coherence",
    "echo": "echo",
    "movie_apps": "movie__num_apps",
    "movie_taggers": "movie__num_taggers",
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
}
_LABELS = ("movie_id", "tag_id", "tag__name", "tag__key", "spoiler")


@dataclass(frozen=True)
class Candidates:
    movie_ids: NDArray[np.int64]
    tag_ids: list[int]
    names: list[str]
    spoilers: list[bool]
    evidence: Evidence


def read_candidates(pairs: QuerySet[MovieTag], viewer: Member | None = None) -> Candidates:
    """One query, and one more for a viewer, however many pairs there are."""
    rows = list(pairs.values_list(*_LABELS, *_COLUMNS.values()))
    movie_ids, tag_ids, names, keys, spoilers = ([row[i] for row in rows] for i in range(len(_LABELS)))
    stored = np.array([row[len(_LABELS) :] for row in rows], dtype=float).reshape(len(rows), len(_COLUMNS))
    evidence = Evidence(
        **dict(zip(_COLUMNS, stored.T, strict=True)),
        **_viewer_thumbs(viewer, movie_ids, tag_ids),
        noise=noise(movie_ids, keys),
        words=np.array([len(key.split()) for key in keys], dtype=float),
        letters=np.array([len(key) for key in keys], dtype=float),
    )
    return Candidates(np.array(movie_ids, dtype=np.int64), tag_ids, names, spoilers, evidence)


def _viewer_thumbs(viewer: Member | None, movie_ids: list[int], tag_ids: list[int]) -> dict[str, Floats]:
    states: dict[tuple[int, int], int] = {}
    if viewer:
        own = fetch(
            f"""SELECT movie_id, tag_id, value FROM tagging_thumb WHERE member_id = %s AND tag_id IN
                (SELECT tag_id FROM tagging_movietag WHERE movie_id IN {id_list(set(movie_ids))})""",
            viewer.pk,
        )
        states = {(movie, tag): value for movie, tag, value in own}
    thumbs = Counter(tag for _, tag in states)
    ups = Counter(tag for (_, tag), value in states.items() if value == Thumb.UP)
    return {
        "user_ups": np.array([ups.get(tag, 0) for tag in tag_ids], dtype=float),
        "user_thumbs": np.array([thumbs.get(tag, 0) for tag in tag_ids], dtype=float),
        "user_rating": np.array(
            [states.get(pair, 0) for pair in zip(movie_ids, tag_ids, strict=True)], dtype=float
        ),
    }
