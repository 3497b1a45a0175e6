"""Turns a row's cells into a record. Each parser takes its cells in the order of READ_COLUMNS."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import cast, get_args

import ftfy

from tagging.datasets import cells
from tagging.datasets.errors import RowError, excerpt
from tagging.datasets.files import DataFile, Manifest
from tagging.datasets.records import (
    ApplicationRecord,
    Decision,
    ImageRecord,
    LinkRecord,
    ModerationRecord,
    MovieRecord,
    RatingRecord,
    SearchRecord,
    SynopsisRecord,
    ThumbRecord,
)
from tagging.datasets.spreadsheet import unmarked
from tagging.datasets.times import TimeReader
from tagging.films.titles import parse_title, with_year
from tagging.text.ids import checked_id, checked_url, movie_id_of, stored_item_id
from tagging.text.tags import clean_tag, tag_key, tidy
from tagging.text.titles import without_entities

MAX_TITLE_LENGTH = 1_000
MAX_GENRE_LENGTH = 100
NO_GENRES = "(no genres listed)"
NOT_SURE = -1


class RowParser:
    """Parses the rows of one file, with a method for each kind of row.

    `titles` holds every movie known so far, and the parser adds those that it reads. A row about a movie in
    `refused_movies` is refused with the reason given there.
    """

    def __init__(
        self,
        titles: dict[int, str | None],
        refused_movies: dict[int, str],
        times: TimeReader,
        export: Manifest | None,
        *,
        has_item_ids: bool,
        about_films: bool,
        find_image: Callable[[str], DataFile],
    ) -> None:
        self.image_urls = 0
        self._find_image = find_image
        self._has_item_ids = has_item_ids or not about_films
        self._about_films = about_films
        self._titles = titles
        self._refused_movies = refused_movies
        self._time = times
        self._text = partial(unmarked, version=export.version) if export else fix_encoding
        self._user_ids = cells.UserIds()
        self._exported = export is not None
        # Cached for speed, and so that millions of records share their strings.
        self._tag = cache(lambda cell: clean_tag(self._text(cell)))
        self._movie = cache(self._known_movie)
        self._user_or_visitor = cache(self._user_id)
        self._genres = cache(self._split_genres)

    def movies(self, movie: str, title: str, genres: str, year: str) -> MovieRecord:
        movie_id, item_id = self._movie_id(movie)
        title = tidy(self._text(title))
        record = MovieRecord(movie_id, title, self._genres(genres), item_id=stored_item_id(item_id))
        if not record.title:
            raise RowError("Its title is missing.")
        if len(record.title) > MAX_TITLE_LENGTH:
            raise RowError(f"A title has at most {MAX_TITLE_LENGTH:,} characters.")
        if year and not self._about_films:
            record = record._replace(year=cells.year(year, is_film=False))
        elif year and parse_title(title).year is None:
            record = record._replace(title=with_year(title, cells.year(year, is_film=True)))
        earlier = self._titles.get(record.movie_id)
        if earlier not in (None, record.title):
            raise RowError(f"An earlier row gives {self._named(item_id)} as {excerpt(earlier or '')}.")
        self._titles[record.movie_id] = record.title
        return record

    def links(self, movie: str, imdb: str, tmdb: str, url: str) -> LinkRecord:
        movie_id = self._known_movie(movie)
        url = "" if not url or cells.is_missing(url) else checked_url(self._text(url))
        if not self._about_films:
            return LinkRecord(movie_id, None, None, url)
        return LinkRecord(movie_id, cells.optional_id(imdb, "imdbId"), cells.optional_id(tmdb, "tmdbId"), url)

    def synopses(self, movie: str, synopsis: str, source: str, licence: str) -> SynopsisRecord | None:
        # PostgreSQL can't store a NUL.
        text = self._text(synopsis).replace("\0", "").strip()
        credit = tidy(self._text(source)), tidy(self._text(licence))
        return SynopsisRecord(self._known_movie(movie), text, *credit) if text else None

    def images(self, movie: str, image: str, credit: str) -> ImageRecord | None:
        path = self._text(image).replace("\0", "").strip()
        if not path or cells.is_missing(path):
            return None
        if path.lower().startswith(("https://", "http://")):
            self.image_urls += 1
            return None
        return ImageRecord(self._known_movie(movie), self._find_image(path), tidy(self._text(credit)))

    def moderation(self, tag: str, decision: str, movie: str, target: str) -> ModerationRecord:
        decision = decision.strip().lower()
        if decision not in get_args(Decision):
            raise RowError(f"A decision is one of {', '.join(get_args(Decision))}, not {excerpt(decision)}.")
        if decision == "name" and tag_key(self._tag(tag)) != tag_key(self._tag(target)):
            raise RowError("A name may differ from its tag only in capitals. For another word, use merge.")
        return ModerationRecord(
            self._tag(tag),
            cast(Decision, decision),
            self._movie(movie) if movie.strip() or decision == "spoiler" else None,
            self._tag(target) if decision in ("name", "merge", "repeat", "not-repeat") else "",
        )

    def applications(self, user: str, movie: str, tag: str, time: str) -> ApplicationRecord:
        return ApplicationRecord(self._user(user), self._movie(movie), self._tag(tag), self._time(time))

    def thumbs(self, user: str, movie: str, tag: str, thumb: str, time: str) -> ThumbRecord:
        up = cells.is_thumb_up(self._text(thumb))
        return ThumbRecord(self._user(user), self._movie(movie), self._tag(tag), up, self._time(time))

    def ratings(self, user: str, movie: str, tag: str, rating: str, time: str) -> RatingRecord | None:
        stars = cells.whole_number(rating)
        if stars == NOT_SURE:
            return None
        if stars is None or not 1 <= stars <= 5:
            raise RowError(f"A rating is a whole number from 1 to 5, or -1, not {excerpt(rating)}.")
        return RatingRecord(self._user(user), self._movie(movie), self._tag(tag), stars, self._time(time))

    def searches(self, user: str, tag: str, time: str) -> SearchRecord:
        return SearchRecord(self._user_or_visitor(user), self._tag(tag), self._time(time))

    def _user(self, cell: str) -> str:
        if (user := self._user_or_visitor(cell)) is None:
            raise RowError("Its userId is missing.")
        return user

    def _user_id(self, cell: str) -> str | None:
        if self._about_films:
            return self._user_ids[self._text(cell)]
        return self._exact_id(cell, "userId") if cell.strip() else None

    def _movie_id(self, cell: str) -> tuple[int, str]:
        """Return the primary key, and the id as text."""
        text = (
            self._exact_id(cell, "itemId") if self._has_item_ids else str(cells.numeric_id(cell, "movieId"))
        )
        if (movie := movie_id_of(text)) in self._refused_movies:
            raise RowError(self._refused_movies[movie])
        return movie, text

    def _known_movie(self, cell: str) -> int:
        movie, text = self._movie_id(cell)
        if movie not in self._titles:
            raise RowError(f"Unknown {self._named(text)}: it is not in the catalogue.")
        return movie

    def _exact_id(self, cell: str, column: str) -> str:
        if self._exported:
            return checked_id(self._text(cell), column)
        cells.refuse_if_rounded(cell, column)
        return checked_id(cell, column)

    def _named(self, item_id: str) -> str:
        return f"item {excerpt(item_id)}" if self._has_item_ids else f"movie {item_id}"

    def _split_genres(self, cell: str) -> tuple[str, ...]:
        text = tidy(self._text(cell if self._exported else without_entities(cell)))
        names = map(str.strip, re.split(r"\|" if self._exported or "|" in text else "[,;]", text))
        genres = tuple(name for name in names if name.lower() != NO_GENRES and not cells.is_missing(name))
        if any(len(genre) > MAX_GENRE_LENGTH for genre in genres):
            raise RowError(f"A genre has at most {MAX_GENRE_LENGTH} characters.")
        return genres


def fix_encoding(cell: str) -> str:
    """Fix text that was encoded twice, which real MovieLens files contain."""
    return cell if cell.isascii() else ftfy.fix_encoding(cell)
