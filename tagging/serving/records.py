"""The site's events, as the plain records that tagging.ranking takes."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from tagging.common.reading_once import read_once
from tagging.models import Application, Movie, SurveyRating, Tag, TagSearch, Thumb
from tagging.ranking.community import Community, Rating
from tagging.search.selectors import genres_of
from tagging.serving.corrections import read_corrections
from tagging.site.selectors import site_priors


@read_once
def read_community() -> Community:
    key = _TagKeys()
    applications = _rows(Application.objects.all(), "member", "movie", "tag", "created_at")
    thumbs = _rows(Thumb.objects.all(), "member", "movie", "tag", "value", "set_at")
    searches = _rows(TagSearch.objects.all(), "member", "tag", "created_at")
    return Community(
        ((member, movie, key[tag], _seconds(time)) for member, movie, tag, time in applications),
        (
            (member, movie, key[tag], value == Thumb.UP, _seconds(time))
            for member, movie, tag, value, time in thumbs
        ),
        ((member, key[tag], _seconds(time)) for member, tag, time in searches),
        priors=site_priors(),
        genres=genres_of_tagged_movies(),
        corrections=read_corrections(),
    )


def genres_of_tagged_movies() -> dict[int, list[str]]:
    return genres_of(Movie.objects.filter(num_apps__gt=0))


def read_ratings() -> list[Rating]:
    return [Rating(*row) for row in _rows(SurveyRating.objects.all(), "member", "movie", "tag__key", "stars")]


class _TagKeys(dict[int, str]):
    def __init__(self) -> None:
        super().__init__(Tag.objects.values_list("pk", "key"))

    def __missing__(self, tag_id: int) -> str:
        """A member made this tag while the events were being read."""
        return Tag.objects.get(pk=tag_id).key


def _rows(events: QuerySet[Any], *columns: str) -> Iterator[Any]:
    return events.order_by("pk").values_list(*columns).iterator(chunk_size=20_000)


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None
