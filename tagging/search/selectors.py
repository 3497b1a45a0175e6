"""Finding movies by their tags and genres."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q, QuerySet

from tagging.models import Genre, Movie, MovieTag, Tag
from tagging.text.titles import names_genre

MAX_QUERY_LENGTH = 300


def search_movies(
    *,
    tags: Sequence[Tag] = (),
    without: Sequence[Tag] = (),
    genre: Genre | None = None,
    spoilers: bool = False,
) -> QuerySet[Movie]:
    """The matching movies, ordered by how well the tags fit them and then by how much they are tagged.

    Unless `spoilers` is set, a movie counts as not having the tags that are spoilers on it.
    """
    movies = Movie.objects.defer("search_text").order_by("-num_apps", "id")
    shown = {"num_apps__gt": 0, "hidden": False} | ({} if spoilers else {"spoiler": False})
    if tags:
        movies = _with_every_tag(movies, tags, shown)
    if unwanted := [each for each in without if not each.hidden]:
        movies = movies.exclude(
            Exists(MovieTag.objects.filter(movie=OuterRef("pk"), tag__in=unwanted, **shown))
        )
    if genre:
        movies = movies.filter(Exists(Movie.genres.through.objects.filter(movie=OuterRef("pk"), genre=genre)))
    return movies


def _with_every_tag(
    movies: QuerySet[Movie], tags: Sequence[Tag], shown: Mapping[str, int]
) -> QuerySet[Movie]:
    """Filter the movies, and order them by the product of the tags' fits."""
    if any(tag.hidden for tag in tags):
        return movies.none()
    fits = []
    # Join the rarest tag first, because SQLite starts with the first join when it has no statistics.
    for tag in sorted(set(tags), key=lambda tag: (tag.num_items, tag.pk)):
        alias = f"movie_tag{tag.pk}"
        movies = movies.alias(**{alias: FilteredRelation("pairs", condition=Q(pairs__tag=tag))})
        movies = movies.filter(**{f"{alias}__{lookup}": value for lookup, value in shown.items()})
        fits.append(F(f"{alias}__fit"))
    return movies.order_by(reduce(mul, fits).desc(), "-num_apps", "id")


def best_known_movies() -> QuerySet[Movie]:
    """Tagged movies, ordered by the number of members who tagged them."""
    return (
        Movie.objects.filter(num_apps__gt=0).defer("search_text").order_by("-num_taggers", "-num_apps", "pk")
    )


def spoil_a_movie(tags: Sequence[Tag]) -> bool:
    """Whether any of the tags is a spoiler on some movie."""
    return MovieTag.objects.visible().filter(tag__in=tags, spoiler=True).exists()


def genres_of(movies: QuerySet[Movie] | Sequence[int]) -> dict[int, list[str]]:
    """The names of the movies' genres, by movie id."""
    genres = defaultdict(list)
    for movie, name in Movie.genres.through.objects.filter(movie__in=movies).values_list(
        "movie", "genre__name"
    ):
        genres[movie].append(name)
    return genres


def load_genres(movies: Sequence[Movie]) -> None:
    """Fill each movie's `genre_names`. `prefetch_related` would build a queryset for every movie."""
    names = genres_of([movie.pk for movie in movies])
    for movie in movies:
        movie.genre_names = sorted(names[movie.pk])


def find_genre(name: str) -> Genre | None:
    return next((genre for genre in Genre.objects.all() if names_genre(name, genre.name)), None)
