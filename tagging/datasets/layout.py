"""Finds a file's header and delimiter, and works out from the columns what kind of rows it holds."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from tagging.datasets.errors import DataError, excerpt

DAT = "::"
# Each key is a field of Records. The kinds are loaded in this order.
COLUMNS = {
    "movies": ("movieId", "title", "genres"),
    "links": ("movieId", "imdbId", "tmdbId"),
    "synopses": ("movieId", "synopsis", "source", "licence"),
    "moderation": ("tag", "decision", "movieId", "target"),
    "applications": ("userId", "movieId", "tag", "timestamp"),
    "thumbs": ("userId", "movieId", "tag", "thumb", "timestamp"),
    "ratings": ("userId", "movieId", "tag", "rating", "timestamp"),
    "searches": ("userId", "tag", "timestamp"),
}
# The columns that are read: those of MovieLens, and some that other catalogues have.
READ_COLUMNS = COLUMNS | {
    "movies": (*COLUMNS["movies"], "year"),
    "links": (*COLUMNS["links"], "url"),
    "images": ("movieId", "image", "credit"),
}
MAX_LINES_ABOVE_HEADER = 50

_KNOWN = {column.lower(): column for columns in COLUMNS.values() for column in columns} | {
    **dict.fromkeys(["time", "date", "datetime", "createdat"], "timestamp"),
    **dict.fromkeys(["thumbs", "vote"], "thumb"),
    **dict.fromkeys(["ratings", "stars"], "rating"),
    "genre": "genres",
    "license": "licence",
    "user": "userId",
}
_OPTIONAL = {"genres", "tmdbId", "source", "licence", "timestamp"}
_UNUSED = {
    "movie ratings": {"userId", "movieId", "rating"},
    "genome scores": {"movieId", "tagid", "relevance"},
    "genome tags": {"tagid", "tag"},
}
_NAMES_A_MOVIE = re.compile("movie|film|item|title|imdb|tmdb", re.IGNORECASE)
_STARS = re.compile(r"[0-5](\.[05])?")


@dataclass(frozen=True)
class Layout:
    kinds: tuple[str, ...]
    """One sheet may hold movies, links and synopses together."""
    delimiter: str
    header: tuple[str, ...]
    first_row: int
    """The index of the line after the header."""

    @property
    def columns(self) -> list[str]:
        return column_names(self.header)

    @property
    def has_item_ids(self) -> bool:
        """Whether the column that `columns` calls movieId is headed itemId, and so holds any text."""
        return "movieId" in self.columns and "movieId" not in map(_column_name, self.header)

    @property
    def unused(self) -> bool:
        return self.kinds[0] not in READ_COLUMNS

    @property
    def ignored(self) -> list[str]:
        read = {column for kind in self.kinds for column in READ_COLUMNS[kind]}
        cells = zip(map(str.strip, self.header), self.columns, strict=True)
        return [cell for cell, column in cells if cell and column not in read]


def column_names(header: Sequence[str]) -> list[str]:
    """The standard name of each column. An itemId stands for a missing movieId."""
    names = list(map(_column_name, header))
    return names if "movieId" in names else ["movieId" if name == "itemid" else name for name in names]


def _column_name(cell: str) -> str:
    plain = re.sub(r"\(.*\)|[^a-z0-9]", "", cell.lower())
    return _KNOWN.get(plain, plain)


def find_layout(name: str, lines: Sequence[str]) -> Layout | None:
    for index, line in enumerate(lines[: MAX_LINES_ABOVE_HEADER + 1]):
        if re.match(r"\D{0,3}\d+\s*::.*::", line):
            return _dat_layout(name, lines[index : index + 200])
        for delimiter, header in split_each_way(line):
            if kinds := _kinds_of(set(column_names(header))):
                return _checked(name, Layout(kinds, delimiter, tuple(header), index + 1))
    return None


def header_error(name: str, lines: Sequence[str]) -> DataError:
    """Build an error that names the missing column, or else lists the headers that a file may have."""
    if not (lines := [line for line in lines[: MAX_LINES_ABOVE_HEADER + 1] if line.strip()]):
        return DataError(f"{name} is empty.")
    if misses := dict(
        miss for line in lines for _, header in split_each_way(line) for miss in _near_misses(header)
    ):
        closest = (advice for advice, present in misses.items() if present == max(misses.values()))
        return DataError(f"{name} has a column missing. {' '.join(closest)}")
    headers = "".join(f"\n  {kind}: {', '.join(columns)}" for kind, columns in COLUMNS.items())
    return DataError(
        f"{name} has no header that says what it holds: it starts with {excerpt(lines[0])}. "
        f"A file needs one of these sets of columns:{headers}\n"
        "A catalogue that is not of films has itemId in place of movieId."
    )


def _near_misses(header: Sequence[str]) -> Iterator[tuple[str, int]]:
    """For each kind of row that lacks just one column, yield advice and how many of its columns are there."""
    cells = dict(zip(column_names(header), map(str.strip, header), strict=True))
    for kind, columns in COLUMNS.items():
        missing = set(columns) - cells.keys() - _OPTIONAL
        if len(missing) == 1 and not any(map(str.isdecimal, cells)):
            column = missing.pop()
            misnamed = [cell for name, cell in cells.items() if name == "id" or name.endswith(column.lower())]
            fix = (
                f"name the {excerpt(misnamed[0])} column {column}"
                if misnamed and column.endswith("Id")
                else "add it"
            )
            if column == "movieId":
                fix += ". Unless these are films, call it itemId"
            yield f"To be read as {kind}, it lacks the column {column}: {fix}.", len(cells.keys() & columns)


def split_each_way(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each possible delimiter, with the cells into which it splits the line."""
    for delimiter in ",;\t|":
        yield delimiter, next(csv.reader([line], delimiter=delimiter))
    yield DAT, line.split(DAT)


def refuse_doubled_columns(name: str, layout: Layout, columns: Sequence[str]) -> None:
    named = list(zip(layout.header, layout.columns, strict=True))
    for column in columns:
        if len(cells := [excerpt(cell) for cell, its_column in named if its_column == column]) > 1:
            raise DataError(f"{name} has more than one {column} column: {' and '.join(cells)}. Remove one.")


def _kinds_of(columns: set[str]) -> tuple[str, ...]:
    if {"tag", "decision", "target"} <= columns:
        return ("moderation",)
    if {"userId", "movieId", "tag"} <= columns:
        return _present(columns, thumbs={"thumb"}, ratings={"rating"}) or ("applications",)
    if {"userId", "tag"} <= columns:
        # Rows with a thumb or a rating are not searches. Their movieId column is missing.
        return () if columns & {"thumb", "rating"} else ("searches",)
    if {"movieId", "tag"} <= columns:
        return ()  # Applications without a userId column. A tagId does not make them genome tags.
    if unused := tuple(kind for kind, needed in _UNUSED.items() if needed <= columns):
        return unused
    if "movieId" in columns:
        return _present(
            columns,
            movies={"title"},
            links={"imdbId", "tmdbId", "url"},
            synopses={"synopsis"},
            images={"image"},
        )
    return ()


def _present(columns: set[str], **signs: set[str]) -> tuple[str, ...]:
    return tuple(kind for kind, any_of in signs.items() if any_of & columns)


def _checked(name: str, layout: Layout) -> Layout:
    if layout.unused:
        return layout
    if layout.kinds == ("thumbs", "ratings"):
        raise DataError(f"{name} has both a thumb and a rating column. Save them as two files.")
    refuse_doubled_columns(name, layout, READ_COLUMNS[layout.kinds[0]])
    if layout.kinds == ("searches",) and (movie := next(filter(_NAMES_A_MOVIE.search, layout.header), None)):
        raise DataError(
            f"{name} has a column {excerpt(movie)} but no movieId. Applications need a movieId or itemId "
            "column, and searches name no movie."
        )
    return layout


def _dat_layout(name: str, lines: Sequence[str]) -> Layout:
    """Guess from the rows: ml-10m's files have no header, and its ratings and tags both have four fields."""
    rows = [fields for line in lines if len(fields := line.split(DAT)) > 2]
    long_rows = [fields for fields in rows if len(fields) > 3]
    stars = [fields for fields in long_rows if _STARS.fullmatch(fields[2])]
    if len(long_rows) * 2 <= len(rows):
        kind = "movies"
    elif all(fields[1] in ("F", "M") for fields in long_rows):
        kind = "users' demographics"
    elif len(stars) > 0.9 * len(long_rows) and "tag" not in PurePath(name).stem.lower():
        kind = "movie ratings"
    else:
        kind = "applications"
    return Layout((kind,), DAT, COLUMNS.get(kind, ()), first_row=0)
