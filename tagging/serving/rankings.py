"""Rankings with their scores, for staff."""

import math
from dataclasses import dataclass

from tagging.models import Movie, MovieTag
from tagging.ranking.ties import order
from tagging.serving.candidates import read_candidates
from tagging.serving.records import read_community
from tagging.serving.scoring import live_rankers


@dataclass(frozen=True)
class ScoredTag:
    tag: str
    score: float | None  # None if the ranker's file has none for it
    movie: int


def scored_tags(
    *, ranker: str, movie: Movie | None, limit: int | None, shared: bool = False
) -> list[ScoredTag]:
    """A movie's tags as a visitor sees them. Without a movie, each tag once, where it does best.

    With `shared`, only the first application of a tag to a movie counts.
    """
    found = read_candidates(
        MovieTag.objects.visible().filter(movie=movie) if movie else MovieTag.objects.visible()
    )
    evidence = found.evidence
    if shared:
        evidence = read_community().shared().evidence(found.movie_ids.tolist(), found.names)
    live = live_rankers()
    values = live.value(ranker, evidence)
    best: dict[int, ScoredTag] = {}
    best_first = order(live.score(ranker, evidence), evidence.noise)
    if movie:
        shown = live.choose(ranker, evidence, best_first.tolist(), limit).shown
    else:
        shown = best_first[live.rankers[ranker].may_show(evidence)[best_first]].tolist()
    for row in shown:
        if len(best) == limit:
            break
        score = None if math.isnan(values[row]) else float(values[row])
        best.setdefault(found.tag_ids[row], ScoredTag(found.names[row], score, int(found.movie_ids[row])))
    return list(best.values())
