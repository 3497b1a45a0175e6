"""Shortlists let a search page score a few of a much-tagged movie's tags, and not all of them.

The refresh stores each ranker's best tags for a visitor, and the floor: the score of the best tag left out.
A page scores those, the movie's tags that were applied or thumbed since, and those that the viewer's own
thumbs may lift.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tagging.common.batching import batched
from tagging.common.db import fetch, insert_many, one_from, one_of
from tagging.common.jobs import storing
from tagging.models import Member, MovieTag, Shortlist
from tagging.ranking.events.records import UNKNOWN
from tagging.ranking.rankers import BayesianRanker
from tagging.ranking.ties import rounded
from tagging.serving.records import SiteEvents
from tagging.serving.scoring import LiveRankers, live_rankers

MANY_TAGS = 60  # a movie with more has shortlists
LENGTH = 12
_MOVIES_AT_ONCE = 100
_COLUMNS = (
    *("movie_id", "ranker", "version", "pair_ids", "floor_score", "floor_noise"),
    *("last_application_id", "last_thumb_id"),
)

Floor = tuple[float, float]  # a rounded score, and the noise that breaks its ties


@dataclass(frozen=True)
class Shortlisted:
    floors: dict[int, Floor] = field(default_factory=dict)  # by movie id
    movie_tag_ids: list[int] = field(default_factory=list)


def read_shortlists(ranker_of: Mapping[int, str], live: LiveRankers, viewer: Member | None) -> Shortlisted:
    """The movie tags to score, for those movies that have a shortlist by their ranker's live model."""
    if not ranker_of:
        return Shortlisted()
    rankers = set(ranker_of.values())
    stored = fetch(
        f"""SELECT {", ".join(_COLUMNS)} FROM tagging_shortlist
            WHERE movie_id {one_of(ranker_of)} AND ranker IN ({", ".join(["%s"] * len(rankers))})""",
        *rankers,
    )
    floors: dict[int, Floor] = {}
    ids: list[int] = []
    last_events = []
    for movie, ranker, version, listed, score, noise, *last_seen in stored:
        if ranker == ranker_of[movie] and ranker in live.rankers and version == live.version(ranker):
            floors[movie] = score, noise
            ids += map(int, listed.split())
            last_events.append(last_seen)
    if floors:
        ids += _with_newer_events(floors, *map(min, zip(*last_events, strict=True)))
    if floors and viewer:
        ids += _thumbed_by(viewer, {movie: ranker_of[movie] for movie in floors}, live)
    return Shortlisted(floors, ids)


def build_shortlists(events: SiteEvents, last_application_id: int, last_thumb_id: int) -> None:
    """The two ids are those of the newest events that `events` is known to include."""
    community, live = events.community, live_rankers()
    much_tagged = np.flatnonzero(np.bincount(community.counts.applied.left) > MANY_TAGS)
    movie_ids: list[Any] = [community.items[code] for code in much_tagged]
    listed = set(Shortlist.objects.values_list("movie", flat=True).distinct())
    with storing():
        Shortlist.objects.filter(movie__in=listed.difference(movie_ids)).delete()
    for batch in batched(movie_ids, _MOVIES_AT_ONCE):
        rows = [(*row, last_application_id, last_thumb_id) for row in _shortlists(batch, events, live)]
        with storing():
            Shortlist.objects.filter(movie__in=batch).delete()
            insert_many(Shortlist._meta.db_table, _COLUMNS, rows)


def _shortlists(movie_ids: list[Any], events: SiteEvents, live: LiveRankers) -> Iterator[tuple[Any, ...]]:
    """For each movie and ranker, the first six of _COLUMNS."""
    visible = MovieTag.objects.visible().filter(movie__in=movie_ids).values_list("pk", "movie", "tag")
    ids, movies, tags = np.fromiter(visible, dtype=(np.int64, 3)).T
    movie, tag = events.movie_codes(movies.tolist()), events.tag_codes(tags.tolist())
    # Pages score the tags that were applied after the events were read anyway.
    known = events.community.counts.applied.find(movie, tag) != UNKNOWN
    ids, movies, visitor = ids[known], movies[known], np.full(known.sum(), UNKNOWN)
    evidence = events.community.coded_evidence(movie[known], tag[known], visitor)
    scores = live.scores(evidence)
    table = rounded(np.array(list(scores.values())))  # a row for each ranker
    # With a movie's tags in this order, a stable sort by score breaks ties as pages do.
    by_noise = np.argsort(-evidence.noise)
    movies = movies[by_noise]
    for movie_id in movie_ids:
        own = by_noise[movies == movie_id]
        if len(own) <= MANY_TAGS:
            continue
        ranked = own[np.argsort(-table[:, own], kind="stable")]
        best, floors = ids[ranked[:, :LENGTH]].tolist(), ranked[:, LENGTH].tolist()
        for ranker, score, listed, row in zip(scores, table, best, floors, strict=True):
            floor = score.item(row), evidence.noise.item(row)
            yield movie_id, ranker, live.version(ranker), " ".join(map(str, listed)), *floor


def _with_newer_events(movie_ids: Collection[int], last_application_id: int, last_thumb_id: int) -> list[int]:
    # `+ 0` keeps the database off the indexes by movie. The newest ids are far fewer rows to read.
    newer = f"id > %s AND movie_id + 0 {one_of(movie_ids)}"
    rows = fetch(
        f"""SELECT (SELECT id FROM tagging_movietag WHERE movie_id = event.movie_id AND tag_id = event.tag_id)
            FROM (
                SELECT movie_id, tag_id FROM tagging_application WHERE {newer}
                UNION SELECT movie_id, tag_id FROM tagging_thumb WHERE {newer}
            ) AS event""",
        last_application_id,
        last_thumb_id,
    )
    return [pk for (pk,) in rows if pk]


def _thumbed_by(viewer: Member, ranker_of: Mapping[int, str], live: LiveRankers) -> list[int]:
    """These movies' tags that the viewer's thumbs may lift, and those that they thumbed down there."""
    rankers = {movie: live.rankers[name] for movie, name in ranker_of.items()}
    # Under this kind of ranker, only a thumb up can lift a tag.
    by_ups = {movie for movie, ranker in rankers.items() if isinstance(ranker, BayesianRanker)}
    by_any = {movie for movie, ranker in rankers.items() if movie not in by_ups and ranker.uses_thumbs}
    thumbed = "SELECT tag_id FROM tagging_thumbcount WHERE member_id = %s"
    rows = fetch(
        f"""SELECT id FROM tagging_movietag WHERE movie_id {one_of(by_any)} AND tag_id {one_from(thumbed)}
            UNION ALL
            SELECT id FROM tagging_movietag
            WHERE movie_id {one_of(by_ups)} AND tag_id {one_from(thumbed + " AND ups > 0")}
            UNION ALL
            SELECT (SELECT id FROM tagging_movietag WHERE movie_id = thumb.movie_id AND tag_id = thumb.tag_id)
            FROM tagging_thumb AS thumb WHERE member_id = %s AND movie_id {one_of(by_ups)} AND value < 0""",
        *[viewer.pk] * 3,
    )
    return [pk for (pk,) in rows if pk]
