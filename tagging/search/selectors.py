"""Finding movies by their tags and genres."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

from django.db.models import Exists, F, FilteredRelation, Max, OuterRef, Q, QuerySet

from tagging.common.reading_once import read_once
from tagging.models import Genre, Movie, MovieTag, Tag
from tagging.text.titles import names_genre

MAX_QUERY_LENGTH = 300


def search_movies(
    *,
    tags: Sequence[Tag] = (),
    spellings: Mapping[Tag, Sequence[Tag]] | None = None,
    without: Sequence[Tag] = (),
    genre: Genre | None = None,
    without_genres: Sequence[Genre] = (),
    year_from: int | None = None,
    year_to: int | None = None,
    spoilers: bool = False,
) -> QuerySet[Movie]:
    """The matching movies, ordered by how well the tags fit them, or else by how much they are tagged.

    A movie needs each of `tags` in any of its `spellings`. Unless `spoilers` is set, it counts as not having
    the tags that are spoilers on it.
    """
    movies = Movie.objects.defer("search_text").order_by("-num_apps", "id")
    shown = {"num_apps__gt": 0, "hidden": False} | ({} if spoilers else {"spoiler": False})
    if any(tag.hidden for tag in tags):
        return movies.none()
    if tags:
        movies = _with_every_tag(movies, [(spellings or {}).get(tag, [tag]) for tag in tags], shown)
    if without:
        movies = movies.exclude(
            Exists(MovieTag.objects.filter(movie=OuterRef("pk"), tag__in=without, **shown))
        )
    if genre:
        movies = movies.filter(_has_genre([genre]))
    if without_genres:
        movies = movies.exclude(_has_genre(without_genres))
    years = {"year__gte": year_from, "year__lte": year_to}
    return movies.filter(**{lookup: year for lookup, year in years.items() if year is not None})


def _with_every_tag(
    movies: QuerySet[Movie], tags: Sequence[Sequence[Tag]], shown: Mapping[str, int]
) -> QuerySet[Movie]:
    """Filter the movies, and order them by the product of the tags' fits. A tag is a list of spellings."""
    fits = []
    # Join the rarest tag first, because SQLite starts with the first join when it has no statistics.
    for place, spellings in enumerate(sorted(tags, key=lambda each: sum(tag.num_items for tag in each))):
        alias = f"movie_tag{place}"
        movies = movies.alias(**{alias: FilteredRelation("pairs", condition=Q(pairs__tag__in=spellings))})
        movies = movies.filter(**{f"{alias}__{lookup}": value for lookup, value in shown.items()})
        fits.append(F(f"{alias}__fit"))
    fit = reduce(mul, fits)
    # A movie joins once for each spelling that it has. Without grouping, the index gives the order.
    is_grouped = any(len(spellings) > 1 for spellings in tags)
    return movies.alias(fit=Max(fit) if is_grouped else fit).order_by("-fit", "id")


def _has_genre(genres: Sequence[Genre]) -> Exists:
    return Exists(Movie.genres.through.objects.filter(movie=OuterRef("pk"), genre__in=genres))


def has_years() -> bool:
    """Whether the catalogue gives years. Only the most tagged movies are read, to avoid a scan."""
    return any(Movie.objects.order_by("-num_apps", "id").values_list("year", flat=True)[:50])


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


@read_once
def all_genres() -> list[Genre]:
    return list(Genre.objects.all())


def find_genre(name: str) -> Genre | None:
    return next((genre for genre in all_genres() if names_genre(name, genre.name)), None) if name else None
