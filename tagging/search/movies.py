from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, QuerySet

from tagging.common.db import fetch, one_of
from tagging.models import Genre, Movie, MovieTag, Tag
from tagging.tags.fit import fit_of
from tagging.text.genres import names_genre

MAX_QUERY_LENGTH = 300
# A tag with more movies is read from the index of stored fits, and not sorted for each page.
COMMON_TAG_MOVIES = 200


def search_movies(
    *,
    tags: Sequence[Tag] = (),
    without: Sequence[Tag] = (),
    genre: Genre | None = None,
    spoilers: bool = False,
) -> QuerySet[Movie]:
    """Those that the tags fit best come first, and then the most tagged.

    Without `spoilers`, a movie counts as not having a tag that is a spoiler on it.
    """
    movies = Movie.objects.defer("search_text").order_by("-num_apps", "id")
    shown = {"num_apps__gt": 0, "hidden": False} | ({} if spoilers else {"spoiler": False})
    if tags:
        movies = _by_fit(movies, tags, shown)
    if unwanted := [each for each in without if not each.hidden]:
        movies = movies.exclude(
            Exists(MovieTag.objects.filter(movie=OuterRef("pk"), tag__in=unwanted, **shown))
        )
    if genre:
        movies = movies.filter(Exists(Movie.genres.through.objects.filter(movie=OuterRef("pk"), genre=genre)))
    return movies


def _by_fit(movies: QuerySet[Movie], tags: Sequence[Tag], shown: Mapping[str, int]) -> QuerySet[Movie]:
    """Those with every tag, by the product of their fits."""
    if any(tag.hidden for tag in tags):
        return movies.none()
    is_stored = all(tag.num_items > COMMON_TAG_MOVIES for tag in tags)
    fits = []
    # The rarest first, as SQLite starts from the first one when it has no statistics.
    for tag in sorted(set(tags), key=lambda tag: (tag.num_items, tag.pk)):
        pair = f"pair{tag.pk}"
        movies = movies.alias(**{pair: FilteredRelation("pairs", condition=Q(pairs__tag=tag))})
        movies = movies.filter(**{f"{pair}__{lookup}": value for lookup, value in shown.items()})
        fits.append(F(f"{pair}__fit") if is_stored else fit_of(f"{pair}__", F("num_apps")))
    return movies.order_by(reduce(mul, fits).desc(), "-num_apps", "id")


def best_known_movies() -> QuerySet[Movie]:
    """Those that have tags, by the number of members who tagged them."""
    return (
        Movie.objects.filter(num_apps__gt=0).defer("search_text").order_by("-num_taggers", "-num_apps", "pk")
    )


def spoil_a_movie(tags: Sequence[Tag]) -> bool:
    return MovieTag.objects.visible().filter(tag__in=tags, spoiler=True).exists()


def genres_of(movies: QuerySet[Movie] | Sequence[int]) -> dict[int, list[str]]:
    """The genres' names, by movie id."""
    genres = defaultdict(list)
    listed = Movie.genres.through.objects.filter(movie__in=movies)
    for movie, name in listed.values_list("movie", "genre__name").iterator(chunk_size=20_000):
        genres[movie].append(name)
    return genres


def load_genres(movies: Sequence[Movie]) -> None:
    """Fill `genre_names`, in a tenth of the time that `prefetch_related` takes."""
    names = genre_names([movie.pk for movie in movies])
    for movie in movies:
        movie.genre_names = names[movie.pk]


def genre_names(movie_ids: Sequence[int]) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {pk: [] for pk in movie_ids}
    rows = fetch(
        f"""SELECT movie_id, name FROM tagging_movie_genres JOIN tagging_genre AS genre ON genre.id = genre_id
            WHERE movie_id {one_of(names)} ORDER BY name"""
    )
    for movie_id, name in rows:
        names[movie_id].append(name)
    return names


def find_genre(name: str) -> Genre | None:
    return next((genre for genre in Genre.objects.all() if names_genre(name, genre.name)), None)
