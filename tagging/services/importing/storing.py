"""Storing records. Each step adds only what is missing, so a second run mends one that was killed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tagging.datasets.records import (
    ApplicationRecord,
    LinkRecord,
    MovieRecord,
    RatingRecord,
    Records,
    SearchRecord,
    SynopsisRecord,
    ThumbRecord,
)
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.services import counters, refresh, training
from tagging.services.importing import catalogue, identities
from tagging.services.importing.events import EventStore
from tagging.services.importing.moderation import store_moderation
from tagging.services.importing.progress import Bars
from tagging.services.importing.writer import Writer

DEFAULT_SOURCE = "movielens"
MAX_SOURCE_LENGTH = 100


@dataclass(frozen=True)
class Stored:
    """Rows newly stored."""

    movies: int
    applications: int
    thumbs: int
    searches: int
    ratings: int
    synopses: int


def store_records(
    *,
    movies: Iterable[MovieRecord] = (),
    links: Iterable[LinkRecord] = (),
    synopses: Iterable[SynopsisRecord] = (),
    applications: Iterable[ApplicationRecord] = (),
    thumbs: Iterable[ThumbRecord] = (),
    searches: Iterable[SearchRecord] = (),
    ratings: Iterable[RatingRecord] = (),
    source: str = DEFAULT_SOURCE,
    show_progress: bool = False,
) -> Stored:
    """Store records as import_data would, on a site of any kind. One bad record refuses them all."""
    records = Records(
        movies=list(movies),
        links=list(links),
        synopses=list(synopses),
        applications=list(applications),
        thumbs=list(thumbs),
        searches=list(searches),
        ratings=list(ratings),
    )
    source = checked_source(source)
    _check_records(records)
    with Bars(show_progress) as bars:
        writer = Writer(dry_run=False, bars=bars)
        stored = write_records(records, source, writer)
        derive(writer)
    return stored


def checked_source(source: str) -> str:
    if not 0 < len(source.strip()) <= MAX_SOURCE_LENGTH or not source.isprintable():
        raise RefusedError(f"A source is a name of 1 to {MAX_SOURCE_LENGTH} characters, such as “survey”.")
    return source.strip()


def write_records(records: Records, source: str, writer: Writer) -> Stored:
    uses = Counter(event.tag for event in _events(records))
    spellings = identities.cleaned_spellings(uses)
    movies = catalogue.store_movies(records.movies, records.links, writer)
    synopses = catalogue.store_synopses(records.synopses, writer)
    if not writer.dry_run:
        store_moderation(records.moderation)
    members = identities.member_ids(
        filter(None, (event.user_id for event in _events(records))), source, writer
    )
    events = EventStore(writer, source, members, identities.tag_ids(uses, writer), spellings)
    return Stored(
        movies=movies,
        synopses=synopses,
        applications=events.applications(records.applications),
        thumbs=events.thumbs(records.thumbs),
        ratings=events.ratings(records.ratings),
        searches=events.searches(records.searches),
    )


def derive(writer: Writer) -> None:
    """All that follows from the events. It runs even if none is new: the last import may have been killed."""
    with writer.bars.step("Counting"):
        identities.name_tags(writer)
        counters.rebuild_counters()
    with writer.bars.step("Computing features"):
        refresh.refresh_features()
        training.rescale_starters()


def _events(records: Records) -> Iterator[Any]:
    return chain(records.applications, records.thumbs, records.ratings, records.searches)


def _check_records(records: Records) -> None:
    """What the readers check row by row."""
    catalogue.check_catalogue(records.movies)
    known = {movie.movie_id for movie in records.movies}.union(Movie.objects.values_list("pk", flat=True))
    events: list[Any] = [*records.applications, *records.thumbs, *records.ratings]
    about_movies: list[Any] = [*records.links, *records.synopses, *events]
    for record in about_movies:
        if record.movie_id not in known:
            raise RefusedError(f"Unknown movie {record.movie_id}: it is not in the catalogue.")
    if not all(isinstance(event.user_id, str) and event.user_id for event in events):
        raise RefusedError("Applications, thumbs and ratings each need a user id, as text.")
    if not all(1 <= rating.stars <= 5 for rating in records.ratings):
        raise RefusedError("A rating is from 1 to 5.")
