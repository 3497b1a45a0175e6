"""Which of a much-tagged movie's tags a search page needs to score.

A tag outside the stored shortlist joins it if its counters on this movie have moved since, if it has few
raters and was thumbed anywhere since, or if the viewer's thumbs on it could lift it. Any other scored no
higher than the shortlist's floor when that was stored.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tagging.common.db import fetch, one_of
from tagging.models import Member
from tagging.ranking.formulas import smoothed
from tagging.ranking.priors import Priors
from tagging.ranking.reach import FULL_LIKING
from tagging.serving.scoring import LiveRankers

MANY_TAGS = 60  # a movie with more has shortlists
LENGTH = 12
FEW_RATERS = 10

Floor = tuple[float, float]  # a rounded score, and the noise that breaks its ties


@dataclass(frozen=True)
class Shortlisted:
    floors: dict[int, Floor] = field(default_factory=dict)  # by movie
    pair_ids: list[int] = field(default_factory=list)


def read_shortlists(ranker_of: Mapping[int, str], live: LiveRankers, viewer: Member | None) -> Shortlisted:
    """For those of the movies that have a shortlist by their ranker's live model."""
    if not ranker_of:
        return Shortlisted()
    rankers = set(ranker_of.values())
    stored = fetch(
        f"""SELECT movie_id, ranker, version, floor_score, floor_noise, pair_ids, within_reach
            FROM tagging_shortlist
            WHERE movie_id {one_of(ranker_of)} AND ranker IN ({", ".join(["%s"] * len(rankers))})""",
        *rankers,
    )
    floors: dict[int, Floor] = {}
    pair_ids: list[int] = []
    reach: dict[int, str] = {}
    for movie, ranker, version, score, noise, listed, within_reach in stored:
        if ranker == ranker_of[movie] and ranker in live.rankers and version == live.version(ranker):
            floors[movie] = score, noise
            pair_ids += map(int, listed.split())
            if within_reach is not None:
                reach[movie] = within_reach
    if floors:
        by_thumbs = {movie for movie in floors if live.rankers[ranker_of[movie]].uses_thumbs}
        pair_ids += _joining(floors, by_thumbs, reach, viewer)
    if viewer and (liftable := reach_rows(" ".join(reach.values()))).size:
        pair_ids += _liked_enough(liftable, viewer, live.priors)
    return Shortlisted(floors, pair_ids)


def reach_rows(within_reach: str) -> NDArray[np.int64]:
    """A row for each tag: its pair's id, its own, and the liking that it needs."""
    return np.fromstring(within_reach.strip(), dtype=np.int64, sep=" ").reshape(-1, 3)


def _joining(
    movies: Collection[int], by_thumbs: set[int], reach_known: Collection[int], viewer: Member | None
) -> list[int]:
    """The pairs that have changed, and those that the viewer's thumbs may lift whatever their liking."""
    rows = fetch(
        f"""SELECT id FROM tagging_movietag WHERE movie_id {one_of(movies)} AND unseen_changes > 0
            UNION ALL
            SELECT id FROM tagging_movietag WHERE movie_id {one_of(by_thumbs)}
                AND tag_id IN (SELECT id FROM tagging_tag WHERE unseen_changes > 0)
            UNION ALL
            SELECT id FROM tagging_movietag WHERE movie_id {one_of(by_thumbs.difference(reach_known))}
                AND tag_id IN (SELECT tag_id FROM tagging_thumbcount WHERE member_id = %s)
            UNION ALL
            SELECT pair.id FROM tagging_thumb AS thumb JOIN tagging_movietag AS pair USING (movie_id, tag_id)
            WHERE member_id = %s AND movie_id {one_of(reach_known)} AND value > 0""",
        *[viewer and viewer.pk] * 2,
    )
    return [pair for (pair,) in rows]


def _liked_enough(reach: NDArray[np.int64], viewer: Member, priors: Priors) -> list[int]:
    liked = fetch(
        f"""SELECT tag_id, ups, thumbs FROM tagging_thumbcount
            WHERE member_id = %s AND tag_id {one_of(set(reach[:, 1].tolist()))} AND ups > 0""",
        viewer.pk,
    )
    liking = {tag: FULL_LIKING * smoothed(ups, thumbs, priors.user_tag) for tag, ups, thumbs in liked}
    return [pair for pair, tag, needed in reach.tolist() if tag in liking and liking[tag] >= needed]
