"""The movies that a panel draws from, each with the tags that every arm puts first."""

from collections.abc import Sequence

from experiments import stats
from experiments.models import Panel, PoolMovie
from tagging.common.batching import batched
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.search.selectors import best_known_movies
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TagList, rank_tags

MOVIES_AT_ONCE = 100


def build_pool(panel: Panel) -> list[PoolMovie]:
    """Build the pool without saving it. Participants have no thumbs, so they get a visitor's lists."""
    tagged = best_known_movies()
    movies = list(tagged.filter(pk__in=panel.pool_ids) if panel.pool_ids else tagged[: panel.pool_size])
    rankers = [arm.ranker for arm in panel.experiment.arms.all()]
    ranked = {ranker: _ranked(movies, ranker) for ranker in set(rankers)}
    pool = []
    for row, movie in enumerate(movies):
        shown = [ranked[ranker][row] for ranker in rankers]
        # Pages hide spoilers, so participants are not asked about them.
        lists = [[tag.id for tag in each.tags if not tag.spoiler] for each in shown]
        model_ids = [each.model.pk if each.model else None for each in shown]
        if any(lists):
            pool.append(
                PoolMovie(panel=panel, movie=movie, density=movie.num_apps, lists=lists, model_ids=model_ids)
            )
    if pool:
        bins = stats.density_bins([each.density for each in pool])
        for each in pool:
            each.bin = next(number for number, edges in enumerate(bins) if each.density <= edges.high)
    return pool


def store_pool(panel: Panel, pool: Sequence[PoolMovie]) -> None:
    """Replace a draft's pool, and delete the walk-throughs that used the old one."""
    if len(pool) < panel.movies:
        raise RefusedError(too_small(panel, pool))
    panel.participants.all().delete()
    panel.pool.all().delete()
    PoolMovie.objects.bulk_create(pool)


def too_small(panel: Panel, pool: Sequence[PoolMovie]) -> str:
    return (
        f"Each participant judges {panel.movies} movies, and only {len(pool)} of the pool have tags. "
        "Ask for fewer movies, or import more tags."
    )


def _ranked(movies: Sequence[Movie], ranker: str) -> list[TagList]:
    lists = []
    for batch in batched(movies, MOVIES_AT_ONCE):
        rankers = {movie.pk: ranker for movie in batch}
        lists += rank_tags(movies=batch, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers, exact=True)
    if any(each.ranker != ranker for each in lists):
        raise RefusedError(f"The ranker {ranker} is missing. Fix it, or choose another for its arm.")
    return lists
