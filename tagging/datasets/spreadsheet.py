"""CSV that a spreadsheet opens without running anyone's text as a formula.

Where Excel's separator is `;`, it reads a line of our commas as one cell, and honours a quote only at the
start of a cell. So a `;` or a line break in our text starts a new cell, quoted or not, and so may a tab.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, TextIO

MARK = "'"
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
# A spreadsheet may drop the spaces and quotes. Our mark counts as a sign, so that it can be taken off again.
_FORMULA = r"""[ "]*[-=+@－＝＋＠']"""
_NEEDS_MARK = re.compile(rf"{_CELL_START}(?={_FORMULA})|^(?=[\t\r])")
_MARKS_BY_VERSION = {
    1: re.compile(r"^'(?=[-=+@'\t\r])"),
    2: re.compile(rf"{_CELL_START}'(?={_FORMULA})|^'(?=[\t\r])"),
}


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


def open_private(path: Path) -> TextIO:
    """Open a CSV file for writing. The umask makes only a new file private, so an existing one is made so."""
    if path.is_file():
        path.chmod(0o600)
    return path.open("w", encoding="utf-8", newline="")


def write_csv(file: Writable, header: Sequence[str], rows: Iterable[Iterable[object]]) -> int:
    """Write to a text file opened with newline="", or to a response, and give the number of rows.

    Text gets a `'` wherever a formula could start. Numbers stay numbers, and None is an empty cell.
    """
    writer = csv.writer(file)
    writer.writerow(map(_marked, header))
    written = 0
    for row in rows:
        writer.writerow(map(_marked, row))
        written += 1
    return written


def unmarked(cell: str, version: int) -> str:
    """The text that write_csv was given, for a data export of this version."""
    return _MARKS_BY_VERSION[version].sub("", cell) if MARK in cell else cell


def _marked(cell: object) -> object:
    return _NEEDS_MARK.sub(MARK, cell) if isinstance(cell, str) else cell
