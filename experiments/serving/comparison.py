"""The most applied tags beside the default ranker's, for anyone to see."""

from collections.abc import Sequence
from dataclasses import dataclass

from experiments.models import Experiment
from tagging.models import Movie, Site
from tagging.ranking.evaluation.run import BASELINE
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, ShownTag, rank_tags
from tagging.site.selectors import current_site


@dataclass(frozen=True)
class SideBySide:
    movie: Movie
    most_applied: list[ShownTag]
    ours: list[ShownTag]


def is_comparison_open() -> bool:
    """It would show the people in a study which ranker chose what, so a real site closes it for them."""
    if current_site().kind != Site.Kind.REAL:
        return True
    under_way = (Experiment.State.RUNNING, Experiment.State.PAUSED)
    return not any(experiment.state in under_way for experiment in Experiment.objects.unfrozen())


def compare_tags(movies: Sequence[Movie]) -> list[SideBySide]:
    """As a visitor sees them, so that everyone is shown the same."""
    baseline = {movie.pk: BASELINE for movie in movies}
    most_applied = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=baseline)
    ours = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT)
    return [SideBySide(a.movie, a.tags, b.tags) for a, b in zip(most_applied, ours, strict=True)]
