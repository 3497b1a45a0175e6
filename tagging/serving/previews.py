"""What another default ranker would do to the lists that members see."""

from dataclasses import dataclass

import numpy as np

from tagging.ranking.ties import by_group, rounded
from tagging.search.selectors import best_known_movies
from tagging.serving.candidates import visible_candidates
from tagging.serving.scoring import live_rankers
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TagList, rank_tags

MOVIES = 100


@dataclass(frozen=True)
class Preview:
    movies: int
    changed: list[tuple[TagList, TagList]]  # before and after


def preview_default(ranker: str) -> Preview:
    """The first tags of the best-known movies, as a visitor sees them."""
    movies = list(best_known_movies()[:MOVIES])
    before, after = (
        rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers)
        for rankers in (None, {movie.pk: ranker for movie in movies})
    )
    return Preview(
        len(movies), [(old, new) for old, new in zip(before, after, strict=True) if old.tags != new.tags]
    )


def share_by_chance(ranker: str) -> float:
    """The share of those movies' first tags that the ranker can't tell from most of their movie's others."""
    if ranker == "random":
        return 1.0
    movie_ids = list(best_known_movies().values_list("pk", flat=True)[:MOVIES])
    found = visible_candidates(movie_ids=movie_ids, viewer=None)
    scores = rounded(live_rankers().score(ranker, found.evidence))
    by_chance = []
    for rows in by_group(found.movie_ids, scores, found.evidence.noise).values():
        tied = (scores[rows] == scores[rows[len(rows) // 2]]).tolist()
        is_most = sum(tied) > max(len(rows) / 2, 1)
        by_chance += [is_most and each for each in tied[:TAGS_IN_A_RESULT]]
    return float(np.mean(by_chance or 0))
