"""Explains what is wrong with a header that matches no known layout."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tagging.datasets.errors import DataError, excerpt
from tagging.datasets.tables.layout import COLUMNS, MAX_LINES_ABOVE_HEADER, column_name, split_each_way

_OPTIONAL = {"genres", "tmdbId", "source", "licence", "timestamp"}
_OTHER_NAMES = {
    "movieId": ("itemid", "filmid", "movie", "item", "id"),
    "userId": ("memberid", "uid", "member", "username", "id"),
    "title": ("movietitle", "name"),
    "synopsis": ("plot", "overview", "summary", "description"),
    "tag": ("tags", "tagname", "keyword"),
}


class _NearMiss(NamedTuple):
    """A header that would hold this kind of row, if it had one more column."""

    kind: str
    missing: str
    misnamed: str | None
    columns_present: int

    @property
    def score(self) -> int:
        return self.columns_present + bool(self.misnamed)

    @property
    def advice(self) -> str:
        advice = f"name the {excerpt(self.misnamed)} column {self.missing}" if self.misnamed else "add it"
        return f"To be read as {self.kind}, it lacks the column {self.missing}: {advice}."


def header_error(name: str, lines: Sequence[str]) -> DataError:
    """Build an error that names the missing column, or else lists the headers that a file may have."""
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return DataError(f"{name} is empty.")
    misses = [
        miss
        for line in lines[: MAX_LINES_ABOVE_HEADER + 1]
        for _, header in split_each_way(line)
        for miss in _near_misses(header)
    ]
    if misses:
        best = max(miss.score for miss in misses)
        advice = dict.fromkeys(miss.advice for miss in misses if miss.score == best)
        return DataError(f"{name} has a column missing. {' '.join(advice)}")
    headers = (
        f"\n  {kind}: {', '.join(columns)}" for kind, columns in COLUMNS.items() if kind != "moderation"
    )
    return DataError(
        f"{name} has no header that says what it holds: it starts with {excerpt(first)}. "
        f"A file needs one of these sets of columns:{''.join(headers)}"
    )


def _near_misses(header: Sequence[str]) -> Iterator[_NearMiss]:
    cells = {column_name(cell): cell.strip() for cell in header}
    if any(name.isdecimal() for name in cells):
        return
    for kind, columns in COLUMNS.items():
        optional = {"movieId"} if kind == "moderation" else _OPTIONAL
        missing = [column for column in columns if column not in cells and column not in optional]
        if len(missing) == 1:
            prefixed = [name for name in cells if name.endswith(missing[0].lower())]
            others = (*prefixed, *_OTHER_NAMES.get(missing[0], ()))
            misnamed = next((cells[name] for name in others if name in cells), None)
            yield _NearMiss(kind, missing[0], misnamed, len(cells.keys() & columns))
