"""A table that shows on a page, prints in a terminal and downloads as CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tagging.datasets.spreadsheet import Writable, write_csv

NOT_ENOUGH = "not enough data"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def score(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def minute(instant: datetime | str) -> str:
    """Format a UTC datetime, or its ISO 8601 text, to the minute."""
    return str(instant)[:16].replace("T", " ")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def stated_p(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


@dataclass(frozen=True)
class Column:
    """`show` formats a number for display, while the CSV has the raw value. A text column has none."""

    heading: str
    show: Callable[[Any], str] | None = None
    missing: str = NOT_ENOUGH

    @property
    def is_number(self) -> bool:
        """For templates, which would call `show` if they tested it."""
        return self.show is not None

    def text(self, value: Any) -> str:
        return self.missing if value is None else (self.show or str)(value)


@dataclass(frozen=True)
class Marked:
    """A cell shown as a link, in the colour of a series (an arm's position), or as a badge."""

    text: str
    url: str = ""
    series: int | None = None
    badge: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """`name` is its id on the page and the name of its file."""

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    empty: str = "Not enough data."
    grouped: bool = False  # by its first column, which a page then shows once for each group

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def texts(self) -> list[list[str]]:
        return [
            [column.text(value) for column, value in zip(self.columns, row, strict=True)] for row in self.rows
        ]

    @property
    def lines(self) -> list[tuple[bool, list[tuple[Column, Any, str]]]]:
        """For each row: whether it continues the group above, and its (column, value, text) cells."""
        return [
            (
                self.grouped and index > 0 and row[0] == self.rows[index - 1][0],
                list(zip(self.columns, row, texts, strict=True)),
            )
            for index, (row, texts) in enumerate(zip(self.rows, self.texts, strict=True))
        ]

    def write(self, file: Writable, *, simulated: bool = False) -> None:
        header = self.headings + ["Data"] * simulated
        rows = ([str(cell) if isinstance(cell, Marked) else cell for cell in row] for row in self.rows)
        write_csv(file, header, (row + ["simulated"] * simulated for row in rows))
