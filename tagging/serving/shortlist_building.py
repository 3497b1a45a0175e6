"""Storing, for each much-tagged movie and each ranker, the few tags that a search page must score."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from django.db.models import Count, Q, QuerySet

from tagging.common.batches import store_batches
from tagging.common.batching import batched
from tagging.common.db import insert, update_rows
from tagging.common.jobs import storing
from tagging.models import Movie, MovieTag, Shortlist
from tagging.ranking.events.combinations import coded
from tagging.ranking.ties import order, rounded
from tagging.serving.candidates import Candidates, read_candidates, visible_candidates
from tagging.serving.reach import store_reach
from tagging.serving.scoring import LiveRankers, live_rankers
from tagging.serving.shortlists import LENGTH, MANY_TAGS

MOVIES_AT_ONCE = 40
_OR_REPLACE = """ON CONFLICT (movie_id, ranker) DO UPDATE SET version = excluded.version,
    pair_ids = excluded.pair_ids, floor_score = excluded.floor_score, floor_noise = excluded.floor_noise,
    within_reach = NULL"""


def build_shortlists() -> None:
    _build(Movie.objects.all())


def rebuild_shortlists(movie_ids: Collection[int]) -> None:
    _build(Movie.objects.filter(pk__in=movie_ids))


def admit(pairs: QuerySet[MovieTag]) -> None:
    """Add each of these pairs to those of its movie's shortlists whose floor it reaches.

    So no tag outside scores above the floor, and the movie's other tags need not be read.
    """
    live = live_rankers()
    # Hidden ones too, as they may be restored.
    found = read_candidates(pairs.filter(num_apps__gt=0, movie__num_apps__gt=MANY_TAGS))
    pair_ids, noise = np.array(found.pair_ids), found.evidence.noise
    movie_ids, movie = coded(found.movie_ids)
    if not movie_ids:
        return
    of_ranker = defaultdict(list)
    stored = Shortlist.objects.filter(movie__in=movie_ids)
    for ranker, *row in stored.values_list("ranker", "movie", "pk", "pair_ids", "floor_score", "floor_noise"):
        of_ranker[ranker].append(row)
    grown: dict[int, str] = {}
    for ranker, score in live.scores(found.evidence).items():
        if not of_ranker[ranker]:
            continue
        movies, ids, listed, floors, floor_noises = zip(*of_ranker[ranker], strict=True)
        place = np.full(len(movie_ids), -1)
        place[np.searchsorted(movie_ids, movies)] = np.arange(len(movies))
        own = place[movie]
        lead = rounded(score) - np.array(floors)[own]
        reaches = (own >= 0) & ((lead > 0) | ((lead == 0) & (noise >= np.array(floor_noises)[own])))
        for row, pair in zip(own[reaches].tolist(), pair_ids[reaches].tolist(), strict=True):
            if str(pair) not in (so_far := grown.get(ids[row], listed[row])).split():
                grown[ids[row]] = f"{so_far} {pair}"
    store_batches(lambda rows: update_rows(Shortlist, ["pair_ids"], rows), grown.items())
    store_reach(found, live, is_whole=False)


def _build(movies: QuerySet[Movie]) -> None:
    live = live_rankers()
    much_applied = MovieTag.objects.visible().filter(movie__in=movies.filter(num_apps__gt=MANY_TAGS))
    counted = much_applied.values("movie").annotate(tags=Count("*")).filter(tags__gt=MANY_TAGS)
    movie_ids = sorted(counted.values_list("movie", flat=True))
    listed = set(Shortlist.objects.filter(movie__in=movies).values_list("movie", flat=True).distinct())
    with storing():
        Shortlist.objects.filter(movie__in=listed.difference(movie_ids)).delete()
    for batch in batched(movie_ids, MOVIES_AT_ONCE):
        found = visible_candidates(movie_ids=batch, viewer=None)
        shortlists = list(_shortlists(batch, found, live))
        built = {shortlist["ranker"] for shortlist in shortlists}
        with storing():
            insert("tagging_shortlist", shortlists, then=_OR_REPLACE)
            # A missing ranker's would be out of date when it came back.
            Shortlist.objects.filter(movie__in=batch).exclude(ranker__in=built).delete()
        store_reach(found, live, is_whole=True)


def _shortlists(movie_ids: list[int], found: Candidates, live: LiveRankers) -> Iterator[dict[str, Any]]:
    # Hidden tags are always listed, so that one which a moderator restores counts at once.
    hidden = defaultdict(list)
    withheld = MovieTag.objects.filter(Q(hidden=True) | Q(tag__hidden=True), movie__in=movie_ids)
    for movie, pair in withheld.values_list("movie", "pk"):
        hidden[movie].append(pair)
    pair_ids, noise = np.array(found.pair_ids), found.evidence.noise
    scores = {ranker: rounded(score) for ranker, score in live.scores(found.evidence).items()}
    for movie in set(found.movie_ids.tolist()):
        rows = np.flatnonzero(found.movie_ids == movie)
        for ranker, score in scores.items():
            ranked = rows[order(score[rows], noise[rows])[: LENGTH + 1]]
            yield {
                "movie_id": movie,
                "ranker": ranker,
                "version": live.version(ranker),
                "pair_ids": " ".join(map(str, pair_ids[ranked[:-1]].tolist() + hidden[movie])),
                "floor_score": score.item(ranked[-1]),
                "floor_noise": noise.item(ranked[-1]),
            }
