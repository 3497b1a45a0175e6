"""Stores records. Each step adds only what is missing, so a second run completes one that was killed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from tagging.common.db import large_cache
from tagging.datasets.records import Records
from tagging.moderation.selectors import suspensions_in_force
from tagging.serving import refresh
from tagging.tags import counters
from tagging.training import services as training
from tagging.transfer.importing import catalogue, identities
from tagging.transfer.importing.events import EventStore
from tagging.transfer.importing.moderation import store_moderation
from tagging.transfer.importing.writer import Bars, Writer

DEFAULT_SOURCE = "movielens"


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
    movies = catalogue.store_movies(records.movies, records.links, writer)
    synopses = catalogue.store_synopses(records.synopses, writer)
    if not writer.dry_run:
        store_moderation(records.moderation)
    members = identities.member_ids(
        filter(None, (event.user_id for event in _events(records))), source, writer
    )
    events = EventStore(writer, members, identities.tag_ids(uses, writer))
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
        identities.name_tags(writer)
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
