"""Reads and checks a set of files in full, before anything is stored."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from unicodedata import normalize

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.files import DataFile, Manifest, find_files, image_finder, is_image, refuse_huge_zip
from tagging.datasets.genome import Genome, find_genomes
from tagging.datasets.layout import READ_COLUMNS, find_layout, header_error
from tagging.datasets.parsers import RowParser
from tagging.datasets.records import ImageRecord, Records
from tagging.datasets.rows import Row, Table, first_lines, read_table
from tagging.datasets.times import TimeReader
from tagging.text.ids import InvalidIdError, movie_id_of
from tagging.text.tags import InvalidTagError

_TABLES = (".csv", ".tsv", ".tab", ".dat")

Track = Callable[[Iterable[Row], str, int], Iterable[Row]]


class Rejection(NamedTuple):
    file: str
    line: int
    reason: str


@dataclass
class Dataset:
    records: Records = field(default_factory=Records)
    genome: Records = field(default_factory=Records)
    """The Tag Genome's survey, which is kept apart because its raters are numbered on their own."""
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    manifests: list[Manifest | None] = field(default_factory=list)
    """The manifest of each file that was read, or None if the file is not part of an export."""
    about_films: bool | None = None


def read_dataset(
    paths: Iterable[Path | str],
    *,
    known_movies: Collection[int] = (),
    about_films: bool | None = None,
    check_movies: Callable[[Records], dict[int, str]] = lambda catalogue: {},
    until: datetime | None = None,
    encoding: str | None = None,
    track: Track = lambda rows, label, total: rows,
    keep_open: ExitStack | None = None,
) -> Dataset:
    """Read files, folders and zips. A row may refer to a movie in these files or in `known_movies`.

    `check_movies` gets the files' movies and links. It returns the movie ids whose rows must be refused, each
    with the reason. If `about_films` is None, as for an empty site, the first catalogue file settles it.
    Images are only found, not read. Those in a zip can be read until `keep_open` closes.
    """
    with ExitStack() as zips:
        tables, image_files, genomes, notes = _choose_files(map(Path, paths), zips)
        # A Mac stores the accents in a file's name as separate characters.
        images = {normalize("NFC", file.name): file for file in image_files}
        catalogue = tables.pop("movies") + tables.pop("links")

        def read_catalogue(refused_movies: dict[int, str]) -> _Reader:
            dataset = Dataset(notes=[*notes], about_films=about_films)
            reader = _Reader(dataset, dict.fromkeys(known_movies), refused_movies, images, until, track)
            for file in catalogue:
                reader.add(read_table(file, encoding), reader.dataset.records)
            return reader

        reader = read_catalogue({})
        if refused_movies := check_movies(reader.dataset.records):
            reader = read_catalogue(refused_movies)
        for file in chain(*tables.values()):
            reader.add(read_table(file, encoding), reader.dataset.records)
        for genome in genomes:
            reader.add(genome.read(encoding), reader.dataset.genome)
        reader.add_images_named_by_id()
        if keep_open:
            keep_open.enter_context(zips.pop_all())
    return reader.dataset


def _choose_files(
    paths: Iterable[Path], zips: ExitStack
) -> tuple[dict[str, list[DataFile]], list[DataFile], list[Genome], list[str]]:
    """Return the tables (by first kind of row), the images, the Tag Genome's surveys, and notes."""
    tables: dict[str, list[DataFile]] = {kind: [] for kind in READ_COLUMNS}
    surveys: dict[str, Genome] = {}
    all_images, notes = [], []
    for path in paths:
        files = find_files(path, zips)
        genomes = list(find_genomes(files))
        surveys |= {genome.answers.name: genome for genome in genomes}
        others = [file for file in files if not any(genome.holds(file) for genome in genomes)]
        images = [file for file in others if is_image(file.name)]
        all_images += images
        others = [file for file in others if not is_image(file.name)]
        refuse_huge_zip(path, others)
        layouts = [find_layout(file.name, first_lines(file)) for file in others]
        for file, layout in zip(others, layouts, strict=True):
            if layout and not layout.unused:
                tables[layout.kinds[0]].append(file)
            elif not layout and (file.chosen or PurePath(file.name).suffix.lower() in _TABLES):
                raise header_error(file.name, first_lines(file))
            else:
                notes.append(
                    f"Passed over {file.name}: the site has no use for {layout.kinds[0] if layout else 'it'}."
                )
        if not any(layouts) and not genomes and not images:
            raise DataError(f"{path} holds no data file. Expected CSV or .dat files, such as movies.csv.")
    return tables, all_images, list(surveys.values()), notes


@dataclass
class _Reader:
    dataset: Dataset
    titles: dict[int, str | None]
    refused_movies: dict[int, str]
    images: dict[str, DataFile]
    until: datetime | None
    track: Track

    def add(self, table: Table, into: Records) -> None:
        file = table.lines.file
        self._settle_kind_of_catalogue(table)
        for note in table.lines.notes:
            self.note(file, note)
        self.dataset.manifests.append(file.manifest)
        if ignored := table.layout.ignored:
            self.note(file, f"read as {table.layout.kinds[0]}, ignoring {', '.join(map(excerpt, ignored))}")
        refused: dict[int, str] = {}
        for kind in table.layout.kinds:
            parsed = list(self._parse(file, table, kind, refused))
            records = [record for record in parsed if record]
            if kind == "ratings" and len(records) < len(parsed):
                self.note(file, f"ratings of -1 (“not sure”) skipped: {len(parsed) - len(records):,}")
            if self.until and "timestamp" in READ_COLUMNS[kind]:
                records = [event for event in records if event.time is None or event.time < self.until]
                if undated := sum(event.time is None for event in records):
                    self.note(file, f"rows kept in spite of --until, as they have no time: {undated:,}")
            if kind == "searches":
                # Drop those that an earlier file also had. Equal rows within one file are separate searches.
                records = list((Counter(records) - Counter(into.searches)).elements())
            getattr(into, kind).extend(records)
        if doubtful := table.doubtful_lines:
            self.note(
                file,
                f"lines that look like rows but were read as part of a quoted synopsis: {len(doubtful):,}, "
                f"the first being line {min(doubtful)}. If they are rows, a quote above them is not closed",
            )
        self.dataset.rejections += [Rejection(file.name, *row) for row in sorted(refused.items())]

    def add_images_named_by_id(self) -> None:
        """Give each image that no row names to the movie whose id is the file's name."""
        found, unknown = [], []
        named = {record.file.name for record in self.dataset.records.images}
        for name, file in self.images.items():
            if file.name in named:
                continue
            # A file's name may hold bytes that are not text.
            movie = movie_id_of(PurePath(name).stem) if name.isprintable() else None
            if (
                movie is None
                or movie not in self.titles
                or movie in self.refused_movies
                or Path(file.name).is_symlink()
            ):
                unknown.append(name)
            else:
                found.append(ImageRecord(movie, file))
        titled = [name for name in unknown if not PurePath(name).stem.isdecimal()]
        if len(titled) > len(found) and all(PurePath(each.file.name).stem.isdecimal() for each in found):
            # Most of these files are named by title, so 1917.jpg is too.
            unknown += [each.file.name for each in found]
        else:
            self.dataset.records.images += found
        if unknown:
            self.dataset.notes.append(
                f"Images passed over: {len(unknown):,}, such as {excerpt(PurePath(unknown[0]).name)}. Name "
                "each by its id, as in 296.jpg, or list it in an image column. Links are not followed."
            )

    def _settle_kind_of_catalogue(self, table: Table) -> None:
        file, layout = table.lines.file, table.layout
        if self.dataset.about_films is None:
            exported = file.manifest and file.manifest.catalogue
            self.dataset.about_films = exported["about_films"] if exported else not layout.has_item_ids
        elif not self.dataset.about_films and "movies" in layout.kinds and not layout.has_item_ids:
            raise DataError(
                f"{file.name} has a movieId column, and this site is not about films. If the file belongs "
                "here, name the column itemId. If not, set TAGLENS_HOME to a new folder for it."
            )

    def _parse(self, file: DataFile, table: Table, kind: str, refused: dict[int, str]) -> Iterator[Any]:
        columns = table.layout.columns
        # A missing column gets the index -1, which is the blank cell appended to each row below.
        pick = itemgetter(*(columns.index(name) if name in columns else -1 for name in READ_COLUMNS[kind]))
        times = TimeReader(lambda: (pick(cells)[-1] for _, cells in table.rows() if isinstance(cells, list)))
        parser = RowParser(
            self.titles,
            self.refused_movies,
            times,
            file.manifest,
            has_item_ids=table.layout.has_item_ids,
            about_films=bool(self.dataset.about_films),
            find_image=image_finder(file, self.images.values()),
        )
        parse = getattr(parser, kind)
        for line, cells in self.track(
            table.rows(), f"Reading {PurePath(file.name).name}", table.lines.count()
        ):
            try:
                if isinstance(cells, RowError):
                    raise cells
                cells.append("")
                yield parse(*pick(cells))
            except (RowError, InvalidTagError, InvalidIdError) as error:
                refused.setdefault(line, str(error))
            except DataError as error:
                raise DataError(f"{file.name}, line {line}: {error}") from error
        if parser.image_urls:
            self.note(file, f"images left out, as an import fetches no web address: {parser.image_urls:,}")

    def note(self, file: DataFile, note: str) -> None:
        self.dataset.notes.append(f"{file.name}: {note}.")
