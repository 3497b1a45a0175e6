"""Stores records. Each step adds only what is missing, so a second run completes one that was killed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from tagging.catalogue.services import genre_ids
from tagging.common.db import large_cache
from tagging.datasets.records import LinkRecord, MovieRecord, Records, SynopsisRecord
from tagging.models import Movie, Synopsis
from tagging.moderation.selectors import suspensions_in_force
from tagging.serving import refresh
from tagging.site.selectors import current_site
from tagging.tags import counters
from tagging.training import services as training
from tagging.transfer.importing.events import EventStore, member_ids, name_tags, tag_ids
from tagging.transfer.importing.moderation import store_moderation
from tagging.transfer.importing.writer import Bars, Row, Writer

DEFAULT_SOURCE = "movielens"

_TITLE_COLUMNS = ("listed_title", *Movie.READ_FROM_A_TITLE)
_LINK_COLUMNS = ("imdb_id", "tmdb_id", "url")
_NO_LINKS = (None, None, "")


@dataclass(frozen=True)
class Stored:
    """Rows newly stored."""

    movies: int
    applications: int
    thumbs: int
    searches: int
    ratings: int
    synopses: int


def store_records(*, source: str = DEFAULT_SOURCE, **kinds: Iterable[Any]) -> Stored:
    """Store records as import_data would, but unchecked. The keywords are the fields of Records."""
    records = Records(**{kind: list(rows) for kind, rows in kinds.items()})
    with Bars(shown=False) as bars:
        writer = Writer(dry_run=False, bars=bars)
        stored = write_records(records, source, writer)
        update_derived_data(writer)
    return stored


@large_cache()
def write_records(records: Records, source: str, writer: Writer) -> Stored:
    records = _without_suspended(records, source, writer)
    uses = Counter(event.tag for event in _events(records))
    movies = _store_movies(records.movies, records.links, writer)
    synopses = _store_synopses(records.synopses, writer)
    if not writer.dry_run:
        store_moderation(records.moderation)
    members = member_ids(filter(None, (event.user_id for event in _events(records))), source, writer)
    events = EventStore(writer, members, tag_ids(uses, writer))
    return Stored(
        movies=movies,
        synopses=synopses,
        applications=events.applications(records.applications),
        thumbs=events.thumbs(records.thumbs),
        ratings=events.ratings(records.ratings),
        searches=events.searches(records.searches),
    )


def update_derived_data(writer: Writer) -> None:
    """Update counters, search keys and features, even with no new rows: the last import may have died."""
    with writer.bars.step("Counting"), large_cache():
        name_tags(writer)
        counters.rebuild_counters()
    # If the import is killed after this point, the worker will still refresh the features.
    refresh.mark_features_stale()
    with writer.bars.step("Indexing and computing features"):
        refresh.refresh_features()
        training.rescale_starters()


def _without_suspended(records: Records, source: str, writer: Writer) -> Records:
    """Importing a file again must not bring back what a moderator has withdrawn."""
    of_source = suspensions_in_force().filter(member__source=source)
    if not (suspended := set(of_source.values_list("member__external_id", flat=True))):
        return records
    if left_out := sum(event.user_id in suspended for event in _events(records)):
        writer.notes.append(f"Rows of suspended members, which are left out: {left_out:,}.")
    kept: dict[str, Any] = {
        kind: [event for event in getattr(records, kind) if event.user_id not in suspended]
        for kind in ("applications", "thumbs", "ratings", "searches")
    }
    return replace(records, **kept)


def _events(records: Records) -> Iterator[Any]:
    return chain(records.applications, records.thumbs, records.ratings, records.searches)


def _store_movies(movies: Sequence[MovieRecord], links: Sequence[LinkRecord], writer: Writer) -> int:
    if not movies and not links:
        return 0
    stored = {pk: ids for pk, *ids in Movie.objects.values_list("pk", *_LINK_COLUMNS)}
    linked: dict[int, Row] = {}
    for pk, *ids in links:
        linked[pk] = _filled(linked.get(pk, _NO_LINKS), ids)
    new = {movie.movie_id: movie for movie in movies if movie.movie_id not in stored}
    writer.insert(
        Movie, ("id", "item_id", *_TITLE_COLUMNS, *_LINK_COLUMNS), _movie_rows(new, linked), len(new)
    )
    filled = {pk: _filled(stored[pk], ids) for pk, ids in linked.items() if pk in stored}
    writer.update(Movie, _LINK_COLUMNS, ((pk, *ids) for pk, ids in filled.items() if ids != stored[pk]))
    _store_genres(movies, writer)
    return len(new)


def _store_synopses(synopses: Sequence[SynopsisRecord], writer: Writer) -> int:
    stored = set(Synopsis.objects.values_list("pk", flat=True))
    new = {synopsis.movie_id: synopsis for synopsis in reversed(synopses) if synopsis.movie_id not in stored}
    writer.insert(Synopsis, ("movie_id", "text", "source", "licence"), new.values(), len(new))
    return len(new)


def _movie_rows(records: dict[int, MovieRecord], links: dict[int, Row]) -> Iterator[Row]:
    movie, is_film = Movie(), current_site().about_films
    for pk, record in records.items():
        movie.year = record.year
        movie.set_title(record.title, is_film=is_film)
        title = (getattr(movie, column) for column in _TITLE_COLUMNS)
        yield pk, record.item_id, *title, *links.get(pk, _NO_LINKS)


def _store_genres(movies: Sequence[MovieRecord], writer: Writer) -> None:
    if writer.dry_run or not movies:
        return
    ids = genre_ids(chain.from_iterable(movie.genres for movie in movies))
    stored = set(Movie.genres.through.objects.values_list("movie", "genre"))
    new = sorted({(movie.movie_id, ids[name]) for movie in movies for name in movie.genres} - stored)
    writer.insert(Movie.genres.through, ("movie_id", "genre_id"), new, len(new))


def _filled(ids: Row, more: Row) -> Row:
    return [stored or new for stored, new in zip(ids, more, strict=True)]
