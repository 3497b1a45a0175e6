"""Reading a set of files whole, before anything is stored."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from operator import itemgetter
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.genome import Genome, find_genomes
from tagging.datasets.manifest import Manifest
from tagging.datasets.parsers import RowParser
from tagging.datasets.records import Records, SearchRecord
from tagging.datasets.tables.files import DataFile, find_files, refuse_huge_zip
from tagging.datasets.tables.headers import not_understood
from tagging.datasets.tables.layout import COLUMNS, READ, find_layout
from tagging.datasets.tables.rows import Row, Table, first_lines, read_table
from tagging.datasets.values.times import TimeReader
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
    """One for each file read: None unless it is part of an export."""


def read_dataset(
    paths: Iterable[Path | str],
    *,
    known_movies: Collection[int] = (),
    doubt: Callable[[Records], dict[int, str]] = lambda catalogue: {},
    until: datetime | None = None,
    encoding: str | None = None,
    track: Track = lambda rows, label, total: rows,
) -> Dataset:
    """Read files, folders and zips. A row may name a movie of these files or of `known_movies`.

    `doubt` is shown the files' movies and links, and gives the ids whose rows to refuse, with the reasons.
    """
    with ExitStack() as zips:
        contents = _Contents()
        for path in paths:
            contents.add(Path(path), zips)
        catalogue = contents.tables.pop("movies") + contents.tables.pop("links")

        def read_catalogue(doubts: dict[int, str]) -> _Reading:
            dataset = Dataset(notes=[*contents.notes])
            reading = _Reading(dataset, dict.fromkeys(known_movies), doubts, encoding, until, track)
            for file in catalogue:
                reading.add(file)
            return reading

        reading = read_catalogue({})
        if doubts := doubt(reading.dataset.records):
            reading = read_catalogue(doubts)
        for file in chain(*contents.tables.values()):
            reading.add(file)
        for genome in contents.genomes.values():
            reading.add_genome(genome)
    return reading.dataset


@dataclass
class _Contents:
    tables: dict[str, list[DataFile]] = field(default_factory=lambda: {kind: [] for kind in COLUMNS})
    """By their first kind of row, in the order in which they load."""
    genomes: dict[str, Genome] = field(default_factory=dict)
    """By the name of the survey's file."""
    notes: list[str] = field(default_factory=list)

    def add(self, path: Path, zips: ExitStack) -> None:
        files = find_files(path, zips)
        genomes = list(find_genomes(files))
        self.genomes |= {genome.answers.name: genome for genome in genomes}
        others = [file for file in files if not any(genome.holds(file) for genome in genomes)]
        if unread := len(files) - len(others) - 2 * len(genomes):
            self.notes.append(f"Passed over the Tag Genome's files that are not its survey: {unread:,}.")
        refuse_huge_zip(path, others)
        recognised = [file for file in others if self._add_table(file)]
        if not recognised and not genomes:
            raise DataError(f"{path} holds no data file. Expected CSV or .dat files, such as movies.csv.")

    def _add_table(self, file: DataFile) -> bool:
        """Gives whether the file has a layout that we know, of use or not."""
        lines = first_lines(file)
        layout = find_layout(file.name, lines)
        if layout is None and (file.chosen or PurePath(file.name).suffix.lower() in _TABLES):
            raise not_understood(file.name, lines)
        if layout is None:
            self.notes.append(f"Passed over {file.name}: it is not a table that TagLens reads.")
        elif layout.unused:
            self.notes.append(f"Passed over {file.name}: the site has no use for {layout.kinds[0]}.")
        else:
            self.tables[layout.kinds[0]].append(file)
        return layout is not None


@dataclass
class _Reading:
    dataset: Dataset
    titles: dict[int, str | None]
    doubts: dict[int, str]
    encoding: str | None
    until: datetime | None
    track: Track

    def add(self, file: DataFile) -> None:
        self._add(read_table(file, self.encoding), self.dataset.records)

    def add_genome(self, genome: Genome) -> None:
        self._add(genome.read(self.encoding), self.dataset.genome)

    def _add(self, table: Table, into: Records) -> None:
        file = table.file
        for note in table.notes:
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
            if self.until and "timestamp" in READ[kind]:
                records = self._before(self.until, file, records)
            if kind == "searches":
                records = _beyond(into.searches, records)
            getattr(into, kind).extend(records)
        if doubtful := table.doubtful_lines:
            self.note(
                file,
                f"lines that look like rows but were read as part of a quoted synopsis: {len(doubtful):,}, "
                f"the first being line {min(doubtful)}. If they are rows, a quote above them is not closed",
            )
        self.dataset.rejections += [Rejection(file.name, *row) for row in sorted(refused.items())]

    def _parse(self, file: DataFile, table: Table, kind: str, refused: dict[int, str]) -> Iterator[Any]:
        columns = table.layout.columns
        # A column that the file lacks reads the blank cell that is added to each row.
        pick = itemgetter(*(columns.index(name) if name in columns else -1 for name in READ[kind]))
        times = TimeReader(lambda: (pick(cells)[-1] for _, cells in table.rows() if isinstance(cells, list)))
        parse = RowParser(self.titles, self.doubts, times, file.manifest).of_kind(kind)
        for line, cells in self.track(table.rows(), f"Reading {PurePath(file.name).name}", len(table.lines)):
            try:
                if isinstance(cells, RowError):
                    raise cells
                cells.append("")
                yield parse(*pick(cells))
            except (RowError, InvalidTagError) as error:
                refused.setdefault(line, str(error))
            except DataError as error:
                raise DataError(f"{file.name}, line {line}: {error}") from error

    def _before(self, until: datetime, file: DataFile, events: list[Any]) -> list[Any]:
        kept = [event for event in events if event.time is None or event.time < until]
        if len(kept) < len(events):
            self.note(
                file, f"rows left out as not before {until:%Y-%m-%d %H:%M} UTC: {len(events) - len(kept):,}"
            )
        if undated := sum(event.time is None for event in kept):
            self.note(file, f"rows kept in spite of --until, as they have no time: {undated:,}")
        return kept

    def note(self, file: DataFile, note: str) -> None:
        self.dataset.notes.append(f"{file.name}: {note}.")


def _beyond(earlier: list[SearchRecord], searches: list[SearchRecord]) -> list[SearchRecord]:
    """Equal rows in one file are so many searches. Across files they are the same searches again."""
    return list((Counter(searches) - Counter(earlier)).elements())
