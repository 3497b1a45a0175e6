"""Storing beside a shortlist the tags that a viewer's liking could lift to its floor."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from tagging.common.db import update_rows
from tagging.common.jobs import storing
from tagging.models import Shortlist
from tagging.ranking.reach import FULL_LIKING, liking_needed
from tagging.serving.candidates import Candidates
from tagging.serving.scoring import LiveRankers
from tagging.serving.shortlists import reach_rows


def store_reach(found: Candidates, live: LiveRankers, *, is_whole: bool) -> None:
    """`found` holds all of its movies' tags if `is_whole`, and otherwise some that have changed."""
    rankers = [name for name, ranker in live.rankers.items() if ranker.rises_with_liking]
    of_movies = Shortlist.objects.filter(movie__in=set(found.movie_ids.tolist()))
    changed = []
    for ranker in rankers:
        stored = of_movies.filter(ranker=ranker, version=live.version(ranker))
        shortlists = list(stored if is_whole else stored.exclude(within_reach=None))
        if not shortlists:
            continue
        floor_of = {shortlist.movie_id: shortlist.floor_score for shortlist in shortlists}
        floors = np.array([floor_of.get(movie, np.inf) for movie in found.movie_ids.tolist()])
        needed = liking_needed(partial(live.score, ranker), found.evidence, floors)
        fresh = np.column_stack([found.pair_ids, found.tag_ids, needed])
        for shortlist in shortlists:
            own = fresh[found.movie_ids == shortlist.movie_id]
            old = reach_rows("" if is_whole else shortlist.within_reach or "")
            text = _updated(old, own, listed=set(map(int, shortlist.pair_ids.split())))
            if text != shortlist.within_reach:
                changed.append((shortlist.pk, text))
    if changed:
        with storing():
            update_rows(Shortlist, ["within_reach"], changed)


def _updated(old: NDArray[np.int64], fresh: NDArray[np.int64], listed: set[int]) -> str:
    by_pair = {pair: (tag, needed) for pair, tag, needed in [*old.tolist(), *fresh.tolist()]}
    return " ".join(
        f"{pair} {tag} {needed}"
        for pair, (tag, needed) in sorted(by_pair.items())
        if needed < FULL_LIKING and pair not in listed
    )
