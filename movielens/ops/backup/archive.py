"""A backup is a zip: a manifest, and for each table a file with one JSON array a row."""

import errno
import io
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


class _FileWithReserve(io.BufferedWriter):
    """Raises “no space left” when a write would leave less than `keep_free` bytes on the disk."""

    def __init__(self, path: Path, keep_free: int) -> None:
        super().__init__(io.FileIO(path, "w"))
        self.keep_free = keep_free

    def write(self, data: Any) -> int:
        if self.keep_free and shutil.disk_usage(self.name).free - len(data) < self.keep_free:
            raise OSError(errno.ENOSPC, f"It would leave under {self.keep_free // 10**6} MB free on its disk")
        return super().write(data)


@contextmanager
def new_archive(path: Path, keep_free: int = 0) -> Iterator[ZipFile]:
    """Write to a draft, read it back, and only then rename it to `path`. Only its owner can read it."""
    try:
        if path.exists() and not _may_replace(path):
            raise RefusedError(f"{path} exists and is not a TagLens backup. Name another file.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=_draft_prefix(path)) as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)
            with _FileWithReserve(draft, keep_free) as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            if not _reads_back(draft):
                raise RefusedError(f"{path} was not kept: what was written could not be read back.")
            draft.replace(path)
    except OSError as error:
        raise RefusedError(f"Can't write {path}: {error.strerror}.") from error


def remove_drafts(path: Path) -> None:
    """Delete what a killed backup to this path left behind."""
    for folder in path.parent.glob(f"{_draft_prefix(path)}*"):
        shutil.rmtree(folder)


def write_manifest(archive: ZipFile, manifest: Manifest) -> None:
    archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "version": VERSION, **asdict(manifest)}))


@contextmanager
def checked_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup, after verifying all of its checksums."""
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


def _draft_prefix(path: Path) -> str:
    return f".unfinished-backup-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _reads_back(path: Path) -> bool:
    with suppress(RefusedError), checked_archive(path):
        return True
    return False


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
