"""Reads a file with a score for each tag on a movie, as R, pandas or a spreadsheet saves it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from sys import float_info, intern

from tagging.datasets.cells import DecimalReader, numeric_id
from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.files import VERSION, DataFile, find_files, unpack
from tagging.datasets.layout import MAX_LINES_ABOVE_HEADER, Layout, refuse_doubled_columns, split_each_way
from tagging.datasets.parsers import fix_encoding
from tagging.datasets.rows import Table, first_lines, read_table
from tagging.datasets.spreadsheet import unmarked
from tagging.text.ids import InvalidIdError, checked_id, movie_id_of
from tagging.text.tags import InvalidTagError, clean_tag, tag_key

COLUMNS = ("movieId", "tag", "score")
# JSON has no infinity, so Inf and -Inf are stored as the largest float and its negative.
INFINITE = float_info.max

Scores = dict[tuple[int, str], float]  # by movie and tag key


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
    _find_layout(file.name, first_lines(file))  # Otherwise a binary file would be blamed on its encoding.
    table = read_table(file, encoding, _find_layout)
    scores: Scores = {}
    noted: dict[str, list[int]] = defaultdict(list)
    for line, movie, key, score in _parsed_rows(table):
        if not key:
            noted["rows left out, as their tag is blank or too long"].append(line)
        elif score is None:
            noted["rows without a score, whose tags come last"].append(line)
        else:
            if (movie, key) in scores:
                noted["rows that repeat an earlier row's tag, where the higher score stands"].append(line)
            scores[movie, key] = min(max(score, scores.get((movie, key), -INFINITE)), INFINITE)
    if not scores:
        raise DataError(f"{file.name} has no row with a score.")
    notes = [f"{what}: {len(lines):,}, the first on line {lines[0]}" for what, lines in noted.items()]
    return scores, [f"{file.name}: {note}." for note in notes + table.lines.notes]


def _parsed_rows(table: Table) -> Iterator[tuple[int, int, str, float | None]]:
    """Yield each row's line number, movie, tag key and score."""
    pick = itemgetter(*map(table.layout.columns.index, COLUMNS))
    column = (pick(row)[-1] for _, row in table.rows() if isinstance(row, list))
    number_in = DecimalReader(column, table.layout.delimiter)
    id_in, key_of = cache(_item if table.layout.has_item_ids else _movie), cache(_key)
    as_spelled: dict[tuple[int, str], tuple[float, int]] = {}
    for line, row in table.rows():
        try:
            if isinstance(row, RowError):
                raise row
            if "".join(row).strip() == "```":  # A language model may end its output with this.
                continue
            movie_cell, tag, score_cell = pick(row)
            movie, score = id_in(movie_cell), number_in(score_cell)
            if key_of(tag) and score is not None:
                first_score, first_line = as_spelled.setdefault((movie, intern(tag)), (score, line))
                if first_score != score:
                    named = f"item {excerpt(movie_cell)}" if table.layout.has_item_ids else f"movie {movie}"
                    raise RowError(
                        f"Line {first_line} gives {excerpt(tag)} on {named} another score. Keep one."
                    )
        except (RowError, InvalidIdError) as error:
            raise DataError(f"{table.lines.file.name}, line {line}: {error}\nNothing was stored.") from error
        yield line, movie, key_of(tag), score


def _movie(cell: str) -> int:
    return numeric_id(cell, "movieId")


def _item(cell: str) -> int:
    return movie_id_of(checked_id(unmarked(cell, VERSION), "itemId"))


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
            f"{excerpt(lines[layout.first_row - 1])}. It needs the columns {', '.join(COLUMNS)}, as CSV. "
            "An itemId can stand for the movieId."
        )
    refuse_doubled_columns(name, layout, COLUMNS)
    return layout
