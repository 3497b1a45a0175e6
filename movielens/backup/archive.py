"""A backup is a zip: a manifest, and for each table a file with one JSON array a row."""

import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from tagging.errors import RefusedError

FORMAT = "taglens-backup"
VERSION = 1
MANIFEST = "backup.json"
# zipfile raises RuntimeError for a password or a method of compression that it lacks.
_UNREADABLE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error)


@dataclass(frozen=True)
class SavedTable:
    columns: list[str]
    rows: int
    last_id: int | None
    """The highest id ever given out. Logs may name it after its row is gone."""


@dataclass(frozen=True)
class Manifest:
    created_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, SavedTable]

    def summary(self) -> dict[str, Any]:
        return {"created_at": self.created_at, "rows": {name: t.rows for name, t in self.tables.items()}}


def entry_of(table: str) -> str:
    return f"tables/{table}.jsonl"


@contextmanager
def new_archive(path: Path) -> Iterator[ZipFile]:
    """The file appears whole or not at all, and only its owner can read it."""
    try:
        if path.exists() and not _may_replace(path):
            raise RefusedError(f"{path} exists and is not a TagLens backup. Name another file.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-backup-") as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise RefusedError(f"Can't write {path}: {error.strerror}.") from error


def write_manifest(archive: ZipFile, manifest: Manifest) -> None:
    archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "version": VERSION, **asdict(manifest)}))


@contextmanager
def checked_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """A backup whose every byte has passed its checksum."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise RefusedError(f"Can't read {path}: {error.strerror}.") from error
    with file:
        try:
            archive = ZipFile(file)
            manifest = _read_manifest(archive, path)
            if archive.testzip() or not {*map(entry_of, manifest.tables)} <= {*archive.namelist()}:
                raise BadZipFile
        except _UNREADABLE as error:
            raise RefusedError(f"{path} is damaged, cut short, or not a TagLens backup.") from error
        yield archive, manifest


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise RefusedError(f"{path} is not a TagLens backup. For data files, use `taglens import_data`.")
    content = json.loads(archive.read(MANIFEST))
    if content["format"] != FORMAT:
        raise BadZipFile
    if content["version"] > VERSION:
        raise RefusedError(
            f"{path} is of backup format {content['version']}, and this release reads up to {VERSION}. "
            "Upgrade TagLens."
        )
    return Manifest(
        content["created_at"],
        [(app, name) for app, name in content["migrations"]],
        {name: SavedTable(**table) for name, table in dict(content["tables"]).items()},
    )


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        return not path.stat().st_size or MANIFEST in ZipFile(path).namelist()
    except BadZipFile:
        return False
