"""Writes CSV that a spreadsheet can open without running anyone's text as a formula.

Where Excel's separator is `;`, it reads a comma-separated line as one cell, and honours a quote only at the
start of a cell. So a `;`, a line break or a tab in our text can start a new cell even inside quotes.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, TextIO

MARK = "'"
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
# A spreadsheet may ignore leading spaces and quotes. A leading ' is marked too, so that `unmarked` can
# reverse the marking.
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
    """Write to a text file opened with newline="", or to a response, and return the number of rows.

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
    """Remove the marks that write_csv added to an export of this format version."""
    return _MARKS_BY_VERSION[version].sub("", cell) if MARK in cell else cell


def _marked(cell: object) -> object:
    return _NEEDS_MARK.sub(MARK, cell) if isinstance(cell, str) else cell
