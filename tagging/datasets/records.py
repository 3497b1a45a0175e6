"""The parsed rows of the data files. A time is timezone-aware, or None if the file gives none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from tagging.datasets.files import DataFile


class MovieRecord(NamedTuple):
    movie_id: int
    title: str
    genres: tuple[str, ...] = ()
    year: int | None = None  # None for a film, whose year is in its title
    item_id: str = ""  # blank if `movie_id` is the file's id


class LinkRecord(NamedTuple):
    movie_id: int
    imdb_id: int | None
    tmdb_id: int | None
    url: str = ""


class SynopsisRecord(NamedTuple):
    movie_id: int
    text: str
    source: str = ""
    licence: str = ""


class ImageRecord(NamedTuple):
    movie_id: int
    file: DataFile
    credit: str = ""


class ApplicationRecord(NamedTuple):
    user_id: str
    movie_id: int
    tag: str
    time: datetime | None = None


class ThumbRecord(NamedTuple):
    user_id: str
    movie_id: int
    tag: str
    up: bool
    time: datetime | None = None


class RatingRecord(NamedTuple):
    user_id: str
    movie_id: int
    tag: str
    stars: int
    time: datetime | None = None


class SearchRecord(NamedTuple):
    """A visitor's search has no user."""

    user_id: str | None
    tag: str
    time: datetime | None = None


Decision = Literal["name", "merge", "hide", "spoiler", "filing", "not-filing", "repeat", "not-repeat"]


class ModerationRecord(NamedTuple):
    """`target` is the new name, or the other tag of a merge or near-duplicate. No movie means site-wide."""

    tag: str
    decision: Decision
    movie_id: int | None = None
    target: str = ""


@dataclass
class Records:
    movies: list[MovieRecord] = field(default_factory=list)
    links: list[LinkRecord] = field(default_factory=list)
    synopses: list[SynopsisRecord] = field(default_factory=list)
    images: list[ImageRecord] = field(default_factory=list)
    moderation: list[ModerationRecord] = field(default_factory=list)
    applications: list[ApplicationRecord] = field(default_factory=list)
    thumbs: list[ThumbRecord] = field(default_factory=list)
    ratings: list[RatingRecord] = field(default_factory=list)
    searches: list[SearchRecord] = field(default_factory=list)
