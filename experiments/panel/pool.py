"""The movies that a panel draws from, each with the tags that every arm puts first."""

import json
from collections.abc import Sequence

from django.core.cache import cache
from django.db.models import Max

from experiments import stats
from experiments.models import Panel, PoolMovie
from tagging.common.batching import batched
from tagging.common.outages import best_effort
from tagging.errors import RefusedError
from tagging.models import Application, Movie, MovieTag
from tagging.search.selectors import best_known_movies
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TagList, rank_tags
from tagging.site.selectors import live_models, worded

MOVIES_AT_ONCE = 100
PREVIEW_SECONDS = 300
_PREVIEWED = ("movie_id", "density", "lists", "model_ids", "counts")


def build_pool(panel: Panel, *, exact: bool = True) -> list[PoolMovie]:
    """Build the pool without saving it. Participants have no thumbs, so they get a visitor's lists."""
    tagged = best_known_movies()
    movies = list(tagged.filter(pk__in=panel.pool_ids) if panel.pool_ids else tagged[: panel.pool_size])
    rankers = [arm.ranker for arm in panel.experiment.arms.all()]
    ranked = {ranker: _ranked(movies, ranker, exact) for ranker in set(rankers)}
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
    if panel.counts:
        _add_counts(pool)
    return pool


def _add_counts(pool: Sequence[PoolMovie]) -> None:
    for batch in batched(pool, MOVIES_AT_ONCE):
        tags = {each.movie_id: sorted(set().union(*each.lists)) for each in batch}
        pairs = MovieTag.objects.filter(movie__in=tags, tag__in=set().union(*tags.values()))
        applied = {(movie, tag): apps for movie, tag, apps in pairs.values_list("movie", "tag", "num_apps")}
        for each in batch:
            each.counts = {str(tag): applied.get((each.movie_id, tag), 0) for tag in tags[each.movie_id]}


def preview_pool(panel: Panel) -> list[PoolMovie]:
    """The pool for a draft's pages: ranked from shortlists, and kept a while. The launch builds its own."""
    models = sorted(model.pk for model in live_models().values())
    newest = Application.objects.aggregate(pk=Max("pk"))["pk"]
    key, inputs = f"pool-{panel.pk}", [panel.experiment.draft_version, models, newest]
    if (kept := json.loads(cache.get(key, "{}"))).get("inputs") == inputs:
        return [PoolMovie(panel=panel, **fields) for fields in kept["pool"]]
    pool = build_pool(panel, exact=False)
    rows = [{name: getattr(each, name) for name in _PREVIEWED} for each in pool]
    with best_effort():
        cache.set(key, json.dumps({"inputs": inputs, "pool": rows}), PREVIEW_SECONDS)
    return pool


def store_pool(panel: Panel, pool: Sequence[PoolMovie]) -> None:
    """Replace a draft's pool, and delete the walk-throughs that used the old one."""
    if len(pool) < panel.movies:
        raise RefusedError(too_small(panel, pool))
    panel.participants.all().delete()
    panel.pool.all().delete()
    PoolMovie.objects.bulk_create(pool)


def too_small(panel: Panel, pool: Sequence[PoolMovie]) -> str:
    return worded(
        f"Each participant judges {panel.movies} movies, and only {len(pool)} of the pool have tags. "
        "Ask for fewer movies, or import more tags."
    )


def _ranked(movies: Sequence[Movie], ranker: str, exact: bool) -> list[TagList]:
    lists = []
    for batch in batched(movies, MOVIES_AT_ONCE):
        rankers = {movie.pk: ranker for movie in batch}
        lists += rank_tags(movies=batch, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers, exact=exact)
    if any(each.ranker != ranker for each in lists):
        raise RefusedError(f"The ranker {ranker} is missing. Fix it, or choose another for its arm.")
    return lists
