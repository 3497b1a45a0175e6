"""Reads the labels that give simulated members their tastes. They are not stored, so no ranker sees them."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from experiments.simulation.taste import Stars
from tagging.datasets.reading import read_dataset
from tagging.errors import RefusedError
from tagging.models import Movie, MovieTag
from tagging.ranking.value_labels import value_labels
from tagging.site.selectors import current_site
from tagging.text.ids import movie_id_of
from tagging.text.tags import tag_key

SHIPPED = "shipped"

Label = tuple[int, str, float]  # a movie's id, a tag's key and its stars


def read_stars(source: str, note: Callable[[str], None]) -> Stars:
    """The mean stars of each labelled tag that the site shows. `source` is SHIPPED or a path."""
    shown = list(MovieTag.objects.visible().order_by("movie", "tag__key").values_list("movie", "tag__key"))
    given = defaultdict(list)
    for movie, key, rating in shipped_labels(shown) if source == SHIPPED else _from_file(source, note):
        given[movie, key].append(rating)
    stars = {pair: fmean(given[pair]) for pair in shown if pair in given}
    if not stars:
        needed = (
            "The shipped labels are of tags in MovieLens and Last.fm, under those data sets' ids."
            if source == SHIPPED
            else f"{source} needs the columns userId, movieId, tag and rating, with this site's ids."
        )
        raise RefusedError(f"No label matches a tag on this site, so nothing was simulated. {needed}")
    note(f"Tastes come from {len(stars):,} labelled tags on {len({movie for movie, _ in stars}):,} movies.")
    return stars


def shipped_labels(shown: list[tuple[int, str]]) -> list[Label]:
    item_ids = dict(Movie.objects.exclude(item_id="").values_list("pk", "item_id"))
    applied = ((item_ids.get(movie, movie), key) for movie, key in shown)
    labels = value_labels(applied, "movielens" if current_site().about_films else "lastfm")
    return [(movie_id_of(str(label.item)), label.tag, label.stars) for label in labels]


def _from_file(path: str, note: Callable[[str], None]) -> list[Label]:
    movies = list(Movie.objects.values_list("pk", flat=True))
    dataset = read_dataset([path], known_movies=movies, about_films=current_site().about_films)
    if rejected := dataset.rejections:
        note(f"Rows left out: {len(rejected):,}. The first is line {rejected[0].line}: {rejected[0].reason}")
    ratings = dataset.records.ratings + dataset.genome.ratings
    return [(rating.movie_id, tag_key(rating.tag), rating.stars) for rating in ratings]
