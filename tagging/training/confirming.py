"""Asking staff to confirm a change that would leave members' lists mostly to chance."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import transaction

from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.ranking.ties import by_group, rounded
from tagging.search.selectors import best_known_movies
from tagging.serving.candidates import visible_candidates
from tagging.serving.rankers import site_rankers
from tagging.serving.scoring import live_rankers
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TagList, rank_tags

MOVIES = 100
MOST_BY_CHANCE = 0.5


class MostlyChanceError(RefusedError):
    def __init__(self, share: float, changed: list[tuple[TagList, TagList]], movies: int) -> None:
        super().__init__(
            f"After this change, chance would pick {share:.0%} of the first three tags on the site's "
            f"best-known movies, and {len(changed)} of those {movies} lists would change. Nothing was saved."
        )
        self.changed = changed  # each list before and after


@contextmanager
def refusing_chance(ranker: str, *, confirmed: bool, replaces: str = "") -> Iterator[None]:
    """A transaction that changes a ranker's live version, or makes it the default in place of `replaces`.

    Unless `confirmed`, it is rolled back if ties decide most of the new lists, and more than before.
    """
    must_check = not confirmed and ranker in site_rankers()
    movies = list(best_known_movies()[:MOVIES]) if must_check else []
    before = _lists(replaces or ranker, movies)
    # The lists name their ranker, which is a fallback if the one asked for is missing.
    share_before = _share_by_chance(before[0].ranker or ranker, movies) if before else 0
    with transaction.atomic():
        yield
        if movies and (share := _share_by_chance(ranker, movies)) > max(MOST_BY_CHANCE, share_before):
            both = zip(before, _lists(ranker, movies), strict=True)
            if changed := [(old, new) for old, new in both if old.tags != new.tags]:
                raise MostlyChanceError(share, changed, len(movies))


def _lists(ranker: str, movies: list[Movie]) -> list[TagList]:
    rankers = {movie.pk: ranker for movie in movies}
    return rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers)


def _share_by_chance(ranker: str, movies: list[Movie]) -> float:
    """The share of the movies' first tags that tie with most of their movie's other tags."""
    if ranker == "random":
        return 1.0
    found = visible_candidates(movie_ids=[movie.pk for movie in movies], viewer=None)
    scores = rounded(live_rankers().score(ranker, found.evidence))
    by_chance = []
    for rows in by_group(found.movie_ids, scores, found.evidence.noise).values():
        tied = (scores[rows] == scores[rows[len(rows) // 2]]).tolist()
        is_most = sum(tied) > max(len(rows) / 2, 1)
        by_chance += [is_most and each for each in tied[:TAGS_IN_A_RESULT]]
    return float(np.mean(by_chance or 0))
