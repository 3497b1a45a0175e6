"""Parses decimal numbers, which some countries write as 1,234.5 and others as 1.234,5."""

import math
import re
from collections.abc import Iterable
from functools import cached_property

from tagging.datasets.errors import RowError, excerpt
from tagging.datasets.values.cells import is_missing, plain


def _number_with(decimal: str, thousands: str) -> re.Pattern[str]:
    # Nobody groups the digits of a number with an exponent, so 9,300E-01 is 0.93.
    whole = rf"(?:\d*|(?!.*[eE])[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+| ?%)?", re.ASCII)


_NUMBERS = {".": _number_with(".", ","), ",": _number_with(",", ".")}
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE | re.ASCII)
_USUAL = re.compile(
    r"-?(0\.\d+|\d{1,15}(\.\d{4,})?)", re.ASCII
)  # The common case, which needs no other check.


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
