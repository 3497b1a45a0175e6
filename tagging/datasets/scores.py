"""Reads a file with a score for each tag on a movie, as R, pandas or a spreadsheet saves it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from sys import float_info, intern

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.manifest import VERSION
from tagging.datasets.parsers import fix_encoding
from tagging.datasets.spreadsheet import unmarked
from tagging.datasets.tables.files import DataFile, find_files, unpack
from tagging.datasets.tables.layout import (
    MAX_LINES_ABOVE_HEADER,
    Layout,
    refuse_doubled_columns,
    split_each_way,
)
from tagging.datasets.tables.lines import first_lines
from tagging.datasets.tables.rows import Table, read_table
from tagging.datasets.values import cells
from tagging.datasets.values.decimals import DecimalReader
from tagging.text.tags import InvalidTagError, clean_tag, tag_key

COLUMNS = ("movieId", "tag", "score")
MAX_ERRORS = 5
# JSON has no infinity, so Inf and -Inf are stored as the largest float and its negative.
INFINITE = float_info.max

Scores = dict[tuple[int, str], float]  # by movie and tag key

_NO_SCORE = "rows without a score, whose tags come last"
_NO_TAG = "rows left out, as their tag is blank or too long"
_REPEATED = "rows that repeat an earlier one"
_RESPELLED = "rows that spell an earlier row's tag another way, where the higher score stands"


@contextmanager
def only_file_at(path: Path) -> Iterator[DataFile]:
    """Open the file at this path, or the only file in this zip or folder."""
    with ExitStack() as zips:
        yield _only(str(path), find_files(path, zips))


@contextmanager
def only_file_in(name: str, content: bytes) -> Iterator[DataFile]:
    """Open an uploaded file, or the only file in an uploaded zip."""
    with ExitStack() as zips:
        yield _only(name, unpack(DataFile(name, len(content), lambda: BytesIO(content), chosen=True), zips))


def _only(name: str, files: list[DataFile]) -> DataFile:
    if len(files) != 1:
        raise DataError(f"{name} holds {len(files)} files. Name one file of scores.")
    # Ignore the manifest of an export that happens to be in the same folder.
    return replace(files[0], manifest=None)


def read_scores(file: DataFile, encoding: str | None = None) -> tuple[Scores, list[str]]:
    """Return the scores, and notes on skipped rows. One unreadable row is enough to refuse the file."""
    _find_layout(file.name, first_lines(file))  # Refuse the wrong file before collector all of it.
    table = read_table(file, encoding, _find_layout)
    collector = _ScoreCollector(table)
    errors = []
    for line, row in table.rows():
        try:
            if isinstance(row, RowError):
                raise row
            if "".join(row).strip() != "```":  # A language model may end its output with this.
                collector.add(line, row)
        except RowError as error:
            errors.append(f"{file.name}, line {line}: {error}")
            if len(errors) == MAX_ERRORS:
                break
    if errors:
        raise DataError("\n".join([*errors, "Nothing was stored."]))
    if not collector.scores:
        raise DataError(f"{file.name} has no row with a score.")
    notes = [
        f"{what}: {len(lines):,}, the first on line {lines[0]}" for what, lines in collector.noted.items()
    ]
    return collector.scores, [f"{file.name}: {note}." for note in notes + table.lines.notes]


class _ScoreCollector:
    def __init__(self, table: Table) -> None:
        self.scores: Scores = {}
        self.noted: dict[str, list[int]] = defaultdict(list)
        self._pick = itemgetter(*map(table.layout.columns.index, COLUMNS))
        column = (self._pick(row)[-1] for _, row in table.rows() if isinstance(row, list))
        self._number = DecimalReader(column, table.layout.delimiter)
        self._movie, self._tag = cache(partial(cells.numeric_id, column="movieId")), cache(_key)
        self._as_spelled: dict[tuple[int, str], tuple[float, int]] = {}

    def add(self, line: int, row: list[str]) -> None:
        movie_cell, tag_cell, score_cell = self._pick(row)
        movie, key = self._movie(movie_cell), self._tag(tag_cell)
        score = self._number(score_cell)
        if not key or score is None:
            self.noted[_NO_SCORE if key else _NO_TAG].append(line)
            return
        score = max(-INFINITE, min(score, INFINITE))
        first_score, first_line = self._as_spelled.setdefault((movie, intern(tag_cell)), (score, line))
        if first_score != score:
            raise RowError(
                f"Line {first_line} gives {excerpt(tag_cell)} on movie {movie} another score. Keep one."
            )
        if (movie, key) in self.scores:
            self.noted[_RESPELLED if first_line == line else _REPEATED].append(line)
        self.scores[movie, key] = max(score, self.scores.get((movie, key), score))


def _key(cell: str) -> str:
    """Return the key of a tag copied from an export or from MovieLens, or "" if it is not a valid tag."""
    try:
        return tag_key(clean_tag(fix_encoding(unmarked(cell, VERSION))))
    except InvalidTagError:
        return ""


def _find_layout(name: str, lines: Sequence[str]) -> Layout:
    headers = [
        Layout(("scores",), delimiter, tuple(header), index + 1)
        for index, line in enumerate(lines[: MAX_LINES_ABOVE_HEADER + 1])
        for delimiter, header in split_each_way(line)
        if line.strip()
    ]
    if not headers:
        raise DataError(f"{name} is empty.")
    layout = max(headers, key=lambda header: len(set(COLUMNS) & set(header.columns)))
    if lacking := [column for column in COLUMNS if column not in layout.columns]:
        raise DataError(
            f"{name} has no column {' or '.join(lacking)}: its header is "
            f"{excerpt(lines[layout.first_row - 1])}. It needs the columns {', '.join(COLUMNS)}, as CSV."
        )
    refuse_doubled_columns(name, layout, COLUMNS)
    return layout
