"""Parses ids, numbers and thumbs, in the forms that programs and spreadsheets write."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.text.ids import MAX_ID_LENGTH
from tagging.text.tags import tidy

_MAX_DIGITS = 18

_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-"])
_WHOLE = re.compile(r"([-+]?\d+)(?:[.,](?:0{1,2}|0{4,}))?")
# 1.000 does not match, because it means one in some countries and a thousand in others.
_GROUPED = re.compile(r"(?!\d+\.000$)[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*(?:[.,]00?)?")
# R writes 200000 as 2e+05, which is exact. A spreadsheet's 1.23E+11 has been rounded.
_EXPONENT_IN_R = re.compile(r"[1-9](?:[.,]\d{1,9})?e\+[01]\d")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_THUMBS = {
    **dict.fromkeys(["up", "thumbs up", "thumb up", "true", "yes", "👍"], True),
    **dict.fromkeys(["down", "thumbs down", "thumb down", "false", "no", "👎"], False),
}


def plain(cell: str) -> str:
    """Strip padding, typographic signs, and the `'` or `="..."` that marks a number as text in Excel."""
    text = tidy(unicodedata.normalize("NFKC", cell)).replace("−", "-").replace("–", "-").removeprefix("'")
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def is_missing(cell: str) -> bool:
    return plain(cell).lower() in _MISSING


def whole_number(cell: str) -> int | None:
    if len(cell) <= _MAX_DIGITS and cell.isdecimal():
        return int(cell)
    text = plain(cell)
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[.,]00?$|\D", "", text)
    elif _EXPONENT_IN_R.fullmatch(text):
        text = max(f"{Decimal(text.replace(',', '.')):f}", text, key=len)
    match = _WHOLE.fullmatch(text)
    return int(match[1]) if match and len(match[1]) <= _MAX_DIGITS else None


def numeric_id(cell: str, column: str) -> int:
    number = whole_number(cell)
    if number is not None and number >= 0:
        return number
    refuse_if_rounded(cell, column)
    if is_missing(cell):
        raise RowError(f"Its {column} is missing.")
    raise RowError(f"The {column} {excerpt(cell)} is not a plain whole number.")


def optional_id(cell: str, column: str) -> int | None:
    """Parse an id that may be missing. IMDb's prefix, as in tt0114709, is allowed."""
    if not cell.isdecimal() and is_missing(cell):
        return None
    return numeric_id(cell.strip().removeprefix("tt"), column)


def year(cell: str, *, is_film: bool) -> int | None:
    if is_missing(cell):
        return None
    # A book may be from the year 800, or -700.
    if (number := whole_number(cell)) is None or not (1000 if is_film else -9999) <= number <= 9999:
        raise RowError(f"A year has {'' if is_film else 'at most '}four digits, unlike {excerpt(cell)}.")
    return number


def refuse_if_rounded(cell: str, column: str) -> None:
    if _ROUNDED.fullmatch(plain(cell)) and whole_number(cell) is None:
        raise RowError(
            f"A spreadsheet has rounded the {column} to {excerpt(cell)}. Format the column as a whole number."
        )


def is_thumb_up(cell: str) -> bool:
    up = _THUMBS.get(plain(cell).lower(), {1: True, -1: False}.get(whole_number(cell) or 0))
    if up is None:
        raise RowError(f"A thumb is up or down, not {excerpt(cell)}.")
    return up


class UserIds(dict[str, str | None]):
    """Maps the cells of one file about films to user ids. Ids are text, but 7, 007 and 7.0 all become "7"."""

    def __init__(self) -> None:
        super().__init__()
        self._digits: dict[int, str] = {}

    def __missing__(self, cell: str) -> str | None:
        refuse_if_rounded(cell, "userId")
        text, number = tidy(cell), whole_number(cell)
        if len(text) > MAX_ID_LENGTH:
            raise RowError(f"A userId has at most {MAX_ID_LENGTH} characters.")
        if number is not None and text.isdecimal() and self._digits.setdefault(number, text) != text:
            raise DataError(
                f"the userIds {self._digits[number]} and {text} may be one person or two. "
                "Write them alike, or put a letter before every id."
            )
        self[cell] = None if is_missing(cell) else text if number is None else str(number)
        return self[cell]


def _number_with(decimal: str, thousands: str) -> re.Pattern[str]:
    # Nobody groups the digits of a number with an exponent, so 9,300E-01 is 0.93.
    whole = rf"(?:\d*|(?!.*[eE])[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+| ?%)?", re.ASCII)


_NUMBERS = {".": _number_with(".", ","), ",": _number_with(",", ".")}
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE | re.ASCII)
# The common case, which needs no other check.
_USUAL = re.compile(r"-?(0\.\d+|\d{1,15}(\.\d{4,})?)", re.ASCII)


class DecimalReader:
    """Parses the cells of one column. An ambiguous cell such as 1,234 follows the column's other cells."""

    def __init__(self, column: Iterable[str], delimiter: str) -> None:
        self._column, self._delimiter = column, delimiter

    def __call__(self, cell: str) -> float | None:
        """Return the number, or None for a missing value such as an empty cell or NA."""
        if _USUAL.fullmatch(cell):
            return float(cell)
        if is_missing(cell):
            return None
        text = plain(cell)
        if _INFINITE.fullmatch(text):
            return float(text)
        if not (marks := _possible_marks(text)):
            raise RowError(f"{excerpt(cell)} is not a number.")
        mark = self._decimal_mark_in(text) if len(marks) > 1 and re.search("[.,]", text) else marks[0]
        digits = re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", ".")
        number = float(digits + "e-2" * text.endswith("%"))
        if math.isinf(number):
            raise RowError(f"{excerpt(cell)} is too large a number.")
        return number

    def _decimal_mark_in(self, text: str) -> str:
        if len(self._marks_in_use) == 1:
            return min(self._marks_in_use)
        # A point separates thousands only in countries whose CSV files use semicolons.
        if not self._marks_in_use and "." in text and self._delimiter != ";":
            return "."
        raise RowError(
            f"In {excerpt(text)} the mark could separate thousands or decimals. Write the numbers with "
            "four decimals and no thousands separator."
        )

    @cached_property
    def _marks_in_use(self) -> set[str]:
        """The decimal marks used by the column's unambiguous cells."""
        return {marks[0] for cell in set(self._column) if len(marks := _possible_marks(plain(cell))) == 1}


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]
