"""Exports the catalogue and events as files that import_data reads. Members appear only as their ids."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from tagging.common.db import snapshot
from tagging.datasets.files import ENCODING, Manifest, write_manifest
from tagging.datasets.layout import COLUMNS
from tagging.datasets.parsers import NO_GENRES
from tagging.datasets.spreadsheet import write_csv
from tagging.errors import RefusedError
from tagging.models import Application, Movie, MovieTag, SurveyRating, Synopsis, Tag, TagSearch, Thumb
from tagging.search.selectors import genres_of
from tagging.serving.corrections import standing_corrections
from tagging.site.selectors import current_site
from tagging.text.tags import tag_key

Rows = Iterator[tuple[Any, ...]]
_EVENT = ("member", "movie", "tag__name")


@snapshot()
def export_data(*, folder: Path | str) -> dict[str, int]:
    """Write to a new or empty folder, and return the number of rows in each file."""
    folder, site = Path(folder).expanduser(), current_site()
    linked = Movie.objects.exclude(imdb_id=None, tmdb_id=None)
    tables = {
        "tags.csv": ("applications", _applications()),
        "thumbs.csv": ("thumbs", _thumbs()),
        "survey.csv": ("ratings", _rows(SurveyRating.objects.all(), *_EVENT, "stars", "created_at")),
        "searches.csv": ("searches", _rows(TagSearch.objects.all(), "member", "tag__name", "created_at")),
        "moderation.csv": ("moderation", _moderation()),
        "synopses.csv": ("synopses", _rows(Synopsis.objects.all(), "pk", "text", "source", "licence")),
        "links.csv": ("links", _rows(linked, "pk", "imdb_id", "tmdb_id")),
        "movies.csv": ("movies", _movies()),
    }
    written = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise RefusedError(f"{folder} is not empty. Name a new or empty folder.")
        write_manifest(folder, Manifest(site.kind, site.priors, rows=None))
        for name, (kind, rows) in tables.items():
            with (folder / name).open("w", encoding=ENCODING, newline="") as file:
                written[name] = write_csv(file, COLUMNS[kind], rows)
        write_manifest(folder, Manifest(site.kind, site.priors, written))
    except OSError as error:
        raise RefusedError(f"Can't write to the folder {folder}: {error.strerror}.") from error
    return written


def _movies() -> Rows:
    genres = genres_of(Movie.objects.all())
    for pk, title in _rows(Movie.objects.all(), "pk", "listed_title"):
        yield pk, title, "|".join(sorted(genres.get(pk, [NO_GENRES])))


def _applications() -> Rows:
    columns = ("member", "movie", "spelling", "tag__name", "tag__key", "created_at")
    for member, movie, spelling, name, key, time in _rows(Application.objects.all(), *columns):
        # After a merge or a rename, the stored spelling may no longer match its tag.
        yield member, movie, spelling if tag_key(spelling) == key else name, time


def _thumbs() -> Rows:
    for *row, value, time in _rows(Thumb.objects.all(), *_EVENT, "value", "set_at"):
        yield *row, "up" if value == Thumb.UP else "down", time


def _moderation() -> Rows:
    """Moderators' decisions. A hidden tag's events are exported too, because features count them."""
    for name, target in _rows(Tag.objects.exclude(merged_into=None), "name", "merged_into__name"):
        yield name, "merge", None, target
    tags = Tag.objects.filter(merged_into=None)
    for (name,) in _rows(tags.filter(named_by=Tag.NamedBy.MODERATOR), "name"):
        yield name, "name", None, name
    for (name,) in _rows(tags.filter(hidden=True), "name"):
        yield name, "hide", None, None
    movie_tags = MovieTag.objects.filter(tag__merged_into=None)
    for decision, flagged in (
        ("hide", movie_tags.filter(hidden=True)),
        ("spoiler", movie_tags.filter(spoiler=True)),
    ):
        for name, movie in _rows(flagged, "tag__name", "movie"):
            yield name, decision, movie, None
    for action in standing_corrections():
        yield action.tag.name, action.kind, None, action.other and action.other.name


def _rows(rows: QuerySet[Any], *columns: str) -> Rows:
    for row in rows.order_by("pk").values_list(*columns).iterator(20_000):
        yield tuple(cell.isoformat() if isinstance(cell, datetime) else cell for cell in row)
