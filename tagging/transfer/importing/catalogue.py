"""Stores movies, genres, links and synopses. An import adds what is missing and overwrites nothing."""

from collections.abc import Iterator, Sequence
from itertools import chain

from tagging.datasets.records import LinkRecord, MovieRecord, SynopsisRecord
from tagging.models import Genre, Movie, Synopsis
from tagging.text.genres import genre_key
from tagging.transfer.importing.writer import Row, Writer

_TITLE_COLUMNS = ("listed_title", *Movie.READ_FROM_A_TITLE)
_NO_LINKS = (None, None)


def store_movies(movies: Sequence[MovieRecord], links: Sequence[LinkRecord], writer: Writer) -> int:
    if not movies and not links:
        return 0
    stored = {pk: ids for pk, *ids in Movie.objects.values_list("pk", "imdb_id", "tmdb_id")}
    linked: dict[int, Row] = {}
    for pk, *ids in links:
        linked[pk] = _filled(linked.get(pk, _NO_LINKS), ids)
    new = {movie.movie_id: movie.title for movie in movies if movie.movie_id not in stored}
    writer.insert(Movie, ("id", *_TITLE_COLUMNS, "imdb_id", "tmdb_id"), _movie_rows(new, linked), len(new))
    filled = {pk: _filled(stored[pk], ids) for pk, ids in linked.items() if pk in stored}
    writer.update(
        Movie, ("imdb_id", "tmdb_id"), ((pk, *ids) for pk, ids in filled.items() if ids != stored[pk])
    )
    _store_genres(movies, writer)
    return len(new)


def store_synopses(synopses: Sequence[SynopsisRecord], writer: Writer) -> int:
    stored = set(Synopsis.objects.values_list("pk", flat=True))
    new = {synopsis.movie_id: synopsis for synopsis in reversed(synopses) if synopsis.movie_id not in stored}
    writer.insert(Synopsis, ("movie_id", "text", "source", "licence"), new.values(), len(new))
    return len(new)


def _movie_rows(titles: dict[int, str], links: dict[int, Row]) -> Iterator[Row]:
    movie = Movie()
    for pk, title in titles.items():
        movie.set_title(title)
        yield pk, *(getattr(movie, column) for column in _TITLE_COLUMNS), *links.get(pk, _NO_LINKS)


def _store_genres(movies: Sequence[MovieRecord], writer: Writer) -> None:
    if writer.dry_run or not movies:
        return
    ids = {genre_key(name): pk for pk, name in Genre.objects.values_list("pk", "name")}
    keys = {name: genre_key(name) for name in dict.fromkeys(chain(*(movie.genres for movie in movies)))}
    for name, key in keys.items():
        if key not in ids:
            ids[key] = Genre.objects.get_or_create(name=name)[0].pk
    stored = set(Movie.genres.through.objects.values_list("movie", "genre"))
    new = sorted({(movie.movie_id, ids[keys[name]]) for movie in movies for name in movie.genres} - stored)
    writer.insert(Movie.genres.through, ("movie_id", "genre_id"), new, len(new))


def _filled(ids: Row, more: Row) -> Row:
    return [ids[0] or more[0], ids[1] or more[1]]
