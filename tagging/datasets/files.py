"""Finds the data files in folders and zips, and the manifest that marks a folder as one of our exports."""

import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import IO, Any
from unicodedata import normalize

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.images import SUFFIXES
from tagging.errors import RefusedError
from tagging.text.nouns import checked_noun

MANIFEST = "manifest.json"
FORMAT = "taglens-data"
VERSION = 2
ENCODING = "utf-8"

MAX_UNPACKED_BYTES = 4_000_000_000
GENOME_ANSWERS, GENOME_TAGS = "survey_answers.json", "tags.json"

_NOT_DATA = re.compile(r"readme|licen[cs]e|copying|citation|checksum|md5|sha\d|thumbs\.db|desktop\.ini", re.I)
# Naming one of these files on the command line also brings in the other.
_COMPANIONS = {GENOME_ANSWERS: GENOME_TAGS, GENOME_TAGS: GENOME_ANSWERS}
_HIDDEN = (".", "__MACOSX", "~$")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
# These count as images, so that they are refused with the reason.
_UNREADABLE_IMAGES = (".heic", ".heif", ".tif", ".tiff", ".bmp")
_ARCHIVES = (".gz", ".tgz", ".bz2", ".xz", ".tar", ".7z", ".rar")


@dataclass(frozen=True)
class Manifest:
    site_kind: str
    priors: Any
    rows: dict[str, int] | None
    """The number of rows in each file. It is None until the export has finished."""
    version: int = VERSION
    catalogue: dict[str, Any] | None = None
    """The site's `about_films`, `item_singular` and `item_plural`."""


def write_manifest(folder: Path, manifest: Manifest) -> None:
    content = {"format": FORMAT, **asdict(manifest)}
    (folder / MANIFEST).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def parse_manifest(name: str, data: bytes) -> Manifest | None:
    """Return None if the file is some other program's manifest.json."""
    if f'"{FORMAT}"'.encode() not in data:
        return None
    try:
        content = json.loads(data)
        if content["version"] not in range(1, VERSION + 1):
            raise DataError(
                f"{name} is of export format {content['version']}, "
                f"and this release reads up to format {VERSION}. Upgrade TagLens."
            )
        manifest = Manifest(
            content["site_kind"],
            content["priors"],
            content["rows"],
            content["version"],
            _catalogue(content.get("catalogue")),
        )
    except DataError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RefusedError) as error:
        raise DataError(f"{name} is damaged. Export the data again.") from error
    if manifest.rows is None:
        raise DataError(f"{name} belongs to an export that did not finish. Export the data again.")
    return manifest


def _catalogue(fields: Any) -> dict[str, Any] | None:
    if fields is None:
        return None
    words = {
        name: checked_noun(fields[name]) if fields[name] else "" for name in ("item_singular", "item_plural")
    }
    return {"about_films": bool(fields["about_films"]), **words}


@dataclass(frozen=True)
class DataFile:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    chosen: bool
    """Whether the user named this file, rather than a folder or zip that holds it."""
    manifest: Manifest | None = None

    def read(self, limit: int) -> bytes:
        with self.opened() as file:
            return file.read(limit)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as file:
                yield file
        # zipfile raises RuntimeError for an encrypted entry or an unsupported compression method.
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(f"{self.name} can't be read: {error}") from error


def find_files(path: Path, zips: ExitStack) -> list[DataFile]:
    """List the files at a path, except READMEs and the like. They are readable until `zips` closes."""
    try:
        return _with_manifests(list(_files_at(path, zips)))
    except OSError as error:
        raise DataError(f"{path} can't be read: {error.strerror}.") from error


def is_image(name: PurePath | str) -> bool:
    return PurePath(name).suffix.lower() in SUFFIXES + _UNREADABLE_IMAGES


def image_finder(table: DataFile, images: Collection[DataFile]) -> Callable[[str], DataFile]:
    """Return a function from a path relative to the table to its image. In a zip that is one of `images`."""
    folder = Path(table.name).parent
    listed = {key(file.name): file for key in (_folded, str) for file in images}

    @cache
    def entries(parent: Path) -> dict[str, Path]:
        return {_folded(entry.name): entry for entry in parent.iterdir()}

    def find(cell: str) -> DataFile:
        path = folder
        try:
            for part in PurePath(cell.replace("\\", "/")).parts:
                exact = path / part
                path = exact if exact.exists() or not path.is_dir() else entries(path)[_folded(part)]
            # This follows symbolic links, so that someone else's folder can't publish your private pictures.
            if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
                raise RowError(f"Its image {excerpt(cell)} is outside this file's folder, and is left out.")
            if path.is_file():
                return _on_disk(path, chosen=False)
            return listed.get(str(path)) or listed[_folded(str(path))]
        except (KeyError, OSError, UnicodeError) as error:
            raise RowError(f"Its image {excerpt(cell)} was not found, and is left out.") from error

    return find


def _folded(name: str) -> str:
    """Windows and macOS ignore a file name's case, and a Mac stores its accents as separate characters."""
    return normalize("NFC", name).casefold()


def refuse_huge_zip(path: Path, files: Iterable[DataFile]) -> None:
    # zipfile never returns more bytes than an entry declares, so the declared sizes can be trusted.
    if (
        path.is_file()
        and path.suffix.lower() == ".zip"
        and sum(file.size for file in files) > MAX_UNPACKED_BYTES
    ):
        raise DataError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB.")


def unpack(file: DataFile, zips: ExitStack) -> list[DataFile]:
    """List the files in a zip, or else the file itself. Workbooks and other archives are refused."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix in _WORKBOOKS:
        raise DataError(f"{file.name} is a workbook. Save each sheet as CSV, and import those.")
    if suffix in _ARCHIVES:
        raise DataError(f"{file.name} is an archive, but not a zip. Unpack it first.")
    return list(_files_in_zip(file, zips)) if suffix == ".zip" else [file]


def _files_at(path: Path, zips: ExitStack) -> Iterator[DataFile]:
    if path.is_dir():
        inside = (file for file in sorted(path.rglob("*")) if _may_hold_data(file.relative_to(path)))
        yield from (_on_disk(file, chosen=False) for file in inside if file.is_file())
    elif not path.is_file():
        raise DataError(f"There is no file or folder {path}.")
    else:
        yield from unpack(_on_disk(path, chosen=True), zips)
        companion = path.with_name(_COMPANIONS.get(path.name, MANIFEST))
        if path.suffix.lower() != ".zip" and companion.is_file():
            yield _on_disk(companion, chosen=False)


def _on_disk(path: Path, chosen: bool) -> DataFile:
    return DataFile(str(path), path.stat().st_size, lambda: path.open("rb"), chosen)


def _files_in_zip(file: DataFile, zips: ExitStack) -> Iterator[DataFile]:
    try:
        archive = zips.enter_context(zipfile.ZipFile(zips.enter_context(file.open())))
    except zipfile.BadZipFile as error:
        raise DataError(f"{file.name} is not a whole zip. If it was downloaded, fetch it again.") from error
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        inner = PurePath(entry.filename.replace("\\", "/"))
        if not entry.is_dir() and _may_hold_data(inner):
            yield DataFile(
                f"{file.name}/{inner}", entry.file_size, partial(archive.open, entry), chosen=False
            )


def _may_hold_data(path: PurePath) -> bool:
    is_notice = _NOT_DATA.match(path.name) and not is_image(path)
    return not is_notice and not any(part.startswith(_HIDDEN) for part in path.parts)


def _with_manifests(files: list[DataFile]) -> list[DataFile]:
    manifests = {
        PurePath(file.name).parent: parse_manifest(file.name, file.read(1_000_000))
        for file in files
        if PurePath(file.name).name == MANIFEST
    }
    return [
        replace(file, manifest=manifests.get(PurePath(file.name).parent))
        for file in files
        if PurePath(file.name).name != MANIFEST
    ]
