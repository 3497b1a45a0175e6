"""Parses timestamps, given as Unix time or as written dates. A time without a zone is in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property

from dateutil import parser

from tagging.datasets.cells import is_missing, plain, refuse_if_rounded, whole_number
from tagging.datasets.errors import DataError, RowError, excerpt

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_YEAR = 2199
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_FRACTIONAL = re.compile(r"\d{1,19}[.,]\d+|\d[.,]\d{9,}E\+\d\d?", re.IGNORECASE)
_YEAR = re.compile(r"(?:19[7-9]|20\d)\d")
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(?:\d{4}|\d\d)(?![\d:])")
# dateutil reads GMT+0100 as POSIX does, an hour behind. Browsers and people mean an hour ahead.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[-+]\d)| \(.*\)$")


class TimeReader:
    """Parses one file's timestamps. `column` returns all of them, to settle cells that are ambiguous."""

    def __init__(self, column: Callable[[], Iterable[str]] = tuple) -> None:
        self._column = column

    def __call__(self, cell: str) -> datetime | None:
        if len(cell) in (9, 10) and cell.isdecimal() and int(cell) < 7e9:
            return datetime.fromtimestamp(int(cell), UTC)
        if not cell or is_missing(cell):
            return None
        try:
            time = self._read(plain(cell))
            time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except RowError:
            raise
        except (ValueError, ArithmeticError) as error:
            raise RowError(f"The timestamp {excerpt(cell)} is not a date or a count of seconds.") from error
        if not _EPOCH.year <= time.year <= _LAST_YEAR:
            raise RowError(f"The timestamp {excerpt(cell)} is not between {_EPOCH.year} and {_LAST_YEAR}.")
        return time

    def _read(self, text: str) -> datetime:
        if _COMPACT_DATE.fullmatch(text):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
        if _SPREADSHEET_DAYS.fullmatch(text) and self._holds_spreadsheet_days:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if _YEAR.fullmatch(text) and not self._holds_small_counts:
            raise RowError(f"The timestamp {excerpt(text)} looks like a year. Write YYYY-MM-DD.")
        if (count := whole_number(text)) is not None:
            return _since_epoch(Decimal(count))
        if text.isdecimal() or _FRACTIONAL.fullmatch(text):
            return _since_epoch(Decimal(text.replace(",", ".")))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        refuse_if_rounded(text, "timestamp")
        return _written_date(text, self._is_day_first(text))

    def _is_day_first(self, text: str) -> bool:
        date = _YEAR_LAST.search(text)
        if not date or int(date[1]) == int(date[3]):
            return False
        if len(self._orders) > 1:
            examples = " and ".join(map(excerpt, self._orders.values()))
            raise DataError(f"the dates {examples} put day and month in different orders. Write YYYY-MM-DD.")
        if self._orders:
            return next(iter(self._orders))
        if date[2] == "." or max(int(date[1]), int(date[3])) > 12:
            return date[2] == "." or int(date[1]) > 12
        raise DataError(
            f"the date {excerpt(text)} is ambiguous: it could be day/month or month/day. Write YYYY-MM-DD."
        )

    @cached_property
    def _orders(self) -> dict[bool, str]:
        """Maps True (day first) and False (month first) to a date in the file that proves that order."""
        orders: dict[bool, str] = {}
        for date in filter(None, map(_YEAR_LAST.search, self._column())):
            first, second = int(date[1]), int(date[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                orders.setdefault(first > 12, date[0])
        return orders

    @cached_property
    def _holds_small_counts(self) -> bool:
        """Whether the column counts seconds from zero, as in 1000, 2000, 3000, so that 2000 is not a year."""
        short = (text for text in map(plain, self._column()) if text.isdecimal() and len(text) < 8)
        return not all(map(_YEAR.fullmatch, short))

    @cached_property
    def _holds_spreadsheet_days(self) -> bool:
        numbers = (text for text in map(plain, self._column()) if text[:1].isdigit())
        return all(map(_SPREADSHEET_DAYS.fullmatch, numbers))


def _since_epoch(count: Decimal) -> datetime:
    """The unit may be seconds, or milli-, micro- or nanoseconds. Only one of them gives a recent date."""
    for _ in range(3):
        if count >= 10**11:
            count /= 1000
    return _EPOCH + timedelta(microseconds=round(count * 10**6))


def _written_date(text: str, day_first: bool) -> datetime:
    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise RowError(f"The time zone {name} is ambiguous. Write an offset, such as +01:00.")
        return offset

    # dateutil fills a missing year, month or day from its default, so parse with two defaults and compare.
    one, other = (
        parser.parse(_ZONE_BEFORE_OFFSET.sub("", text), default=default, dayfirst=day_first, tzinfos=zone)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    if one != other:
        raise RowError(f"The timestamp {excerpt(text)} lacks its year, month or day.")
    return one
