"""Imports files. All of them are read and checked before anything is written."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings

from tagging.common.site import update_site
from tagging.datasets.download import EDITIONS, TERMS, download_edition
from tagging.datasets.errors import DataError
from tagging.datasets.reading import Dataset, Rejection, read_dataset
from tagging.datasets.times import TimeReader
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.site.selectors import current_site
from tagging.transfer.importing.checks import (
    doubtful_movies,
    refuse_demo,
    refuse_other_people,
    refuse_own_export,
    site_changes,
)
from tagging.transfer.importing.images import store_images
from tagging.transfer.importing.storing import DEFAULT_SOURCE, Stored, update_derived_data, write_records
from tagging.transfer.importing.writer import Bars, Writer

MAX_SOURCE_LENGTH = 100
GENOME_SOURCE = "tag-genome"


@dataclass(frozen=True)
class ImportReport(Stored):
    images: int
    rejected_rows: list[Rejection]
    notes: list[str]
    dry_run: bool

    def to_json(self) -> dict[str, Any]:
        rows = [row._asdict() for row in self.rejected_rows]
        return {**vars(self), "rejected": len(rows), "rejected_rows": rows}


def import_data(
    *,
    paths: Iterable[Path | str],
    source: str | None = None,
    until: str | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
    show_progress: bool = False,
) -> ImportReport:
    """Import files, folders, zips or named editions of MovieLens. After a RefusedError nothing is stored."""
    refuse_demo()
    source = None if source is None else checked_source(source)
    instant = None if until is None else _instant(until)
    with Bars(show_progress) as bars, ExitStack() as zips:
        writer = Writer(dry_run, bars)
        # This is a separate function, so that the records are freed before the refresh needs the memory.
        report = _read_and_write(paths, source, instant, encoding, writer, zips)
        if not dry_run:
            update_derived_data(writer)
    return report


def checked_source(source: str) -> str:
    if not (0 < len(source := source.strip()) <= MAX_SOURCE_LENGTH and source.isprintable()):
        raise RefusedError(f"A source is a name of 1 to {MAX_SOURCE_LENGTH} characters, such as “survey”.")
    return source


def _read_and_write(
    paths: Iterable[Path | str],
    source: str | None,
    until: datetime | None,
    encoding: str | None,
    writer: Writer,
    zips: ExitStack,
) -> ImportReport:
    known = list(Movie.objects.values_list("pk", flat=True))
    try:
        local = [_local(path, writer.bars) for path in paths]
        dataset = read_dataset(
            local,
            known_movies=known,
            about_films=current_site().about_films if known else None,
            check_movies=doubtful_movies,
            until=until,
            encoding=encoding,
            track=writer.bars.over,
            keep_open=zips,
        )
    except DataError as error:
        raise RefusedError(f"{error}\nNothing was imported.") from error
    if source:
        _refuse_to_mix_people(dataset, source)
    else:
        refuse_own_export(dataset.records, DEFAULT_SOURCE)
        refuse_other_people(dataset.records, DEFAULT_SOURCE)
    writer.notes += dataset.notes
    if dataset.rejections and not known and not dataset.records.movies:
        writer.notes.append(
            "The site has no movies yet. Import movies.csv or items.csv first, or with these files."
        )
    changes = site_changes(dataset.manifests)
    if dataset.records.movies and not known:
        exported = next((manifest.catalogue for manifest in dataset.manifests if manifest), None)
        changes |= {name: word for name, word in (exported or {}).items() if word}
        changes["about_films"] = dataset.about_films
    if "kind" in changes:
        writer.notes.append("This export is simulated data, so the site is marked as simulated.")
    if changes and not writer.dry_run:
        update_site(**changes)
    stored = write_records(dataset.records, source or DEFAULT_SOURCE, writer)
    if dataset.genome.ratings:
        survey = write_records(dataset.genome, source or GENOME_SOURCE, writer)
        stored = replace(stored, ratings=stored.ratings + survey.ratings)
    images = store_images(dataset.records.images, writer, dataset.rejections)
    return ImportReport(
        **asdict(stored),
        images=images,
        rejected_rows=dataset.rejections,
        notes=writer.notes,
        dry_run=writer.dry_run,
    )


def _refuse_to_mix_people(dataset: Dataset, source: str) -> None:
    others = dataset.records
    if dataset.genome.ratings and (others.applications or others.thumbs or others.ratings or others.searches):
        raise RefusedError(
            f"The source “{source}” would make the Tag Genome's raters the same people as the other files' "
            "users. Import the Tag Genome by itself, or leave out --source."
        )


def _local(path: Path | str, bars: Bars) -> Path:
    if not str(path):
        raise DataError("A path can't be empty.")
    if str(path) not in EDITIONS or Path(path).exists():
        return Path(path).expanduser()
    bars.console.print(TERMS, markup=False, highlight=False, soft_wrap=True)
    with bars.step(f"Downloading {path}") as report:
        return download_edition(
            str(path), settings.TAGLENS_DOWNLOAD_URL, settings.TAGLENS_HOME / "downloads", report
        )


def _instant(until: str) -> datetime:
    try:
        instant = TimeReader()(until)
    except (DataError, ValueError) as error:
        raise RefusedError(f"--until: {error}") from error
    # A bare year would count as seconds, and leave out every event.
    if instant is None or (until.strip().isdecimal() and instant.year == 1970):
        raise RefusedError("--until takes a date, such as 2008-06-30 or 2008-06-30T12:00.")
    return instant
