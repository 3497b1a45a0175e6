"""Movies that are related by title, genres and year, for when their tags say too little."""

from math import ceil

from rapidfuzz import fuzz

from tagging.films.words import VAGUE_GENRE
from tagging.models import Movie, TitleKey
from tagging.search.keys import starting_with
from tagging.search.lookup import Sql, owners
from tagging.text.spelling import title_words

# Out of 100, for names of three words or more. "Grumpier Old Men" and "Grumpy Old Men" score 87.
SIMILAR_NAME = 85
YEARS_APART = 5
# These limits keep the cost of a list the same on a site of any size.
FIRST_LETTERS, TITLES_COMPARED = 5, 20
BEST_KNOWN = 700


def series_name(title: str) -> list[str]:
    """The title's words, without its subtitle, numbers and small words."""
    return [word for word in _words(title.partition(":")[0]) if not word.isdecimal()] or [title]


def same_series(movie: Movie) -> list[Movie]:
    """A movie with the very same title is left out, because it is more often a coincidence than a remake."""
    name = series_name(movie.title)

    def is_in_series(title: str) -> bool:
        other = series_name(title)
        needed = SIMILAR_NAME if min(len(name), len(other)) >= 3 else 100
        return fuzz.ratio(" ".join(name), " ".join(other)) >= needed and _words(title) != _words(movie.title)

    same_start = owners(TitleKey, starting_with(["".join(name)[:FIRST_LETTERS]]), TITLES_COMPARED)
    found = _best_known(movie, same_start.inside("id IN ({})"), agreement=0, limit=TITLES_COMPARED)
    return [other for other in found if is_in_series(other.title)]


def same_genres_and_years(movie: Movie, limit: int) -> list[Movie]:
    genres = set(movie.genre_names) - {VAGUE_GENRE}
    if not (movie.year and genres):
        return []
    cutoff = f"SELECT num_apps FROM tagging_movie ORDER BY num_apps DESC LIMIT 1 OFFSET {BEST_KNOWN}"
    where = Sql(f"num_apps > COALESCE(({cutoff}), 0) AND ABS(year - {movie.year:d}) <= {YEARS_APART}")
    return _best_known(movie, where, agreement=ceil(len(genres) / 2), limit=limit)


def _best_known(movie: Movie, where: Sql, *, agreement: int, limit: int) -> list[Movie]:
    """Other movies whose shared genres outnumber their other genres by at least `agreement`."""
    own = f"SELECT genre_id FROM tagging_movie_genres WHERE movie_id = {movie.pk:d}"
    vague = f"SELECT id FROM tagging_genre WHERE name = '{VAGUE_GENRE}'"
    select = f"""SELECT id, item_id, title, year, image FROM tagging_movie AS other
        WHERE id <> {movie.pk:d} AND {where.text} AND {agreement:d} <= (
            SELECT SUM(CASE WHEN genre_id NOT IN ({own}) THEN -1 WHEN genre_id IN ({vague}) THEN 0 ELSE 1 END)
            FROM tagging_movie_genres WHERE movie_id = other.id)
        ORDER BY num_apps DESC, id LIMIT {limit:d}"""
    return list(Movie.objects.raw(select, list(where.params)))


def _words(title: str) -> list[str]:
    return [word.standard for word in title_words(title) if not word.is_small]
