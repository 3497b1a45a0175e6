"""Exports the catalogue and events as files that import_data reads. Members appear only as their ids."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

from tagging.catalogue.selectors import own_posters, with_public_ids
from tagging.common.db import snapshot
from tagging.datasets.files import ENCODING, Manifest, write_manifest
from tagging.datasets.layout import COLUMNS, READ_COLUMNS
from tagging.datasets.parsers import NO_GENRES
from tagging.datasets.spreadsheet import write_csv
from tagging.errors import RefusedError
from tagging.models import Application, Movie, MovieTag, SurveyRating, Synopsis, Tag, TagSearch, Thumb
from tagging.search.selectors import genres_of
from tagging.serving.corrections import standing_corrections
from tagging.site.selectors import current_site
from tagging.text.tags import tag_key

Rows = Iterator[tuple[Any, ...]]
Tables = dict[str, tuple[tuple[str, ...], Rows]]
_EVENT = ("member", "movie", "tag__name")


@snapshot()
def export_data(*, folder: Path | str) -> dict[str, int]:
    """Write to a new or empty folder, and return the number of rows in each file."""
    folder, site = Path(folder).expanduser(), current_site()
    tables = {
        "tags.csv": (COLUMNS["applications"], _applications()),
        "thumbs.csv": (COLUMNS["thumbs"], _thumbs()),
        "survey.csv": (COLUMNS["ratings"], _rows(SurveyRating.objects.all(), *_EVENT, "stars", "created_at")),
        "searches.csv": (
            COLUMNS["searches"],
            _rows(TagSearch.objects.all(), "member", "tag__name", "created_at"),
        ),
        "moderation.csv": (COLUMNS["moderation"], _moderation()),
        "synopses.csv": (
            COLUMNS["synopses"],
            _rows(Synopsis.objects.all(), "pk", "text", "source", "licence"),
        ),
        **(_films() if site.about_films else _items()),
    }
    if own_posters().exists():
        tables["images.csv"] = (READ_COLUMNS["images"], _write_images(folder))
    catalogue = {name: getattr(site, name) for name in ("about_films", "item_singular", "item_plural")}
    written = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise RefusedError(f"{folder} is not empty. Name a new or empty folder.")
        write_manifest(folder, Manifest(site.kind, site.priors, rows=None, catalogue=catalogue))
        for name, (columns, rows) in tables.items():
            with (folder / name).open("w", encoding=ENCODING, newline="") as file:
                written[name] = write_csv(file, *with_public_ids(columns, rows))
        write_manifest(folder, Manifest(site.kind, site.priors, written, catalogue=catalogue))
    except OSError as error:
        raise RefusedError(f"Can't write to the folder {folder}: {error.strerror}.") from error
    return written


def _films() -> Tables:
    columns = (READ_COLUMNS if Movie.objects.exclude(url="").exists() else COLUMNS)["links"]
    linked = Movie.objects.exclude(imdb_id=None, tmdb_id=None, url="")
    return {
        "links.csv": (columns, _rows(linked, *("pk", "imdb_id", "tmdb_id", "url")[: len(columns)])),
        "movies.csv": (COLUMNS["movies"], _catalogue(NO_GENRES)),
    }


def _items() -> Tables:
    return {"items.csv": ((*COLUMNS["movies"], "year", "url"), _catalogue("", "year", "url"))}


def _catalogue(no_genres: str, *more_columns: str) -> Rows:
    genres = genres_of(Movie.objects.all())
    for pk, title, *more in _rows(Movie.objects.all(), "pk", "listed_title", *more_columns):
        yield pk, title, "|".join(sorted(genres.get(pk, [no_genres]))), *more


def _write_images(folder: Path) -> Rows:
    """Write the owner's images, and yield a row for each. TMDB's posters may not be passed on."""
    (folder / "images").mkdir()
    for poster in own_posters().order_by("pk").iterator(100):
        (folder / (path := f"images/{poster.pk}.webp")).write_bytes(poster.webp)
        yield poster.pk, path, poster.credit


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
