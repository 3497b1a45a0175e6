from collections.abc import Sequence

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When

from tagging.models import Genre, Movie, MovieTag, Tag
from tagging.sql import fetch, id_list
from tagging.titles import fold, parse_title

MAX_QUERY_LENGTH = 300
# With a tag on more movies, trying them from the most tagged down fills a page sooner than sorting its own.
COMMON_TAG_MOVIES = 200


def search_movies(*, title: str = "", tag: Tag | None = None, genre: Genre | None = None) -> QuerySet[Movie]:
    """The best title match first; otherwise much-tagged movies lead."""
    movies = Movie.objects.defer("search_text").order_by("-num_apps", "id")
    if tag:
        tagged = MovieTag.objects.filter(tag=tag, num_apps__gt=0, hidden=False)
        is_common = tag.num_items > COMMON_TAG_MOVIES
        has_tag = (
            Exists(tagged.filter(movie=OuterRef("pk"))) if is_common else Q(pk__in=tagged.values("movie"))
        )
        movies = movies.none() if tag.hidden else movies.filter(has_tag)
    if genre:
        movies = movies.filter(Exists(Movie.genres.through.objects.filter(movie=OuterRef("pk"), genre=genre)))
    return _matching(movies, title.strip()) if title.strip() else movies


def load_genres(movies: Sequence[Movie]) -> None:
    """Fill `genre_names`, in a tenth of the time that `prefetch_related` takes."""
    names: dict[int, list[str]] = {movie.pk: [] for movie in movies}
    rows = fetch(
        f"""SELECT movie_id, name FROM tagging_movie_genres JOIN tagging_genre AS genre ON genre.id = genre_id
            WHERE movie_id IN {id_list(names)} ORDER BY name"""
    )
    for movie_id, name in rows:
        names[movie_id].append(name)
    for movie in movies:
        movie.genre_names = names[movie.pk]


def find_genre(name: str) -> Genre | None:
    return next((genre for genre in Genre.objects.all() if fold(genre.name) == fold(name)), None)


def _matching(movies: QuerySet[Movie], title: str) -> QuerySet[Movie]:
    if not (words := list(dict.fromkeys(fold(title).split()))):
        # Such as "$": there is no word to match, but there are such films.
        return movies.filter(title__contains=title.replace("\0", ""))
    typed = parse_title(title)
    phrase = fold(f"{typed.name} {typed.year or ''}")
    closeness = Case(
        When(search_text__contains=f"| {phrase} |", then=0),
        When(search_text__contains=f" {phrase} ", then=1),
        When(Q(*(Q(search_text__contains=f" {word} ") for word in words)), then=2),
        default=3,
    )
    # The longest word first: it rules out the most rows.
    has_words = (Q(search_text__contains=_start_of(word)) for word in sorted(words, key=len, reverse=True))
    return movies.filter(*has_words).order_by(closeness, "-num_apps", "id")


def _start_of(word: str) -> str:
    # Chinese and Japanese titles have no spaces for a word to start at.
    return f" {word}" if word.isascii() else word
