"""Asking staff to confirm a change that would leave members' lists mostly to chance."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import transaction

from tagging.errors import RefusedError
from tagging.ranking.ties import by_group, rounded
from tagging.search.selectors import best_known_movies
from tagging.serving.candidates import visible_candidates
from tagging.serving.rankers import site_rankers
from tagging.serving.scoring import live_rankers
from tagging.serving.tag_lists import TAGS_IN_A_RESULT
from tagging.site.selectors import worded

MOVIES = 100
MOST_BY_CHANCE = 0.5


class MostlyChanceError(RefusedError):
    def __init__(self, share: float) -> None:
        super().__init__(
            f"After this change, chance would pick {share:.0%} of the first three tags on the site's "
            f"best-known {worded('movies')}. Nothing was saved."
        )


@contextmanager
def refusing_chance(ranker: str, *, confirmed: bool, replaces: str = "") -> Iterator[None]:
    """A transaction that changes a ranker's live version, or makes it the default in place of `replaces`.

    Unless `confirmed`, it is rolled back if ties decide most of the new lists, and more than before.
    """
    must_check, before = not confirmed and ranker in site_rankers(), 0.0
    if must_check:
        current = replaces or ranker
        before = live_rankers().with_fallback(lambda available: _share_by_chance(available(current)))
    with transaction.atomic():
        yield
        if must_check and (share := _share_by_chance(ranker)) > max(MOST_BY_CHANCE, before):
            raise MostlyChanceError(share)


def _share_by_chance(ranker: str) -> float:
    """The share of the best-known movies' first tags that tie with most of their movie's other tags."""
    if ranker == "random":
        return 1.0
    found = visible_candidates(movie_ids=[movie.pk for movie in best_known_movies()[:MOVIES]], viewer=None)
    scores = rounded(live_rankers().score(ranker, found.evidence))
    by_chance = []
    for rows in by_group(found.movie_ids, scores, found.evidence.noise).values():
        tied = (scores[rows] == scores[rows[len(rows) // 2]]).tolist()
        is_most = sum(tied) > max(len(rows) / 2, 1)
        by_chance += [is_most and each for each in tied[:TAGS_IN_A_RESULT]]
    return float(np.mean(by_chance or 0))
