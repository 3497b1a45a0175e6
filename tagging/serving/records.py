"""Reads the site's events into the ranking library's `Community`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce

from tagging.common.reading_once import read_once
from tagging.models import Application, SurveyRating, Tag, TagSearch, Thumb
from tagging.ranking.community import Community
from tagging.ranking.events.records import UNKNOWN, EventColumns, Ints, Rating
from tagging.ranking.evidence import Floats
from tagging.serving.corrections import read_corrections
from tagging.site.selectors import current_site, site_priors

_CHUNK = 2_000


@dataclass(frozen=True)
class SiteEvents:
    """A community, and the way from the database's ids to its codes."""

    community: Community
    tag_keys: dict[int, str]  # by id, when the events were read

    def movie_codes(self, ids: Iterable[int]) -> Ints:
        return self.community.codes.item_codes(ids)

    def tag_codes(self, ids: Iterable[int]) -> Ints:
        return np.array([self._tag_codes.get(pk, UNKNOWN) for pk in ids], dtype=np.int64)

    @cached_property
    def _tag_codes(self) -> dict[int, int]:
        codes = self.community.codes.tags
        return {pk: codes[key] for pk, key in self.tag_keys.items() if key in codes}


@read_once
def read_community() -> Community:
    return read_events(dated=True).community


def read_ratings() -> list[Rating]:
    ratings = SurveyRating.objects.order_by("pk").values_list("member", "movie", "tag__key", "stars")
    return [Rating(*row) for row in ratings.iterator(_CHUNK)]


def read_events(*, dated: bool) -> SiteEvents:
    """Only `Community.shared` needs the events' times, which take longer to read than all the rest."""
    searches = TagSearch.objects.annotate(searcher=Coalesce("member", UNKNOWN), movie=Value(UNKNOWN))
    tables = [
        _read(Application.objects.all(), ["member", "movie", "tag"], "created_at" if dated else None),
        _read(Thumb.objects.all(), ["member", "movie", "tag", "value"], "set_at" if dated else None),
        _read(searches, ["searcher", "movie", "tag"], "created_at" if dated else None),
    ]
    # Read after the events, so that a tag which was created meanwhile is included.
    keys = dict(Tag.objects.values_list("pk", "key"))
    corrections, about_films = read_corrections(), current_site().about_films
    community = Community((), priors=site_priors(), corrections=corrections, about_films=about_films)
    events = []
    for (member, movie, tag, *value), times in tables:
        up = value[0] == Thumb.UP if value else np.full(len(times), True)
        events.append(EventColumns(*community.codes.encode_ids(member, movie, tag, keys), up, times))
    community.load(*events)
    return SiteEvents(community, keys)


def _read(events: QuerySet[Any], columns: list[str], time_column: str | None) -> tuple[Ints, Floats]:
    """The integer columns, and each event's time in seconds."""
    events = events.order_by("pk")
    if time_column:
        rows = events.values_list(*columns, time_column).iterator(_CHUNK)
        dated = ((row[:-1], _seconds(row[-1])) for row in rows)
        table = np.fromiter(dated, dtype=[("ids", np.int64, len(columns)), ("time", np.float64)])
        return table["ids"].T, table["time"].copy()
    numbers = np.fromiter(chain.from_iterable(events.values_list(*columns).iterator(_CHUNK)), np.int64)
    return numbers.reshape(-1, len(columns)).T, np.full(len(numbers) // len(columns), -np.inf)


def _seconds(time: datetime | None) -> float:
    return time.timestamp() if time else -np.inf
