"""CSV that a spreadsheet opens without running anyone's text as a formula."""

import csv
from collections.abc import Iterable, Sequence
from typing import Protocol

MARK = "'"
_NEEDS_MARK = ("=", "+", "-", "@", "\t", "\r", MARK)


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(file: Writable, header: Sequence[str], rows: Iterable[Iterable[object]]) -> int:
    """Write to a text file opened with newline="", or to a response, and give the number of rows.

    Text that could start a formula gets a `'` before it. Numbers stay numbers, and None is an empty cell.
    """
    writer = csv.writer(file)
    writer.writerow(map(_marked, header))
    written = 0
    for row in rows:
        writer.writerow(map(_marked, row))
        written += 1
    return written


def unmarked(cell: str) -> str:
    """The text that write_csv was given."""
    return cell[1:] if cell.startswith(MARK) and cell.startswith(_NEEDS_MARK, 1) else cell


def _marked(cell: object) -> object:
    return MARK + cell if isinstance(cell, str) and cell.startswith(_NEEDS_MARK) else cell
